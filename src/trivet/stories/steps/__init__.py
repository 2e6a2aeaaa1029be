"""Step definitions: declaring them, matching them to steps, and running them."""
