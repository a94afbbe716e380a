"""Boards that run on this machine."""
