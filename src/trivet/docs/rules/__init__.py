"""Turns what the crawl recorded into findings. Nothing here needs a browser."""
