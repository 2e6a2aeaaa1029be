"""The settings in `[tool.trivet]`. This file imports nothing, so that `locate` loads quickly."""
