"""Reporters: small functions over typed results."""
