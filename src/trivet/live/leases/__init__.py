"""Sole holds on server-side state, across workers and across machines."""
