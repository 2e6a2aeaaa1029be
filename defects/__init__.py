"""Faults planted in scratch copies of Fleet and the manual, to show that the suites catch them."""
