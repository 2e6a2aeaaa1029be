"""Optional Python packages, and the cache of npm packages that replace a CDN's."""
