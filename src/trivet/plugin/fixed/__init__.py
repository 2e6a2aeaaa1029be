"""pytest hooks for fixed suites: a fixed clock, the `matrix` marker and screenshots."""
