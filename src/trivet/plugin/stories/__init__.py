"""pytest hooks that collect and run `.feature` files."""
