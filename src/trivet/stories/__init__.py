"""Gherkin stories: the catalog, step definitions, Cucumber Messages and evidence."""
