"""Gitea's start-up, its seed data and its driver."""
