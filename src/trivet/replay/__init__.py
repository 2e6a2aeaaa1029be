"""Records a fixed suite's back end, responds from the recordings, and checks them against it."""
