"""Loopback mocks of GitHub and GitLab."""
