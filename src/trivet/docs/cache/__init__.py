"""Reuses what the browser saw on a page, for as long as nothing that it loaded has changed."""
