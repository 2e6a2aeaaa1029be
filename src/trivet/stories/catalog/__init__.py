"""Finding, parsing and validating `.feature` files."""
