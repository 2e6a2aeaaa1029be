"""Ready-made assertions about a Playwright page."""
