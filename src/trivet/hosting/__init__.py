"""Serving what is under test: a static server, and supervised processes."""
