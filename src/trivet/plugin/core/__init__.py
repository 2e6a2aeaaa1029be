"""pytest hooks for every kind of suite: servers, strictness, redaction and reports."""
