"""Lets a fixed suite's next test open its tab in a context whose process and cache are warm."""
