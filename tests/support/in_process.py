"""Lends this process to an inner run that needs no browser, which saves a second of imports."""

import os
import signal
import sys
import threading
from contextlib import ExitStack, chdir, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

from playwright import async_api, sync_api

_TESTS = Path(__file__).parents[1]
_OWN_FOLDERS = {str(_TESTS), str(_TESTS.parent)}


@contextmanager
def as_a_process(command, *, root, cwd, env, stdout, stderr):
    """Have what a new process would have, and afterwards prove that no patch or thread is left."""
    before, threads = _shared_state(), set(threading.enumerate())
    path = [folder for folder in sys.path if folder not in _OWN_FOLDERS]
    with ExitStack() as stack:
        enter = stack.enter_context
        enter(chdir(cwd))
        enter(mock.patch.dict(os.environ, env, clear=True))
        enter(mock.patch.multiple(sys, argv=list(map(str, command)), path=path))
        enter(mock.patch("tempfile.tempdir", None))
        # Playwright collects the outer test's soft assertions here, and refuses a nested test.
        enter(mock.patch("playwright._impl._assertions._soft_errors", None, create=True))
        enter(redirect_stdout(stdout))
        enter(redirect_stderr(stderr))
        enter(_modules_of_its_own(root))
        refusal = RuntimeError("Playwright cannot start in a run in this process.")
        start = enter(mock.patch("asyncio.create_subprocess_exec", side_effect=refusal))
        yield

    assert not start.called, "This run starts Playwright, so it needs a process of its own."
    after = _shared_state()
    changed = [name for name in before | after if before.get(name) is not after.get(name)]
    assert changed == [], f"The run did not restore {changed}."
    for thread in set(threading.enumerate()) - threads:
        thread.join(5)
        assert not thread.is_alive(), f"The run left {thread} running."


def _shared_state():
    state = {number.name: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    for api in (sync_api, async_api):
        for owner in (api.BrowserType, api.Browser, api.BrowserContext, api.Page, api.Route):
            for name, value in vars(owner).items():
                state[f"{api.__name__}.{owner.__name__}.{name}"] = value
    return state


@contextmanager
def _modules_of_its_own(root):
    """The project and these tests may each have a `conftest` or a `support`.

    Libraries stay loaded. pytester unloads them too, which leaves two copies of Trivet's classes.
    """
    ours = _unload(_TESTS) | _unload(_TESTS.parent / "conftest.py")
    try:
        yield
    finally:
        _unload(root)
        sys.modules.update(ours)


def _unload(place):
    unloaded = {}
    for name, module in list(sys.modules.items()):
        attributes = getattr(module, "__dict__", {})
        # A namespace package has no file, and its `__path__` can be read safely only as text.
        if str(place) in str(attributes.get("__file__") or attributes.get("__path__")):
            unloaded[name] = sys.modules.pop(name)
    return unloaded
