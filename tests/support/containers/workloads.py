"""Runs a container's command as a plain process, with its paths and ports moved to this machine."""

import os
import re
import subprocess
import sys
from collections import defaultdict

import trivet
from trivet.hosting.readiness import free_port


class Workloads:
    def __init__(self, folder):
        self.folder = folder
        self.ports = defaultdict(free_port)
        """The loopback port for each container port from 8000 to 8009."""
        self._processes = []

    def write(self, name, path, content):
        file = self.folder / name / path.lstrip("/")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)

    def log(self, name):
        (self.folder / name).mkdir(parents=True, exist_ok=True)
        return self.folder / name / "log"

    def start(self, name, command, env):
        with self.log(name).open("ab") as log:
            process = subprocess.Popen(
                self.moved(name, command),
                env={**os.environ, "PYTHONUNBUFFERED": "1", **env},
                cwd=self.folder / name,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self._processes.append(process)
        return process

    def moved(self, name, command):
        def move(word):
            word = re.sub(r"(?<=http://)[a-z]+(?=:)|0\.0\.0\.0", "127.0.0.1", word)
            word = re.sub(r"\b800\d\b", lambda match: str(self.ports[int(match[0])]), word)
            word = word.replace("/data", str(self.folder / name / "data"))
            return re.sub("/app/mermaid.js", lambda _: str(trivet.pinned_mermaid()), word)

        assert command[0] == "python", command
        return [sys.executable, *map(move, command[1:])]

    def close(self):
        for process in self._processes:
            process.kill()
            process.wait()
