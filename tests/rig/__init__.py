"""Real parts to test against, and the faults to put between them."""
