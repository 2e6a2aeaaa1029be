"""Writes and reads the JSON report, and merges the reports of a site's shards."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from trivet.docs.result import Counts, ScanResult, Shard, StandIn, grouped, grouped_links
from trivet.errors import ConfigError
from trivet.findings import Finding

VERSION = 1


def as_json(result: ScanResult) -> str:
    # A shard's report also holds what merging needs.
    keys = set(Finding.model_fields)
    if not result.shard:
        keys -= {"cause", "excerpt", "repeat", "picture", "count"}
    parts = {"pages", "reused", "diagrams", "mermaid", "stand_ins", "external_links"}
    parts |= {"shard", "checked", "gallery", "screenshots", "blocked"} if result.shard else set()
    report = {
        "version": VERSION,
        **result.model_dump(mode="json", include=parts),
        "findings": [_as_dict(finding, keys) for finding in result.findings],
    }
    return json.dumps(report, indent=2) + "\n"


def _as_dict(finding: Finding, keys: set[str]) -> dict[str, object]:
    empty = {key for key in ("subject", "picture", "similar") if not getattr(finding, key)}
    return finding.model_dump(mode="json", include=keys - empty)


def read_report(file: Path) -> ScanResult:
    try:
        report = json.loads(file.read_bytes())
        if not isinstance(report, dict) or not {"version", "pages", "findings"} <= report.keys():
            raise ValueError
        if report["version"] != VERSION:
            raise ConfigError(f"{file} has version {report['version']}, but {VERSION} is required.")
        return ScanResult.model_validate(report)
    except OSError as error:
        raise ConfigError(f"Cannot read {file}: {error.strerror}.") from None
    except (ValueError, RecursionError):  # pydantic's ValidationError is a ValueError
        raise ConfigError(f"{file} is not a report from `trivet docs --json`.") from None


def is_shard_of_site(file: Path) -> bool:
    try:
        return file.is_file() and read_report(file).shard is not None
    except ConfigError:
        return False


def merge_reports(files: Sequence[Path]) -> ScanResult:
    """Merge the shards' reports into the result that one scan of the whole site would give."""
    parts = [read_report(file) for file in files]
    if len(parts) == 1 and not parts[0].shard:
        return parts[0]
    require_each_shard_once(files, [part.shard for part in parts], "pages")
    gallery = (diagram for part in parts for diagram in part.gallery)
    return ScanResult(
        pages=sum(part.pages for part in parts),
        reused=sum(part.reused for part in parts),
        diagrams=Counts(
            found=sum(part.diagrams.found for part in parts),
            rendered=sum(part.diagrams.rendered for part in parts),
        ),
        findings=grouped(finding for part in parts for finding in part.findings),
        mermaid=_distinct(used for part in parts for used in part.mermaid),
        stand_ins=_distinct(used for part in parts for used in part.stand_ins),
        external_links=grouped_links(link for part in parts for link in part.external_links),
        checked=tuple(sorted(page for part in parts for page in part.checked)),
        gallery=tuple(sorted(gallery, key=lambda diagram: diagram.page)),
        screenshots={page: png for part in parts for page, png in part.screenshots.items()},
        blocked={page: urls for part in parts for page, urls in part.blocked.items()},
    )


def _distinct(stand_ins: Iterable[StandIn]) -> tuple[StandIn, ...]:
    return tuple(sorted(set(stand_ins), key=lambda used: (used.requested, used.version)))


def require_each_shard_once(
    files: Sequence[Path], shards: Sequence[Shard | None], contents: str
) -> None:
    files_by_index: dict[int, Path] = {}
    first = shards[0]
    for file, shard in zip(files, shards, strict=True):
        if not first or not shard:
            raise ConfigError(f"{file} is the report of a whole site, not of a --shard.")
        if shard.count != first.count:
            other = f"{files[0]} is one of {first.count}"
            raise ConfigError(f"{file} is one of {shard.count} shards, but {other}.")
        if shard.site and first.site and shard.site != first.site:
            raise ConfigError(f"{file} and {files[0]} are shards of different sets of pages.")
        if earlier := files_by_index.get(shard.index):
            raise ConfigError(f"{earlier} and {file} are both shard {shard.index}/{shard.count}.")
        files_by_index[shard.index] = file
    if first and len(files_by_index) < first.count:
        last = min(first.count, len(files_by_index) + 20)
        absent = [f"{k}/{first.count}" for k in range(1, last + 1) if k not in files_by_index]
        raise ConfigError(
            f"A shard is missing, so its {contents} are unchecked: {', '.join(absent)}."
        )
