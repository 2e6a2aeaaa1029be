"""The only file that uses private or undocumented names of pytest, its plugins or Playwright.

A new release may rename any of them, so a missing one stops the run as it starts. The exceptions
are those that only some tests or reports have, such as `callspec`.
"""

import asyncio
import dataclasses
import glob
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial
from importlib.metadata import version
from itertools import chain, count
from pathlib import Path, PurePosixPath
from types import ModuleType, SimpleNamespace
from typing import TYPE_CHECKING, Any, TypeVar, cast
from xml.etree.ElementTree import Element

import pytest
from xdist import is_xdist_worker

if TYPE_CHECKING:
    from trivet.browser.reuse.wire import Connection, Handler, Message

Test = TypeVar("Test", bound=pytest.Function)
REPORT_TEXTS = ("longrepr", "sections", "user_properties", "wasxfail")
_TESTS_DOING = "trivet_is_tests_doing"
# Before pytest 9.1, the text of a node id says where a fixture is visible.
_FIXTURES_HAVE_NODES = hasattr(pytest, "register_fixture")


def _unsupported(package: str, reason: object) -> pytest.UsageError:
    return pytest.UsageError(
        f"Trivet cannot run with {package} {version(package)}: {reason}. "
        f"Upgrade pytest-trivet, or install an earlier version of {package}."
    )


try:
    from _pytest._code.code import ExceptionChainRepr, ReprEntryNative, ReprFileLocation
    from _pytest.junitxml import xml_key
    from _pytest.pathlib import ImportPathMismatchError, import_path
except ImportError as error:
    raise _unsupported("pytest", error) from None


def _read(owner: object, path: str, package: str = "pytest") -> Any:
    for name in path.split("."):
        if not hasattr(owner, name):
            raise _unsupported(package, f"`{path}` is missing")
        owner = getattr(owner, name)
    return owner


@pytest.hookimpl(trylast=True)
def pytest_sessionstart(session: pytest.Session) -> None:
    for name in ("Module._getobj", "Module._genfunctions", "FixtureDef.finish"):
        _read(pytest, name)
    for name in ("_fixturemanager.getfixturedefs", "_fixturemanager.parsefactories"):
        _read(session, name)
    _read(session, "_setupstate.teardown_exact")
    if not _FIXTURES_HAVE_NODES:
        _read(session, "_fixturemanager._register_fixture")
        _read(session, "_fixturemanager._arg2fixturedefs")
    sample = pytest.Function.from_parent(session, name="sample", callobj=lambda: None)
    for name in ("_request", "_fixtureinfo.name2fixturedefs", "funcargs"):
        _read(sample, name)
    if session.config.getoption("assertmode") == "rewrite":
        _read(session.config.pluginmanager, "rewrite_hook.fnpats")


@pytest.hookimpl(wrapper=True)
def pytest_collection(session: pytest.Session) -> Generator[None, object, object]:
    """Before version 3.9, xdist loses a worker's usage error, and reports an internal one."""
    try:
        return (yield)
    except pytest.UsageError as error:
        getattr(session.config, "workeroutput", {})["trivet_usage_error"] = str(error)
        raise


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: object) -> None:
    output = getattr(node, "workeroutput", {})  # a worker that crashed has none
    if "trivet_usage_error" in output and "usage_error" not in output:
        raise pytest.UsageError(output["trivet_usage_error"])


def is_worker(config: pytest.Config) -> bool:
    return bool(is_xdist_worker(cast(Any, SimpleNamespace(config=config))))


def worker_input(owner: object) -> dict[str, Any]:
    """What xdist sends to a worker, from the worker's config or the controller's node for it."""
    return cast(dict[str, Any], _read(owner, "workerinput", "pytest-xdist"))


def worker_that_ran(report: pytest.TestReport) -> str | None:
    return getattr(report, "worker_id", None)  # only for display


def is_rerun(item: pytest.Item) -> bool:
    """pytest-rerunfailures sets this count, if it is installed."""
    return getattr(item, "execution_count", 1) > 1


def has_unread_exception(task: object) -> bool:
    """Whether an asyncio task failed, and nobody has awaited it or asked for its result."""
    return bool(getattr(task, "_log_traceback", False))


@contextmanager
def loop_not_running(loop: asyncio.AbstractEventLoop | None) -> Iterator[None]:
    """Between its calls, the synchronous Playwright leaves its loop marked as running."""
    asyncio._set_running_loop(None)
    try:
        yield
    finally:
        asyncio._set_running_loop(loop)


def tear_down_every_fixture(session: pytest.Session) -> None:
    session._setupstate.teardown_exact(None)


