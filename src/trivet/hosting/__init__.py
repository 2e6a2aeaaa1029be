"""Serving what is under test: a static server, and supervised processes."""

LOOPBACK = "127.0.0.1"
