"""A folder of static files, and the file that each URL path names."""

from pathlib import Path
from urllib.parse import unquote

from pydantic import BaseModel


class StaticSite(BaseModel, frozen=True):
    root: Path
    prefix: str = "/"
    """The decoded URL path of the site, with a slash at each end."""
    fallback: str | None = None
    overlay: Path | None = None
    """A folder whose files are served in place of the root's."""
    headers: dict[str, str] = {}
    """Headers to add to every response."""
    is_private: bool = False
    """Whether to refuse a request that names any host but a loopback one."""

    def locate(self, url_path: str) -> Path | None:
        """Return the file for a percent-encoded path, or a folder if it needs a trailing slash."""
        path = unquote(url_path)
        if not f"{path}/".startswith(self.prefix):
            return None
        relative = path[len(self.prefix) :]
        if path.endswith("/"):
            return self.file(f"{relative}index.html")
        found = self.file(relative)
        if found:
            return found
        # As on the usual hosts, /about is about/index.html or about.html.
        index = self.file(f"{relative}/index.html")
        if index:
            return index.parent
        return self.file(f"{relative}.html")

    def file(self, relative: str) -> Path | None:
        """Return a file of the site. Neither `..` nor a symbolic link can leave its folder."""
        for folder in filter(None, (self.overlay, self.root)):
            try:
                found = (folder / relative.lstrip("/")).resolve()
                if found.is_relative_to(folder.resolve()) and found.is_file():
                    return found
            except (OSError, ValueError, RuntimeError):  # too long, a NUL, a loop of links
                return None
        return None
