"""Unpacks a CI artifact's zip file, only ever inside the folder that the test named."""

import shutil
import zlib
from pathlib import Path, PureWindowsPath
from typing import IO
from zipfile import BadZipFile, ZipFile

from trivet.errors import ForgeError

MAX_UNPACKED_BYTES = 4 * 2**30
MAX_FILES = 100_000


def unpack(file: IO[bytes], folder: Path, name: str) -> list[Path]:
    """Return the files written. If any would fall outside `folder`, write none."""
    try:
        with ZipFile(file) as archive:
            members = [each for each in archive.infolist() if not each.is_dir()]
            # ZipFile reads no more of a member than the size that the archive states.
            size = sum(each.file_size for each in members)
            if size > MAX_UNPACKED_BYTES or len(members) > MAX_FILES:
                raise ForgeError(
                    f"The artifact {name!r} has {len(members):,} files of {size:,} bytes. "
                    f"The limits are {MAX_FILES:,} files and {MAX_UNPACKED_BYTES >> 30} GiB."
                )
            targets = {_target(folder, each.filename, name): each for each in members}
            for target, member in targets.items():
                target.parent.mkdir(parents=True, exist_ok=True)
                with archive.open(member) as source, target.open("wb") as copy:
                    shutil.copyfileobj(source, copy)
    except (BadZipFile, zlib.error, OSError) as error:
        raise ForgeError(f"Cannot unpack the artifact {name!r} in {folder}: {error}") from None
    return sorted(targets)


def _target(folder: Path, member: str, name: str) -> Path:
    path = PureWindowsPath(member)  # which knows both separators, and drives
    target = folder.joinpath(*path.parts)
    # `resolve` also follows any symlink that the folder already had.
    if path.anchor or ".." in path.parts or not target.resolve().is_relative_to(folder.resolve()):
        raise ForgeError(
            f"The artifact {name!r} was not unpacked, because {member!r} is outside {folder}."
        )
    return target
