"""Calls one method of a stored stack. Run records name this module, so it must not move."""

import sys

from trivet.errors import TrivetError
from trivet.live.drivers import load_stack

if __name__ == "__main__":
    driver, folder, method, *arguments = sys.argv[1:]
    try:
        getattr(load_stack(driver, folder), method)(*arguments)
    except TrivetError as error:
        sys.exit(str(error))
