"""Stores a page's links or anchors so that pages share the memory for what they have in common.

A site's navigation may list every page on every page. The lines are sorted and cut into blocks
at points that depend only on the lines themselves, so most blocks are equal on all pages.
"""

import sys
from zlib import crc32

Blocks = tuple[str, ...]
_LINES_PER_BLOCK = 64  # on average


def to_blocks(text: str) -> Blocks:
    lines = sorted(set(text.split("\n")) - {""})
    cuts = [i for i, line in enumerate(lines) if i and crc32(line.encode()) % _LINES_PER_BLOCK == 0]
    spans = zip([0, *cuts], [*cuts, len(lines)], strict=True)
    return tuple(sys.intern("\n".join(lines[start:end])) for start, end in spans if start < end)


def lines_of(*blocks: str) -> list[str]:
    return [line for block in blocks for line in block.split("\n")]
