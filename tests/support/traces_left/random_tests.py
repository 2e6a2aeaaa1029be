"""Runs the plan, and writes down what each test saw."""

import json
import os
from pathlib import Path

import psutil
import pytest
from actions import ACTIONS, BEFORE_LOADING, HEARD, plan

PLAN = plan(os.environ["SEED"], has_a_server="start =" in Path("pyproject.toml").read_text())
BLANK = (
    "[location.href, origin, name, history.length, new Date().getFullYear(), window.fromContext]"
)


def renderers():
    children = psutil.Process().children(recursive=True)
    return [one.pid for one in children if "--type=renderer" in command_of(one)]


def command_of(process):
    try:
        return " ".join(process.cmdline())
    except psutil.Error:
        return ""


@pytest.mark.parametrize("actions", PLAN, ids=lambda names: ", ".join(names))
def test_random(browser, context, page, actions):
    seen = {
        "blank": page.evaluate(BLANK),
        "open": [len(browser.contexts), len(context.pages), page.context is context],
        "cookies": context.cookies(),
    }
    for name in BEFORE_LOADING.keys() & actions:
        ACTIONS[name](page)
    page.goto("/")
    seen["on arrival"] = page.evaluate("observe()")
    was_cached = page.evaluate("wasCached('app.js')")
    seen["results"] = [ACTIONS[name](page) for name in actions if name not in BEFORE_LOADING]
    seen["results"] = [one if isinstance(one, str | tuple) else None for one in seen["results"]]
    seen["heard after closing"] = any(HEARD)
    record = {"actions": actions, "seen": seen, "cached": was_cached, "process": max(renderers())}
    with Path("seen.jsonl").open("a") as file:
        print(json.dumps(record), file=file)
