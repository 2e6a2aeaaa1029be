"""Finding and launching Chromium, guarding its network, and noticing what goes wrong in pages."""
