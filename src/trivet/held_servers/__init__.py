"""Holds a suite's servers for `trivet serve`, and finds them for `pytest --trivet-reuse`."""
