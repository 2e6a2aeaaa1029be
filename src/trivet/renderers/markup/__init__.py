"""Markdown and reStructuredText that a page shows as source."""
