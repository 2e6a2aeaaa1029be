"""pytest hooks and fixtures for live suites."""
