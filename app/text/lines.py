"""What each line of a source's text is. Where no mark says so, as in plain text, its form does."""

import re
from enum import Enum, auto
from typing import NamedTuple

LABEL_CHARS = 100
HEADING_CHARS = 300
TERM_LEVEL = 7  # below every heading

_LINE = re.compile(r" {0,3}(`{3,9}+)[^`\n]*+\n(?:(?! {0,3}\1)[^\n]*+\n)*+ {0,3}\1`* *$|[^\n]+", re.MULTILINE)
_HEADING = re.compile(r"#{1,6}(?= +\S)")
_FLAT_CODE = re.compile(r"#+ .+ # |# (?=.{40}).*(?:[a-z]\([^s]| = |;$)")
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
    ENTRY = auto()  # of a list of contents
    ROW = auto()
    CODE = auto()


class TextLine(NamedTuple):
    """A line, or a whole fenced block of code."""

    start: int
    end: int
    kind: Kind
    level: int = TERM_LEVEL


def lines_of(text: str) -> list[TextLine]:
    is_marked = sum(bool(_heading_level(line)) for line in re.findall("\n(#.*)", text)) > 1
    lines = []
    for found in _LINE.finditer(text):
        if line := found[0].strip():
            indent = found[0].index(line[0])
            kind, level = (Kind.CODE, 0) if found[1] else _kind(line, indent, is_marked)
            lines.append(TextLine(found.start() + indent, found.start() + indent + len(line), kind, level))
    return lines if is_marked else _with_entries(text, lines)


def _with_entries(text: str, lines: list[TextLine]) -> list[TextLine]:
    """A numbered line heads no section if it comes again, or if nothing but other such lines stands under it."""
    later: set[str] = set()
    for index in range(len(lines) - 1, 0, -1):
        line = lines[index]
        if line.kind is Kind.HEADING and (title := text[line.start : line.end])[0] != "#":
            below = lines[index + 1] if index + 1 < len(lines) else None
            is_empty = (
                not below or below.kind is Kind.ENTRY or (below.kind is Kind.HEADING and below.level <= line.level)
            )
            if title in later or is_empty:
                lines[index] = line._replace(kind=Kind.ENTRY)
            later.add(title)
    return lines


def _heading_level(line: str) -> int:
    """0 for no heading. A service may flatten a block of code that opens with a comment into one line."""
    marks = _HEADING.match(line)
    return marks.end() if marks and len(line) <= HEADING_CHARS and not _FLAT_CODE.match(line) else 0


def _kind(line: str, indent: int, is_marked: bool) -> tuple[Kind, int]:
    if line[0] == "|":
        return Kind.ROW, 0
    if not indent and (level := _heading_level(line)):
        return Kind.HEADING, level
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
