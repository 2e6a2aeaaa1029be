"""Fleet: a dashboard of a company's services, their revisions and their dependencies."""
