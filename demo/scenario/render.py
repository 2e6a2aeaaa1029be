"""Builds Fleet's container image, and writes the file that deploys it."""

import secrets
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

from scenario.containers import compose_file, manifests
from scenario.projections import new_domain

TAG = "trivet-fleet:test"
_DEMO = Path(__file__).parents[1]


def render(surface: str, file: Path, image: str | None, mermaid: Path) -> None:
    project = compose_file if surface == "compose" else manifests
    try:
        if not image:
            image_id = build_image(mermaid)
            image = image_id if surface == "compose" else TAG  # kind loads an image by its tag
        file.write_text(project(image, new_domain(), secrets.token_hex()), encoding="utf-8")
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        print(f"Cannot render {file}: {error}", file=sys.stderr)
        sys.exit(2)


def build_image(mermaid: Path) -> str:
    """Build `TAG`, and return its id, which no other build can take over."""
    with TemporaryDirectory() as context:
        gather(Path(context), mermaid)
        subprocess.run(["docker", "build", "--tag", TAG, context], check=True)
    inspect = ["docker", "image", "inspect", "--format", "{{.Id}}", TAG]
    return subprocess.check_output(inspect, text=True).strip()


def gather(context: Path, mermaid: Path) -> None:
    needs = tomllib.loads((_DEMO / "pyproject.toml").read_text())["project"]["dependencies"]
    (context / "requirements.txt").write_text("\n".join(needs))
    shutil.copy(_DEMO.parent / "requirements-dev.txt", context / "constraints.txt")
    shutil.copy(_DEMO / "Dockerfile", context)
    shutil.copy(mermaid, context / "mermaid.js")
    shutil.copytree(_DEMO / "fleet", context / "fleet", ignore=shutil.ignore_patterns("__py*"))
