"""Trivet's speed and memory, against a peer in the same run. See docs/project/benchmarks.md."""
