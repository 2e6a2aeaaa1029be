"""Writes a result as JSON, in the shape of a scan or of a pytest run, and reads a scan's back."""

import json
from pathlib import Path

from pydantic import BaseModel

from trivet.errors import ConfigError
from trivet.findings import Finding
from trivet.report.entries import after_title, title_of, verdict_counts
from trivet.report.model import Result, scan_result
from trivet.support.files import FileKind

VERSION = 1
JSON_REPORT = FileKind(
    "a JSON report from Trivet",
    rb'\{\s*"version":\s*\d+,\s*("pages":\s*\d+,|"kind":\s*"pytest-run")',
)
_COUNT_KEYS = {"pages", "reused", "links", "diagrams", "formulas", "charts"}
_SCAN_KEYS = _COUNT_KEYS | {"mermaid", "stand_ins", "external_links"}
_FINDING_KEYS = {"code", "severity", "pages", "source", "message", "hint", "subject", "similar"}
_TEST_KEYS = {"name", "verdict", "seconds", "suite", "file", "reason", "command"}
# A shard's report also holds what joining needs.
_SHARD_KEYS = _SCAN_KEYS | {"shard", "gallery"}
_SHARD_FINDING_KEYS = _FINDING_KEYS | {"cause", "excerpt", "repeat", "picture", "count"}


class _StoredPages(BaseModel, ser_json_bytes="base64", val_json_bytes="base64"):
    """How a shard's report holds its cases."""

    checked: list[str] = []
    screenshots: dict[str, bytes] = {}
    blocked: dict[str, list[str]] = {}


def as_json(result: Result) -> str:
    fields = _of_scan(result) if result.kind == "scan" else _of_run(result)
    return json.dumps({"version": VERSION, **fields}, indent=2) + "\n"


def _of_scan(result: Result) -> dict[str, object]:
    if not result.shard:
        findings = [_as_finding(one, _FINDING_KEYS) for one in result.findings]
        return {**result.model_dump(mode="json", include=_SCAN_KEYS), "findings": findings}
    pages = _StoredPages(
        checked=result.checked,
        screenshots={page.name: page.pictures[0].png for page in result.cases if page.pictures},
        blocked={page.name: page.blocked for page in result.cases if page.blocked},
    )
    return {
        **result.model_dump(mode="json", include=_SHARD_KEYS),
        **pages.model_dump(mode="json"),
        "findings": [_as_finding(one, _SHARD_FINDING_KEYS) for one in result.findings],
    }


def _as_finding(finding: Finding, keys: set[str]) -> dict[str, object]:
    empty = {key for key in ("subject", "picture", "similar") if not getattr(finding, key)}
    return finding.model_dump(mode="json", include=keys - empty)


def _of_run(result: Result) -> dict[str, object]:
    return {
        "kind": "pytest-run",
        "verdict": result.verdict.lower(),
        "counts": verdict_counts(result),
        "problems": list(map(_as_problem, result.findings)),
        "notices": result.notices,
        "tests": [
            {
                **test.model_dump(include=_TEST_KEYS),
                "problems": list(map(_as_problem, test.findings)),
            }
            for test in result.tests
        ],
    }


def _as_problem(finding: Finding) -> dict[str, object]:
    return {
        "severity": finding.severity,
        "code": finding.code,
        "title": title_of(finding.message),
        "message": after_title(finding.message),
        "hint": finding.hint,
        "pages": finding.pages,
    }


def read_scan(file: Path) -> Result:
    try:
        report = json.loads(file.read_bytes())
        if not isinstance(report, dict) or not {"version", "pages", "findings"} <= report.keys():
            raise ValueError
        if report["version"] != VERSION:
            raise ConfigError(f"{file} has version {report['version']}, but {VERSION} is required.")
        stored, pages = Result.model_validate(report), _StoredPages.model_validate(report)
    except OSError as error:
        raise ConfigError(f"Cannot read {file}: {error.strerror}.") from None
    except (ValueError, RecursionError):  # pydantic's ValidationError is a ValueError
        raise ConfigError(f"{file} is not a report from `trivet docs --json`.") from None
    result = scan_result(stored.findings, pages.checked, pages.screenshots, pages.blocked)
    return result.model_copy(update={key: getattr(stored, key) for key in _SHARD_KEYS})


def is_shard_of_site(file: Path) -> bool:
    try:
        return file.is_file() and read_scan(file).shard is not None
    except ConfigError:
        return False
