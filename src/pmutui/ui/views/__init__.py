"""What each view paints: functions from the desk to lines of text."""
