"""Libraries that draw part of a page in the browser, and how to check what they drew."""
