"""Helpers that tests of several levels import."""
