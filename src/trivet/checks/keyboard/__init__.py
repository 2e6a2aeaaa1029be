"""Keyboard checks: Tab order, reachable controls, focus traps and visible focus."""
