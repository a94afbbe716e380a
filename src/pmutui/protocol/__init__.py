"""Bytes in, typed values out, with no I/O or clock."""
