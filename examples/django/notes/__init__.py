"""A small Django site: notes that only a signed-in user may read."""
