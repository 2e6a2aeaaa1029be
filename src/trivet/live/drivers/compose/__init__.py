"""The driver `compose`, which deploys with Docker Compose."""
