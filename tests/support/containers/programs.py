"""Installs the real programs below .venv, once. None of them is a container engine."""

import subprocess
import sys
from pathlib import Path

from filelock import FileLock

FOLDER = Path(sys.prefix, "driver-programs")
_FROM_CONDA_FORGE = [
    "docker-cli",
    "docker-compose",
    "etcd",
    "kubernetes-client",
    "kubernetes-server",
]


def installed():
    """Return the folder of the programs."""
    with FileLock(f"{FOLDER}.lock"):
        if not (FOLDER / "bin/docker-registry").exists():
            create = ["micromamba", "create", "--yes", "--quiet", "--prefix", FOLDER]
            channel = ["--override-channels", "-c", "conda-forge"]
            subprocess.run([*create, *channel, *_FROM_CONDA_FORGE], check=True)
            # Unpacked and not installed, since Debian's package would start a service.
            subprocess.run(["apt-get", "download", "docker-registry"], cwd=FOLDER, check=True)
            [package] = FOLDER.glob("docker-registry_*.deb")
            subprocess.run(["dpkg-deb", "--extract", package, FOLDER / "debian"], check=True)
            (FOLDER / "bin/docker-registry").symlink_to(FOLDER / "debian/usr/bin/docker-registry")
    return FOLDER / "bin"
