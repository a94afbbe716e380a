"""Building, reading and laying out the code that runs on a board."""
