"""The `[tool.trivet]` table. This file imports nothing, so that `locate` stays cheap."""
