"""What a change to the tests stopped proving."""
