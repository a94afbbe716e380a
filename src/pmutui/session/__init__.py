"""A board's life cycle, from its console to a measured run and back."""
