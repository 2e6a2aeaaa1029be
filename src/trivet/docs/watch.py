"""`trivet docs --watch`: checks the site again after each save, in browsers that stay open."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from functools import partial
from itertools import islice
from pathlib import Path

import watchfiles

from trivet.config.docs import DocsSuite
from trivet.docs.crawl.lanes import Lanes
from trivet.docs.scan import open_lanes
from trivet.docs.site.find_config import mkdocs_config_of
from trivet.docs.site.generators import project_of
from trivet.errors import SetupError, TrivetError
from trivet.run.run import Run
from trivet.support.files import git_output

# An author may save one of these during every check, and none of those saves may be lost.
_WRITTEN_BY_PEOPLE = (
    *(".md", ".markdown", ".mdx", ".rst", ".yml", ".yaml", ".toml"),
    *(".html", ".css", ".js", ".mjs", ".svg", ".py"),
)
_CHECKS_BEFORE_LOOP = 3
_PATHS_PER_COMMAND = 100
_QUIET_MS = 100


def watch_site(
    settings: Callable[[], DocsSuite],
    check: Callable[[DocsSuite, Lanes], None],
    outputs: Collection[Path],
    say: Callable[[str], None],
) -> None:
    """Call `check` now and after each save, until the user interrupts. It writes `outputs`."""
    suite = settings()
    with Run.begin(suite.root) as whole_watch:
        own_cache = str(whole_watch.file("cache"))
        while True:
            cached = suite.model_copy(update={"cache": suite.cache or own_cache})
            with ExitStack() as stack:
                saves = stack.enter_context(closing(Saves(cached, outputs, say)))
                run = stack.enter_context(Run.begin(suite.root))
                lanes = stack.enter_context(open_lanes(cached, run))
                latest = suite
                while latest == suite:  # other settings may need other browsers
                    try:
                        check(cached, lanes)
                    except TrivetError as error:
                        say(f"trivet: {error}")
                    latest = _settings_after_a_save(settings, saves, say)
            suite = latest


def _settings_after_a_save(
    settings: Callable[[], DocsSuite], saves: "Saves", say: Callable[[str], None]
) -> DocsSuite:
    while True:
        say(f"Watching {saves.folders[0]} for changes. Press Ctrl-C to stop.")
        first, *others = saves.wait()
        changed = first.name
        if others:
            changed += f" and {len(others):,} more"
        say(f"\n{changed} changed.")
        try:
            return settings()
        except TrivetError as error:
            say(f"trivet: {error}")


class Saves:
    """The changes to a site's sources, less those that the check itself makes."""

    def __init__(
        self, suite: DocsSuite, outputs: Collection[Path], say: Callable[[str], None]
    ) -> None:
        target = (suite.root / suite.config).resolve()
        is_built = not mkdocs_config_of(suite)
        named = (suite.sources, suite.declarations, suite.known)
        self._inputs = [(suite.root / name).resolve() for name in named if name]
        self._outputs = [path.resolve() for path in (*outputs, suite.cache_folder) if path]
        if suite.build:
            project = suite.root.resolve()
            if is_built and target != project:
                self._outputs.append(target)
        elif is_built:
            project = target
            self._inputs.append(target)
        else:
            project = project_of(target)
        others = map(_folder_at, self._inputs)
        outside = {path for path in others if path.is_dir() and not path.is_relative_to(project)}
        self.folders = [project, *outside]
        self._say = say
        self._digests: dict[Path, bytes | None] = {}
        self._streaks: Counter[Path] = Counter()
        self._is_lost = False
        self._events = self._start()

    def _start(self) -> Generator[set[tuple[watchfiles.Change, str]], None, None]:
        events = watchfiles.watch(
            *self.folders,
            watch_filter=None,
            rust_timeout=_QUIET_MS,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        )
        try:
            next(events)  # it starts watching now, so a save during the first check counts
        except OSError as error:
            raise SetupError(f"--watch cannot watch {self.folders[0]}: {error}") from None
        return events

    def close(self) -> None:
        self._events.close()

    def wait(self) -> list[Path]:
        """Return the files that were saved during the last check, or else wait for a save."""
        during = self._next_changes()
        self._streaks = Counter({file: self._streaks[file] + 1 for file in during})
        saved = [file for file in during if not self._is_written_by_every_check(file)]
        while not saved:
            saved = self._next_changes()
        return saved

    def _is_written_by_every_check(self, file: Path) -> bool:
        """A build's log would otherwise start the next check, for ever."""
        if file.suffix.lower() in _WRITTEN_BY_PEOPLE or self._streaks[file] < _CHECKS_BEFORE_LOOP:
            return False
        if self._streaks[file] == _CHECKS_BEFORE_LOOP:
            self._say(f"{file} changes during every check. To ignore it, add it to .gitignore.")
        return True

    def _next_changes(self) -> list[Path]:
        if self._is_lost and all(folder.is_dir() for folder in self.folders):
            self.close()
            self._events, self._is_lost = self._start(), False
            self._digests.clear()
            return self.folders[:1]
        events = next(self._events)
        # A generator may delete its output folder, and the new one is not being watched.
        self._is_lost |= any((watchfiles.Change.deleted, str(f)) in events for f in self.folders)
        if self._is_lost:
            return []
        added = {Path(name) for kind, name in events if kind == watchfiles.Change.added}
        temporary = {path for path in added if self._was_temporary(path)}
        files = self._sources_among({Path(name) for _, name in events} - temporary)
        # A folder that is moved or replaced gives one event, and the files in it give none.
        moved = files & {Path(name) for kind, name in events if kind != watchfiles.Change.modified}
        if moved:
            files |= self._sources_among(self._files_in(moved))
        return sorted(filter(self._has_new_content, files))

    def _was_temporary(self, added: Path) -> bool:
        """A build's temporary file has a new name each time, so it would start every next check."""
        may_be_source = added in self._digests or added.suffix.lower() in _WRITTEN_BY_PEOPLE
        return not (may_be_source or os.path.lexists(added))

    def _files_in(self, folders: set[Path]) -> Iterator[Path]:
        """Yield those that are there now, and those that were seen there before."""
        yield from (file for file in self._digests if not folders.isdisjoint(file.parents))
        for folder in folders:
            yield from (Path(here, name) for here, _, names in os.walk(folder) for name in names)

    def _sources_among(self, paths: Iterable[Path]) -> set[Path]:
        is_relevant = partial(watchfiles.DefaultFilter(), watchfiles.Change.modified)
        changed = {path for path in paths if is_relevant(str(path))}
        files = {file for file in changed if not _is_in(file, self._outputs)}
        unnamed = [file for file in files if not _is_in(file, self._inputs)]
        # Beside a named input, other files are watched only because they share its folder.
        files -= {file for file in unnamed if not file.is_relative_to(self.folders[0])}
        return files - set(self._ignored_by_git(file for file in unnamed if file in files))

    def _ignored_by_git(self, files: Iterator[Path]) -> Iterator[Path]:
        command = ("-c", "core.quotePath=false", "check-ignore", "--")
        while some := [os.fspath(file) for file in islice(files, _PATHS_PER_COMMAND)]:
            try:
                ignored = git_output(self.folders[0], *command, *some)
            except SetupError as error:
                self._say(f"Files that git ignores may start a check, as {error}")
                return
            yield from (Path(os.fsdecode(line)) for line in ignored.splitlines())

    def _has_new_content(self, file: Path) -> bool:
        """A hook may write the same file in every build."""
        content = None
        with suppress(OSError):
            if file.is_file():
                content = hashlib.sha256(file.read_bytes()).digest()
        was = self._digests.get(file, b"")
        self._digests[file] = content
        return content != was


def _is_in(file: Path, places: Iterable[Path]) -> bool:
    return any(file.is_relative_to(place) for place in places)


def _folder_at(path: Path) -> Path:
    return path if path.is_dir() else path.parent
