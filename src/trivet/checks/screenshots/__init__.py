"""Compares screenshots with committed baselines."""
