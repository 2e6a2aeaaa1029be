"""The readiness gate, which waits until the application's API returns the expected data."""
