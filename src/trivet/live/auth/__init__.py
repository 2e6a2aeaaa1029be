"""Signing in as a role, and the credentials that result."""
