"""Loading each page in a browser and recording what happens there."""
