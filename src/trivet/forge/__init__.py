"""Drivers for code hosts and their CI. Nothing here is imported unless a suite has `forges`."""
