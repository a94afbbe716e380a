"""The windows that open over a view."""
