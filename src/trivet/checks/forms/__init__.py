"""Filling in and submitting a form as a visitor would."""
