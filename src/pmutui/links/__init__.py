"""Every way to reach a board's console, behind one byte-stream interface."""
