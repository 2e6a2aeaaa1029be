"""A throwaway Gitea, with its seed data and a runner for its workflows."""
