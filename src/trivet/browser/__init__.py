"""The engine of tests and scans alike: it launches Chromium, and guards and watches its pages."""
