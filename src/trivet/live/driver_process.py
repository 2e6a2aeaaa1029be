"""The entry point of a driver's process. Stored run records name it, so it must not move."""

import sys

from trivet.live.drivers.user_driver import main

if __name__ == "__main__":
    main(*sys.argv[1:])
