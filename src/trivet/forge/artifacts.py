"""Writes a downloaded artifact's files in a folder, and nowhere else."""

import shutil
import zlib
from pathlib import Path, PureWindowsPath
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from trivet.errors import ForgeError, SetupError
from trivet.support.files import open_output

MAX_UNPACKED_BYTES = 4 * 2**30
MAX_FILES = 100_000
_ENCRYPTED = 0x1


def save_plain(file: IO[bytes], folder: Path, name: str) -> Path:
    """Write an artifact that is one file, and has that file's name."""
    target = _unpacked_path(folder, ZipInfo(name), name)
    file.seek(0)
    try:
        _write(file, target)
    except SetupError as error:
        raise ForgeError(f"Cannot save the artifact {name!r} in {folder}: {error}") from None
    return target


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
            targets = {_unpacked_path(folder, each, name): each for each in members}
            for target, member in targets.items():
                with archive.open(member) as source:
                    _write(source, target)
    except (BadZipFile, zlib.error, EOFError, OSError, SetupError, ValueError) as error:
        raise ForgeError(f"Cannot unpack the artifact {name!r} in {folder}: {error}") from None
    return sorted(targets)


def _unpacked_path(folder: Path, member: ZipInfo, name: str) -> Path:
    refusal = f"The artifact {name!r} was not unpacked, because {member.filename!r}"
    # ZipFile expands the other methods in memory, whatever size the archive states.
    if member.flag_bits & _ENCRYPTED or member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise ForgeError(f"{refusal} is encrypted, or is not compressed with Deflate.")
    path = PureWindowsPath(member.filename)  # which knows both separators, and drives
    target = folder.joinpath(*path.parts)
    # `resolve` also follows any symlink that the folder already had.
    if path.anchor or ".." in path.parts or folder.resolve() not in target.resolve().parents:
        raise ForgeError(f"{refusal} is outside {folder}.")
    return target


def _write(source: IO[bytes], target: Path) -> None:
    with open_output(target) as copy:
        shutil.copyfileobj(source, copy)
