"""What the drivers `compose` and `kind` share: their commands, logs and recorded removal."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from trivet.config.live import LiveSuite
from trivet.errors import ConfigError, SetupError, TrivetError
from trivet.hosting import processes
from trivet.hosting.deployment import Deployment, PreparedSuite
from trivet.live.drivers import load_stack
from trivet.run.cleanup import Command
from trivet.run.run import Run
from trivet.support import shell
from trivet.support.text import did_you_mean, printable, shortened

T = TypeVar("T")
_LOG_LINES = "50000"
_SECONDS = 100
_ENGINE_VARIABLES = ("DOCKER_HOST", "DOCKER_CONFIG", "DOCKER_CERT_PATH", "DOCKER_TLS_VERIFY")


class Stack(BaseModel, ABC):
    """One run's containers. It is stored in a file, so that another process can remove them."""

    name: str
    """The name of the Compose project, or of the new cluster or namespace."""
    root: Path
    folder: Path
    env: dict[str, str]

    @classmethod
    def check_prerequisites(cls, suite: LiveSuite) -> None:
        # A value with a placeholder is not known until the suite's services have started.
        env = {name: value for name, value in suite.env.items() if "{" not in value}
        cls(name="", root=suite.root, folder=suite.root, env=env).check()

    @classmethod
    def deploy(cls, run: Run, suite: LiveSuite, prepared: PreparedSuite) -> Deployment:
        name = stack_name(run.id, suite.name)
        stack = cls(name=name, root=suite.root, folder=run.file(suite.name), env=prepared.env)
        stack.folder.mkdir()
        stack.check()
        stack._keep_to_this_engine()
        return stack.start(run, suite, prepared)

    @abstractmethod
    def check(self) -> None:
        """Raise if a program or the engine is missing."""

    @abstractmethod
    def start(self, run: Run, suite: LiveSuite, prepared: PreparedSuite) -> Deployment:
        """Deploy and wait. Call `record` before creating anything."""

    @abstractmethod
    def logs(self) -> Iterator[tuple[str, str]]:
        """Yield the name and the text of each log."""

    @abstractmethod
    def remove(self) -> None:
        """Remove what `start` created, even if it was cut short."""

    def record(self, run: Run, suite: LiveSuite) -> None:
        """Make the run's clean-up call `remove`, after it has ended any later `step`."""
        (self.folder / "stack.json").write_text(self.model_dump_json(), encoding="utf-8")
        run.journal("stacks").append({"driver": suite.driver, "folder": str(self.folder)})
        nothing = Command("exit 0", str(self.folder))
        processes.start(run, f"{suite.name}'s stack", nothing, self.own_command(suite, "remove"))

    def own_command(self, suite: LiveSuite, *words: str) -> Command:
        """Return a command that calls a method of this stack in a new process."""
        entry = [sys.executable, "-P", "-m", __name__]
        arguments = [str(suite.driver), str(self.folder), *words]
        return Command.without_shell([*entry, *arguments], str(self.folder))

    def command(self, *words: str) -> Command:
        return Command.without_shell(list(words), str(self.root), self.env)

    def step(self, run: Run, *words: str) -> None:
        """Run a command that creates something. It is supervised, so it cannot outlive the run."""
        process = processes.run_to_end(run, secrets.token_hex(8), self.command(*words), check=False)
        if process.exit_code() != 0:
            raise _failure(words, f"exited with {process.exit_code()}", process.output())

    def output(self, *words: str, with_stderr: bool = False, wait: float | None = _SECONDS) -> str:
        """Run a command and return what it printed."""
        environment = self.command().environment()
        program = shutil.which(words[0], path=environment["PATH"])
        if not program:
            raise SetupError(f"`{words[0]}` is not on PATH. Install it.")
        try:
            result = subprocess.run(
                [program, *words[1:]],
                cwd=self.root if self.root.is_dir() else self.folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT if with_stderr else subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
                timeout=wait,
            )
        except subprocess.TimeoutExpired:
            raise _failure(words, f"did not finish in {wait} s", "") from None
        except OSError as error:
            raise _failure(words, f"could not run: {error.strerror}", "") from None
        if result.returncode:
            raise _failure(
                words, f"exited with {result.returncode}", result.stderr or result.stdout
            )
        return result.stdout

    def log(self, *words: str) -> str:
        """Return a log, or else why it cannot be read, so that the other logs are still saved."""
        try:
            return self.output(*words, "--tail", _LOG_LINES, "--timestamps", with_stderr=True)
        except SetupError as error:
            return str(error)

    def read_json(self, *words: str) -> Any:
        text = self.output(*words)
        try:
            return json.loads(text)
        except ValueError:
            raise _failure(words, "did not print JSON", text) from None

    def engine_version(self) -> Any:
        try:
            return self.read_json("docker", "version", "--format", "{{json .}}")
        except SetupError as error:
            advice = "Start Docker, or set DOCKER_HOST."
            raise SetupError(f"There is no container engine. {advice}\n{error}") from None

    def _keep_to_this_engine(self) -> None:
        # `trivet clean` may run in another shell, or after `docker context use`.
        own = {name: os.environ.get(name, "") for name in (*_ENGINE_VARIABLES, "PATH")}
        context = self.output("docker", "context", "show").strip()
        self.env = own | self.env | {"DOCKER_CONTEXT": context}


def stack_name(run_id: str, suite: str) -> str:
    """Return a name that suits Compose, a namespace and kind, whose limit of 50 is the lowest."""
    return re.sub("[^a-z0-9]+", "-", f"trivet-{run_id}-{suite}".lower())[:50].rstrip("-")


def _failure(words: Sequence[str], outcome: str, output: str) -> SetupError:
    return SetupError(f"`{shell.join(words)}` {outcome}.{quoted(output)}")


def quoted(output: str) -> str:
    """Return the end of a program's output, to follow a message."""
    lines = output.strip().splitlines()[-30:]
    return "".join(f"\n  | {printable(shortened(line, 500))}" for line in lines)


def choose(setting: str, wanted: object, options: Mapping[str, T], what: str) -> T:
    """Return the option that a setting names or, if it is not set, the only one."""
    if not options:
        raise ConfigError(f"{setting}: there is no {what}.")
    if wanted is None and len(options) > 1:
        choices = ", ".join(sorted(options))
        raise ConfigError(f"{setting} must be set: there is more than one {what} ({choices}).")
    if wanted is None:
        return next(iter(options.values()))
    key = str(wanted)
    if key not in options:
        raise ConfigError(f"{setting}: '{key}' is not a {what}. {did_you_mean(key, options)}")
    return options[key]


def is_older(version: str, than: tuple[int, int]) -> bool:
    """A version that is not a number is taken as recent. conda-forge's Compose says `dev`."""
    match = re.match(r"v?(\d+)\.(\d+)", version)
    return match is not None and (int(match[1]), int(match[2])) < than


if __name__ == "__main__":
    driver, folder, method, *arguments = sys.argv[1:]
    try:
        getattr(load_stack(driver, folder), method)(*arguments)
    except TrivetError as error:
        sys.exit(str(error))
