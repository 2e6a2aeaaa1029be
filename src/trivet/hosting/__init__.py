"""Serves the application under test, from a static server or from supervised processes."""

LOOPBACK = "127.0.0.1"
