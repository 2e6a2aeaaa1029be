"""Stops a browser context from reaching other origins, and records each attempt."""
