"""The state that the processes of one run share, and the clean-up that ends it."""
