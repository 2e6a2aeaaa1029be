"""Deployment drivers that users write as a subclass of `trivet.Driver`."""
