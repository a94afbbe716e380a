"""The records that a session produces, and what they fold into."""
