"""The small helpers that every package may use."""