def uncount_pass(config: pytest.Config, nodeid: str) -> None:
    """Take a test's pass out of the totals of the terminal and of `--junitxml`."""
    terminal = config.pluginmanager.get_plugin("terminalreporter")
    if terminal:
        for category in terminal.stats.keys() & {"passed", "xpassed"}:
            others = [report for report in terminal.stats[category] if report.nodeid != nodeid]
            terminal.stats[category] = others
    if xml_key in config.stash:
        config.stash[xml_key].stats["passed"] -= 1


def junit_cases(config: pytest.Config) -> list[Element]:
    """The `testcase` elements that `--junitxml` will write. Their children can still be changed."""
    if xml_key not in config.stash:
        return []
    return [each.to_xml() for each in _read(config.stash[xml_key], "node_reporters_ordered")]


def junit_suite_properties(config: pytest.Config) -> list[tuple[str, str]]:
    """The list to which `record_testsuite_property` adds."""
    if xml_key not in config.stash:
        return []
    return cast(list[tuple[str, str]], _read(config.stash[xml_key], "global_properties"))


def log_file_stream(config: pytest.Config) -> Any:
    """The open `--log-file`, if there is one."""
    plugin = config.pluginmanager.get_plugin("logging-plugin")
    if not plugin or not (config.getoption("log_file") or config.getini("log_file")):
        return None
    return _read(plugin, "log_file_handler.stream")


def files_of_other_reporters(config: pytest.Config) -> list[Path]:
    """Those of `--log-file`, `--debug`, pytest-html, pytest-reportlog and pytest-json-report."""
    names = [config.getoption(option, None) for option in ("debug", "htmlpath", "report_log")]
    if config.getoption("json_report", False):
        names.append(config.getoption("json_report_file"))
    if config.pluginmanager.has_plugin("logging"):
        names.append(config.getoption("log_file") or config.getini("log_file"))
    return [config.invocation_params.dir / Path(name).expanduser() for name in names if name]


def remove_from_pytest_html(report: pytest.TestReport, kind: str) -> None:
    """pytest-playwright gives it each trace, screenshot and video, which it may embed."""
    extras = getattr(report, "extras", [])
    extras[:] = [extra for extra in extras if extra.get("name") != kind.title()]


def change_ids(metafunc: pytest.Metafunc, change: Callable[[str], str]) -> None:
    """Change the ids of a parametrised test. Those that would become the same are numbered."""
    calls = _read(metafunc, "_calls")
    taken = {call.id for call in calls}
    for at, call in enumerate(calls):
        changed = change(call.id)
        if changed != call.id:
            choices = chain([changed], (f"{changed}{number}" for number in count(1)))
            free = next(choice for choice in choices if choice not in taken)
            taken.add(free)
            calls[at] = dataclasses.replace(call, _idlist=[free])


def turn_into_failure(report: pytest.TestReport, message: str) -> None:
    report.outcome, report.longrepr = "failed", message
    vars(report).pop("wasxfail", None)  # pytest does not count a failure that has it


def is_xfail(report: object) -> bool:
    """Whether the test was expected to fail, whatever then happened."""
    return hasattr(report, "wasxfail")


def xfail_reason(report: object) -> str:
    return str(_read(report, "wasxfail")).removeprefix("reason: ")  # as pytest 8.3 begins it


def crash_of(report: pytest.TestReport | pytest.CollectReport) -> tuple[str, int, str] | None:
    """The file, line and message of a failure. One that is plain text has none."""
    crash = getattr(report.longrepr, "reprcrash", None)
    return (crash.path, crash.lineno, crash.message) if crash else None


def parameters_of(item: pytest.Item) -> dict[str, Any]:
    return item.callspec.params if hasattr(item, "callspec") else {}


def fixture_values(item: pytest.Item) -> dict[str, Any]:
    """The fixtures that are set up so far. It is empty once the test has been torn down."""
    if not isinstance(item, pytest.Function):
        return {}
    return item.funcargs or {}


def fixture_scopes(item: pytest.Item) -> list[tuple[str, str]]:
    """The name and scope of each fixture that the test asks for, directly or not."""
    if not isinstance(item, pytest.Function):
        return []
    known = item._fixtureinfo.name2fixturedefs
    return [(name, definitions[-1].scope) for name, definitions in known.items() if definitions]


def fixtures_in_use(item: pytest.Item, name: str) -> list[pytest.FixtureDef[Any]]:
    """The fixture that the test gets by this name, and then each one that it builds on."""
    info = getattr(item, "_fixtureinfo", None)  # only tests that can have fixtures
    used = []
    for fixture in reversed(info.name2fixturedefs.get(name, ()) if info else ()):
        used.append(fixture)
        if name not in fixture.argnames:
            break
    return used


