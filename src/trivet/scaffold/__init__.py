"""`trivet init` and `trivet doctor`, which set a project up and check its set-up."""
