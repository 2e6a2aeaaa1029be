"""Assertions about one page, each of which takes the caller's `Page`."""
