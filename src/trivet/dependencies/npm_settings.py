"""Reads the user's npm settings: the registry, its credentials, certificates and proxy."""

import base64
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

_PREFIX = "npm_config_"


def project_npmrc(project: Path) -> Path | None:
    files = (folder / ".npmrc" for folder in (project.absolute(), *project.absolute().parents))
    return next((file for file in files if file.is_file() and file.parent != Path.home()), None)


@dataclass(frozen=True, repr=False)
class NpmSettings:
    values: dict[str, str]

    @classmethod
    def of(cls, project: Path) -> Self:
        """As in npm, the environment overrides the project's file, which overrides the user's."""
        from_environment = {
            _key(name[len(_PREFIX) :]): value
            for name, value in os.environ.items()
            if name.lower().startswith(_PREFIX) and value
        }
        user = Path(from_environment.get("userconfig") or Path.home() / ".npmrc")
        return cls(_read(user) | _read(project_npmrc(project)) | from_environment)

    def registry_for(self, package: str) -> str | None:
        scope = package.partition("/")[0]
        url = self.values.get(f"{scope}:registry") or self.values.get("registry")
        return url.rstrip("/") + "/" if url else None

    def authorization_for(self, url: str) -> dict[str, str]:
        """Return the header for the longest `//host/path/` that has credentials and holds `url`."""
        place = "//" + url.partition("://")[2]
        while "/" in place[2:]:
            place = place.rpartition("/")[0]
            for prefix in (f"{place}/:", f"{place}:"):
                own = {k.removeprefix(prefix): v for k, v in self.values.items() if prefix in k}
                if token := own.get("_authToken"):
                    return {"Authorization": f"Bearer {token}"}
                if own.get("username") and own.get("_password"):
                    pair = f"{own['username']}:".encode() + base64.b64decode(own["_password"])
                    own["_auth"] = base64.b64encode(pair).decode()
                if encoded := own.get("_auth"):
                    return {"Authorization": f"Basic {encoded}"}
        return {}


def _key(name: str) -> str:
    return name if name.startswith("//") else name.lower().replace("_", "-")


def _read(file: Path | None) -> dict[str, str]:
    if not file or not file.is_file():
        return {}
    text = file.read_text(encoding="utf-8-sig", errors="replace")
    text = re.sub(r"\$\{(\w+)\??\}", lambda match: os.environ.get(match[1], ""), text)
    pairs = re.findall(r"(?m)^[ \t]*([^#;=\s]+)[ \t]*=[ \t]*(.*?)(?:[ \t]+[#;].*)?[ \t]*$", text)
    values = {key: value.strip("\"'") for key, value in pairs}
    if values.get("cafile"):
        values["cafile"] = str(file.parent / Path(values["cafile"]).expanduser())
    return values
