"""What each line of a source's text is. Where no mark says so, as in plain text, its form does."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

LABEL_CHARS = 100
TERM_LEVEL = 7  # below every heading

_LINE = re.compile(r" {0,3}(`{3,9}+)[^`\n]*+\n(?:(?! {0,3}\1)[^\n]*+\n)*+ {0,3}\1`* *$|[^\n]+", re.MULTILINE)
_HEADING = re.compile(r"#{1,6}(?= +\S)")
_ITEM = re.compile(r"(?:[-*•◦▪●·–]|\d{1,3}[.)]|\(\w{1,4}\)|[a-z]\))\s|[•◦▪●]|\d{1,3}、")
_NUMBERED = re.compile(r"(?:[A-Z]|\d{1,3})(?:\.\d{1,3})+\.?(?=\s+[^\W\d])|第\S{1,5}[章节節条條]")
_FIGURES = re.compile(r"(?:\d[)%]{0,2}|—)[ \t]+[$€£(−-]{0,2} ?\(?(?:\d[\d.,]*[ )%]{0,3}|—)$")
_STOPS = ".!?:;,。！？：；，、…।؟"
_CLOSERS = "\"'”’)]」』）"


class Kind(Enum):
    HEADING = auto()
    LABEL = auto()  # a few words that are no sentence: a term, a caption, or a heading without its mark
    PROSE = auto()
    ITEM = auto()
    ROW = auto()
    CODE = auto()


class Line(NamedTuple):
    """A line, or a whole fenced block of code."""

    start: int
    end: int
    kind: Kind
    level: int = TERM_LEVEL


def lines_of(text: str) -> Iterator[Line]:
    is_marked = text.count("\n#") > 1
    for found in _LINE.finditer(text):
        line = found[0].strip()
        if not line:
            continue
        start = found.start() + found[0].index(line[0])
        kind, level = (Kind.CODE, 0) if found[1] else _kind(line, start - found.start(), is_marked)
        yield Line(start, start + len(line), kind, level)


def _kind(line: str, indent: int, is_marked: bool) -> tuple[Kind, int]:
    if line[0] == "|":
        return Kind.ROW, 0
    if not indent and (marks := _HEADING.match(line)):
        return Kind.HEADING, marks.end()
    if _ITEM.match(line):
        return Kind.ITEM, 0
    if indent >= 4 or line[0] == "#":
        return Kind.CODE, 0
    if _FIGURES.search(line[-40:]):
        return Kind.ROW, 0
    if len(line) > LABEL_CHARS or (line.rstrip(_CLOSERS) or ".")[-1] in _STOPS:
        return Kind.PROSE, 0
    if not is_marked and (number := _NUMBERED.match(line)):
        return Kind.HEADING, min(number[0].rstrip(".").count(".") + 1, TERM_LEVEL - 1)
    return Kind.LABEL, TERM_LEVEL