def fixture_functions(test: pytest.Function) -> Iterator[object]:
    """An overridden fixture runs only if the one that overrides it asks for it."""
    for name, definitions in test._fixtureinfo.name2fixturedefs.items():
        for definition in reversed(definitions):
            yield definition.func
            if name not in definition.argnames:
                break


def request_of(test: pytest.Function) -> pytest.FixtureRequest:
    return test._request


def has_fixture(name: str, folder: pytest.Collector) -> bool:
    """Whether a plugin, or a conftest.py above the folder, defines the fixture."""
    definitions = folder.session._fixturemanager.getfixturedefs(name, folder) or ()
    return any(_FIXTURES_HAVE_NODES or not _is_within(each, folder) for each in definitions)


def register_fixture(*, name: str, node: pytest.Collector, **details: Any) -> None:
    """`pytest.register_fixture`. A conftest.py in the folder or below overrides the fixture."""
    if _FIXTURES_HAVE_NODES:
        pytest.register_fixture(name=name, node=node, **details)
        return
    manager: Any = node.session._fixturemanager
    manager._register_fixture(name=name, nodeid=node.nodeid, **details)
    # The last definition wins, and the conftest.py of a path on the command line is read early.
    *earlier, new = definitions = manager._arg2fixturedefs[name]
    within = [each for each in earlier if _is_within(each, node)]
    definitions[:] = [*(each for each in earlier if each not in within), new, *within]


def _is_within(fixture: Any, folder: pytest.Collector) -> bool:
    return bool(fixture.has_location) and PurePosixPath(fixture.baseid).is_relative_to(
        folder.nodeid
    )


def register_fixtures_of(module: ModuleType, node: pytest.Collector) -> None:
    manager: Any = node.session._fixturemanager
    if _FIXTURES_HAVE_NODES:
        manager.parsefactories(holder=module, node=node)
        return
    manager.parsefactories(module, node.nodeid)
    for definitions in manager._arg2fixturedefs.values():  # so that a deeper folder's still wins
        definitions.sort(key=lambda each: len(PurePosixPath(each.baseid).parts))


def replace_value(fixture: pytest.FixtureDef[object], value: object) -> None:
    """Make a fixture that has just been set up give another value."""
    _, *rest = _read(fixture, "cached_result")
    vars(fixture)["cached_result"] = (value, *rest)


def tear_down(fixture: pytest.FixtureDef[object], request: Any) -> None:
    """Tear down a fixture and all that depend on it. A later test sets them up again."""
    fixture.finish(request)


def capture_disabled(config: pytest.Config) -> AbstractContextManager[object]:
    capture = config.pluginmanager.get_plugin("capturemanager")
    return capture.global_and_fixture_disabled() if capture else nullcontext()


@contextmanager
def rewriting_asserts(files: list[Path], config: pytest.Config) -> Iterator[None]:
    with pytest.MonkeyPatch.context() as patch:
        if config.getoption("assertmode") == "rewrite":
            hook: Any = config.pluginmanager.rewrite_hook
            patch.setattr(hook, "fnpats", [*hook.fnpats, *(glob.escape(str(f)) for f in files)])
        yield


def import_as_test(file: Path, config: pytest.Config) -> ModuleType:
    namespaces = config.getini("consider_namespace_packages")
    load = partial(import_path, file, root=config.rootpath, consider_namespace_packages=namespaces)
    try:
        return load(mode=config.getoption("importmode"))
    except ImportPathMismatchError as clash:
        # Each suite may have its own steps.py, and neither has to be in a package.
        with pytest.MonkeyPatch.context() as patch:
            patch.delitem(sys.modules, clash.args[0])
            return load(mode="importlib")


class GeneratedModule(pytest.Module):
    """Collects a file that is not Python. Only a Module's tests are parametrised by browser."""

    def _getobj(self) -> ModuleType:
        return ModuleType(self.path.stem)

    def tests_for(self, name: str, function: object, kind: type[Test]) -> Iterator[Test]:
        setattr(self.obj, name, function)
        for made in self._genfunctions(name, function):
            parts = {"callspec": vars(made).get("callspec"), "fixtureinfo": made._fixtureinfo}
            yield kind.from_parent(self, name=made.name, originalname=name, **parts)


