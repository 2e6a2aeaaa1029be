"""`python -m server PORT [SETTINGS]`: a throwaway Gitea on loopback, seeded, until it is ended."""

import os
import pwd
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

from server.account import PASSWORD, USER
from server.runner import Runner


def main(port: str, more_settings: str = "") -> int:
    installed = shutil.which("gitea")
    if installed is None:
        sys.exit("gitea is not on PATH. `make test-gitea` installs it.")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with tempfile.TemporaryDirectory(prefix=f"gitea-{port}-") as folder:
        home = Path(folder)
        settings = Path(__file__).with_name("app.ini").read_text()
        (home / "app.ini").write_text(settings.format(home=home, port=port) + more_settings)
        # A copy, since the unprivileged user may not be able to reach the installed one.
        gitea = [shutil.copy(installed, home), "--config", str(home / "app.ini")]
        how = {"cwd": home, "env": {"HOME": folder, "PATH": os.environ["PATH"]}, **owner_of(home)}

        subprocess.run([*gitea, "migrate"], check=True, **how)
        account = ["--username", USER, "--password", PASSWORD, "--email", f"{USER}@example.com"]
        create = ["admin", "user", "create", "--must-change-password=false", *account]
        subprocess.run([*gitea, *create], check=True, **how)
        with subprocess.Popen([*gitea, "web"], **how) as server:
            try:
                with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as api:
                    run_jobs(Runner(api, seed(str(api.base_url), server)), server)
                return server.wait()
            finally:
                server.kill()


def owner_of(home: Path) -> dict:
    """Gitea refuses to run as root, so root hands the folder and the process to `nobody`."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    for path in [home, *home.iterdir()]:
        os.chown(path, nobody.pw_uid, nobody.pw_gid)
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def seed(url: str, server: subprocess.Popen) -> str:
    """Returns the token with which a runner registers."""
    with httpx.Client(base_url=url, auth=(USER, PASSWORD), trust_env=False, timeout=30) as api:
        while not is_healthy(api):
            if server.poll() is not None:
                sys.exit("Gitea ended before it was healthy.")
            time.sleep(0.1)
        api.post("/api/v1/orgs", json={"username": "journeys"}).raise_for_status()
        label = {"name": "needs triage", "color": "#d93f0b"}
        api.post("/api/v1/orgs/journeys/labels", json=label).raise_for_status()
        return api.post("/api/v1/orgs/journeys/actions/runners/registration-token").json()["token"]


def run_jobs(runner: Runner, server: subprocess.Popen) -> None:
    while server.poll() is None:
        try:
            if not runner.run_next_job():
                time.sleep(0.2)
        except httpx.HTTPError as error:  # a job's repository can be deleted at any moment
            print(error, file=sys.stderr)


def is_healthy(api: httpx.Client) -> bool:
    try:
        return api.get("/api/healthz").is_success
    except httpx.TransportError:
        return False


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
