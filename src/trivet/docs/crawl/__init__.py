"""Loads each page in a browser and records what happens there."""
