"""The process that cleans up after a run, however the run's owner ends.

Its standard input is a pipe that only the owner holds, so even SIGKILL closes it.
"""

import json
import sys
from contextlib import suppress
from pathlib import Path

from trivet.run.cleanup import clean_up
from trivet.run.record import Record

if __name__ == "__main__":
    sys.stdin.read()
    problems = clean_up(Record(Path(sys.argv[1])))
    with suppress(BrokenPipeError):
        print(json.dumps(problems), flush=True)
