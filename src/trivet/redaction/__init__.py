"""Finds secrets, and removes them from text, traces and screenshots."""
