"""Arguments and wiring: the only code that prints or exits."""
