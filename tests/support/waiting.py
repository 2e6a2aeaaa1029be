import time


def wait_until(condition, what, seconds=30, pause=lambda: time.sleep(0.01)):
    """Poll until `condition` gives something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        pause()
    return value
