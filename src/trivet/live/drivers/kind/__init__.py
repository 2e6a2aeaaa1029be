"""The driver `kind`, which deploys to Kubernetes in Docker."""
