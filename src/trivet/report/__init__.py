"""Writes results as terminal text, JSON, JUnit XML, GitHub annotations or HTML."""
