"""The site on disk: its build, its pages, their source files and its server."""