def reword_failure(
    failure: Any, heading: str, file: Path, line: int, message: str, *, keep_traceback: bool
) -> Any:
    """Put a heading above a failure, and make it point at a line that is in no traceback."""
    if not isinstance(failure, ExceptionChainRepr):
        return f"{heading}{failure}"
    first, (last, _, link) = failure.chain[0][0], failure.chain[-1]
    if not keep_traceback:
        last.reprentries, last.extraline = [ReprEntryNative([f"{message}\n"])], None
    first.reprentries = [ReprEntryNative([heading]), *first.reprentries]
    failure.reprcrash = ReprFileLocation(str(file), line, message)
    failure.chain = [*failure.chain[:-1], (last, failure.reprcrash, link)]  # what xdist sends
    return failure


def change_strings(node: Any, change: Callable[[str], str]) -> Any:
    """pytest describes a failure as a tree of dataclasses, which reporters read part by part."""
    if isinstance(node, str):
        return change(node)
    if type(node) in (list, tuple):
        return type(node)(change_strings(child, change) for child in node)
    if dataclasses.is_dataclass(node) and type(node).__module__.startswith("_pytest."):
        vars(node).update({key: change_strings(part, change) for key, part in vars(node).items()})
    return node


@contextmanager
def noting_what_tests_do() -> Iterator[None]:
    """Mark what a test answers or ends itself, in either API and through `route_from_har`."""
    from playwright.sync_api import _generated

    route = _read(_generated, "RouteImpl", "playwright")
    download = _read(_generated, "DownloadImpl", "playwright")
    fetch, fulfill, abort, cancel = route.fetch, route.fulfill, route.abort, download.cancel

    async def fetch_noted(self: Any, *args: Any, **options: Any) -> Any:
        response = await fetch(self, *args, **options)
        vars(self)["trivet_real_response"] = response
        return response

    async def fulfill_noted(self: Any, *args: Any, **options: Any) -> None:
        given, status = options.get("response"), options.get("status")
        real = given or vars(self).get("trivet_real_response")
        is_passed_on = real and (status == real.status or (given and status is None))
        if not is_passed_on:
            vars(self.request)[_TESTS_DOING] = True
        await fulfill(self, *args, **options)

    async def abort_noted(self: Any, *args: Any, **options: Any) -> None:
        vars(self.request)[_TESTS_DOING] = True
        await abort(self, *args, **options)

    async def cancel_noted(self: Any) -> None:
        vars(self)[_TESTS_DOING] = True
        await cancel(self)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(route, "fetch", fetch_noted)
        patch.setattr(route, "fulfill", fulfill_noted)
        patch.setattr(route, "abort", abort_noted)
        patch.setattr(download, "cancel", cancel_noted)
        yield


def is_tests_doing(request_or_download: object) -> bool:
    return _TESTS_DOING in vars(_read(request_or_download, "_impl_obj", "playwright"))


def is_held_by_a_route(request: object) -> bool:
    """Whether a `route` handler has this request, and has not yet continued or answered it."""
    children = _read(request, "_impl_obj._objects", "playwright").values()
    for route in (child for child in children if type(child).__name__ == "Route"):
        raise_if_handled = _read(route, "_check_not_handled", "playwright")
        with suppress(Exception):
            raise_if_handled()
            return True
    return False


def guid_of(browser: object) -> str:
    return cast(str, _read(browser, "_impl_obj._guid", "playwright"))


def connection_of(browser: object) -> object | None:
    """Playwright's connection to its driver, if `tap` works on it, as it does from version 1.66."""
    connection = getattr(_read(browser, "_impl_obj", "playwright"), "_connection", None)
    names = (
        "onmessage",
        "dispatch",
        "_objects",
        "_loop",
        "_next_call_id",
        "_on_event_listener_error",
    )
    return connection if all(hasattr(connection, name) for name in names) else None


def tap(connection: Any, on_call: "Handler", on_message: "Handler") -> "Connection":
    """Divert all that Playwright's client sends to its driver, and all that it receives."""
    from trivet.browser.reuse.wire import Connection

    def disconnect(guids: Iterable[str]) -> Callable[[], None]:
        objects = [connection._objects[guid] for guid in guids if guid in connection._objects]

        def rename() -> None:
            for one in objects:
                one._guid = "closed"  # the driver says of an unknown object that it has closed

        return rename

    dispatch = connection.dispatch

    def to_client(message: "Message") -> None:
        """As Playwright's transport does, leave a listener's error for the next call to raise."""
        try:
            dispatch(message)
        except (Exception, pytest.fail.Exception, pytest.skip.Exception) as error:
            connection._on_event_listener_error(error)

    tapped = Connection(connection.onmessage, to_client, disconnect, connection._loop)
    connection.onmessage, connection.dispatch = on_call, on_message
    return tapped
