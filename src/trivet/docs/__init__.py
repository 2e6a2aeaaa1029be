"""Builds a documentation site, and checks its pages and diagrams in a browser."""
