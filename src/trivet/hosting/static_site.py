"""A folder of static files, and the mapping of URL paths onto it."""

from pathlib import Path
from urllib.parse import unquote

from pydantic import BaseModel

# Always answered, since a folder need not have an index page to wait for.
ALIVE_PATH = "/.well-known/trivet-alive"


class StaticSite(BaseModel, frozen=True):
    root: Path
    prefix: str = "/"
    """The decoded path under which the site lives, with both its slashes."""
    fallback: str | None = None
    overlay: Path | None = None
    """A folder whose files are served in place of the root's."""
    headers: dict[str, str] = {}
    """Added to every answer."""

    def locate(self, url_path: str) -> Path | None:
        """The file for a percent-encoded path, or a folder if the path lacks its last slash."""
        path = unquote(url_path)
        if not f"{path}/".startswith(self.prefix):
            return None
        relative = path[len(self.prefix) :]
        if path.endswith("/"):
            return self.file(f"{relative}index.html")
        if found := self.file(relative):
            return found
        # As on the usual hosts, /about is about/index.html or about.html.
        if index := self.file(f"{relative}/index.html"):
            return index.parent
        return self.file(f"{relative}.html")

    def file(self, relative: str) -> Path | None:
        """Nothing outside the folder is found, whether by `..` or by a link."""
        for folder in filter(None, (self.overlay, self.root)):
            try:
                found = (folder / relative.lstrip("/")).resolve()
                if found.is_relative_to(folder.resolve()) and found.is_file():
                    return found
            except (OSError, ValueError, RuntimeError):  # too long, a NUL, a loop of links
                return None
        return None
