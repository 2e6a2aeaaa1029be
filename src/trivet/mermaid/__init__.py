"""Mermaid: getting its runtime, and reading and judging what it drew."""
