"""Fills in and submits a form as a visitor would."""
