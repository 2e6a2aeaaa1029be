"""What this repository's own tests share."""

pytest_plugins = ["pytester"]
