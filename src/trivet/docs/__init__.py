"""Checking a documentation site: its build, its pages, and what a browser draws on them."""
