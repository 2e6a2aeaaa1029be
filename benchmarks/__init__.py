"""Trivet's speed and memory, each against a peer in the same run. See docs/benchmarks.md."""
