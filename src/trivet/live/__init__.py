"""Live suites: the readiness gate, sign-in, deployment drivers and leases."""
