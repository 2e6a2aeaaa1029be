"""Naming what is not installed, with the line that installs it."""
