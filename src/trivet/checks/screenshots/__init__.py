"""Comparing screenshots with committed baselines."""
