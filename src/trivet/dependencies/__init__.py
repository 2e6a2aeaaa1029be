"""Checks for optional Python packages, and caches the npm packages that replace a CDN's."""
