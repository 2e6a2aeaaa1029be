"""`trivet docs --cache` and `--watch`, as commands."""

import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from support.docs import config, document, scan
from support.waiting import wait_until

from trivet.run.operating_system import is_running

SITE = {"site/index.html": document("Home"), "site/a.html": document("Fine")}


class Watcher:
    def __init__(self, process, log):
        self.process, self.log = process, log

    def after_check(self, number):
        """Wait until it is watching again, and return what that check printed."""
        wait_until(lambda: self.log.read_text().count("Watching") >= number, f"check {number}", 90)
        return self.log.read_text().split("Watching")[number - 1]

    def driver_and_browser(self):
        below = psutil.Process(self.process.pid).children()
        return {(one.pid, browser.pid) for one in below for browser in one.children()}


@contextmanager
def watching(project, *args):
    log = project.root.parent / "watch.log"
    command = [Path(sys.executable).with_name("trivet"), "docs", "--watch", "--jobs=1", *args]
    with log.open("w") as output:
        process = subprocess.Popen(
            command,
            cwd=project.root,
            env=project.env,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    try:
        yield Watcher(process, log)
        process.send_signal(signal.SIGINT)
        process.wait(60)
    finally:
        process.kill()
        process.wait()


def test_a_scan_whose_whole_group_is_killed_leaves_no_folder(user_project):
    project = user_project.write(SITE)
    with watching(project, "site") as watcher:
        watcher.after_check(1)
        [(_, pid)] = watcher.driver_and_browser()
        browser = psutil.Process(pid)
        os.killpg(watcher.process.pid, signal.SIGKILL)

    wait_until(lambda: not is_running(browser), "the browser to end")
    wait_until(lambda: not list(project.temp.glob("*.record")), "the clean-up")
    assert list(project.temp.iterdir()) == []


def test_watch_checks_each_save_in_one_browser_and_leaves_a_cache(user_project):
    project = user_project.write({**SITE, "kept/other.json": "not Trivet's"})
    with watching(project, "site", "--cache", "kept", "--json", "site/report.json") as watcher:
        assert "has no file that Trivet wrote" in watcher.after_check(1)
        browser = watcher.driver_and_browser()
        project.write({"site/a.html": document("<img src=absent.png>")})
        second = watcher.after_check(2)
        assert "Checked 2 pages (1 from the cache)" in second
        assert "404 for /absent.png" in second
        assert watcher.driver_and_browser() == browser != set()

    assert watcher.process.returncode == 1
    assert "Traceback" not in watcher.log.read_text()
    assert json.loads((project.root / "site/report.json").read_text())["reused"] == 1
    assert not list(project.temp.iterdir())


@pytest.mark.parametrize(
    ("flags", "reason"),
    [(["--watch", "--update"], "would approve every save"), (["--watch", "--no-cache"], "cannot")],
)
def test_flags_that_contradict_each_other_are_refused(user_project, flags, reason):
    done = user_project.trivet("docs", *flags)
    assert done.returncode == 2
    assert reason in done.stderr


@pytest.mark.slow
def test_watch_outlives_broken_builds_and_settings_and_ignores_what_a_build_writes(user_project):
    hook = "import time\ndef on_post_build(config): open('build.log', 'w').write(str(time.time()))"
    suite = "[tool.trivet.suites.docs]\nkind = 'docs'\ntests = 'docs'\n"
    good = config("hooks: [hook.py]")
    files = {"mkdocs.yml": good, "hook.py": hook, "docs/index.md": "# Home", "docs/a.md": "# A"}
    project = user_project.write({**files, "pyproject.toml": suite})
    with watching(project) as watcher:
        assert "2 from the cache" in watcher.after_check(3)
        wait_until(lambda: "changes during every check" in watcher.log.read_text(), "the notice")
        project.write({"mkdocs.yml": "site_name: ["})
        assert "build-failed" in watcher.after_check(4)
        project.write({"pyproject.toml": suite + "chekcs = []"})
        assert "unknown key 'chekcs'" in watcher.after_check(5)
        project.write({"mkdocs.yml": good, "pyproject.toml": suite + "only = ['/a/']"})
        assert "Checked 1 page (1 from the cache)" in watcher.after_check(6)
        project.write({"pyproject.toml": suite + "chekcs = []"})
        watcher.after_check(7)

    assert watcher.process.returncode == 2


@pytest.mark.slow
def test_watch_outlives_its_browser_and_the_folder_that_it_watches(user_project):
    project = user_project.write({**SITE, "next/index.html": document("Rebuilt")})
    with watching(project, "site") as watcher:
        watcher.after_check(1)
        [(_, browser)] = watcher.driver_and_browser()
        psutil.Process(browser).kill()
        shutil.rmtree(project.root / "site")
        (project.root / "next").rename(project.root / "site")
        wait_until(lambda: "Checked 1 page:" in watcher.log.read_text(), "the new folder's check")
        project.write({"site/index.html": document("<img src=absent.png>")})
        wait_until(lambda: "404 for /absent.png" in watcher.log.read_text(), "the next check")


@pytest.mark.slow
def test_two_shards_fill_one_cache_at_once(user_project):
    project = user_project.write(SITE)

    def shard(part):
        return project.trivet("docs", "site", "--cache", "kept", "--shard", part).returncode

    with ThreadPoolExecutor() as threads:
        assert list(threads.map(shard, ["1/2", "2/2"])) == [0, 0]
    assert scan(project, "site", "--cache", "kept").report["reused"] == 2
    assert scan(project, "site").report["reused"] == 0
