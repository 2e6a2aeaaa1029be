"""The `Finding` type that every check returns, and the registry of finding codes."""
