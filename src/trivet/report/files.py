"""Writing a report where the user asked for it."""

from pathlib import Path

from trivet.errors import SetupError


def write_report(file: Path, text: str) -> None:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8", errors="backslashreplace")
    except OSError as error:
        raise SetupError(f"Cannot write {file}: {error.strerror}.") from None
