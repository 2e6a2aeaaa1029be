"""First contact with a project: `trivet init` and `trivet doctor`."""
