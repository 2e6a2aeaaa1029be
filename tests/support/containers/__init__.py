"""Real clients and servers for the drivers' tests, and stand-ins for what runs containers."""
