"""Splits a pytest run among machines, and joins the shards' reports into one."""
