"""Near-copies: mirrors, syndicated articles, and one manual in two versions."""

import heapq
import zlib
from functools import cached_property

_SAMPLE_SIZE = 128
_COPIED_SHARE = 0.8
_LEAST_SIZE_RATIO = 0.5
_PROSE_LINE_CHARS = 80
_LEAST_PROSE_CHARS = 1_000
# A shingle starts after a space or, in Chinese and Japanese, after a comma or a full stop.
_BREAKS = "，。、；"


class Sketch:
    """The lowest hashes of a text's shingles, which are a sample that any copy would also draw."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def hashes(self) -> frozenset[int]:
        prose = _prose(self.text)
        for mark in _BREAKS:
            prose = prose.replace(mark, " ")
        words = prose.lower().encode(errors="replace").split()
        shingles = zip(words, words[1:], words[2:], words[3:], strict=False) if len(words) > 4 else [tuple(words)]
        hashes = set(map(zlib.crc32, map(b" ".join, shingles))) if words else set()
        return frozenset(heapq.nsmallest(_SAMPLE_SIZE, hashes))


def are_copies(a: Sketch, b: Sketch) -> bool:
    """Whether most of the shorter text is in the longer. A page that only quotes another is no copy of it."""
    shorter, longer = sorted((a, b), key=lambda each: len(each.text))
    if len(shorter.text) < _LEAST_SIZE_RATIO * len(longer.text) or a.hashes.isdisjoint(b.hashes):
        return False
    # A full sketch says nothing about hashes above its highest.
    ceiling = max(longer.hashes) if len(longer.hashes) == _SAMPLE_SIZE else 2**32
    sample = [value for value in shorter.hashes if value <= ceiling]
    return len(longer.hashes.intersection(sample)) >= _COPIED_SHARE * len(sample)


def _prose(text: str) -> str:
    """Without the short lines of the menus that all of a site's pages share, unless little else is left."""
    prose = "\n".join(line for line in text.splitlines() if len(line) >= _PROSE_LINE_CHARS)
    return prose if len(prose) >= _LEAST_PROSE_CHARS else text
