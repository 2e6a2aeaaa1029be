"""Launches Chromium, guards its network, and collects the errors that happen in its pages."""
