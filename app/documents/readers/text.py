"""Plain text."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from app.documents.content import Content, code, heading, joined, one_line
from app.documents.readers.decoding import as_text

_RULE = re.compile(r"={3,}|-{3,}|~{3,}|\*{3,}|\^{3,}|#{3,}")
_FENCE = re.compile(r"^```.*\n?", re.MULTILINE)
_COLUMN_GAP = re.compile(r"[^\s.:)*•-](?: {3}|\t)\s*+\S")
_RECORD = re.compile(r"\W?\d{2,4}[-/.:]\d\d[-/.:]\d\d|[A-Z][a-z]{2} +\d\d? \d\d:|[A-Z][\w -]{0,25}: ")
_BULLET = re.compile(r"^[*+•◦▪‣●] ")
_LONGEST_TITLE = 100

_OWN_LINE = re.compile(r"#{1,6} |\||[-*+•◦▪‣●–] |\(?\d{1,3}[.)] |\(?[a-z]\) ")
_SENTENCE_END = re.compile(r"[.!?:。！？：][\"'”’)）]*$")
_NARROWEST_COLUMN = 30
_WIDEST_COLUMN = 160


def read(data: bytes) -> Content:
    source = as_text(data)
    return replace(source, text=plain_form(source.text))


def plain_form(text: str) -> str:
    pieces = _FENCE.split(text.strip("\n"))
    return joined(block for place, piece in enumerate(pieces) for block in (code if place % 2 else _blocks)(piece))


def _blocks(text: str) -> list[str]:
    """Prose is joined into paragraphs. Columns laid out with spaces, and lists of records, keep their lines."""
    blocks: list[str] = []
    prose: list[str] = []
    for lines in (list(lines) for is_filled, lines in groupby(text.splitlines(), _is_filled) if is_filled):
        if _is_laid_out(lines):
            kept = code("\n".join(lines).expandtabs())
        elif len(lines) > 1 and _RECORD.match(lines[0]) and sum(bool(_RECORD.match(x)) for x in lines) > len(lines) / 2:
            kept = [*map(one_line, lines), ""]
        else:
            prose += [*(_BULLET.sub("- ", one_line(line)) for line in lines), ""]
            continue
        blocks += [*_paragraphs(prose, is_first=not blocks), *kept]
        prose = []
    return [*blocks, *_paragraphs(prose[:-1], is_first=not blocks)]


def _is_filled(line: str) -> bool:
    return bool(line.strip())


def _is_laid_out(lines: list[str]) -> bool:
    if all(line.startswith(("    ", "\t")) for line in lines) and any(line.lstrip().startswith("#") for line in lines):
        return True
    in_columns = sum(bool(_COLUMN_GAP.search(line)) for line in lines if not line.startswith("|"))
    return in_columns > max(len(lines) / 2, 1)


def _paragraphs(lines: list[str], *, is_first: bool) -> list[str]:
    lines = _mark_underlined(lines)
    if is_first and _opens_with_title(lines):
        lines[0] = heading(1, lines[0])
    return _rejoin(lines)


def _mark_underlined(lines: list[str]) -> list[str]:
    marked: list[str] = []
    for line in lines:
        is_rule = _RULE.fullmatch(line)
        if is_rule and marked and 0 < len(marked[-1]) <= min(2 * len(line), _LONGEST_TITLE):
            marked[-1] = heading(1 if line[0] == "=" else 2, marked[-1])
        marked.append("" if is_rule else line)
    return marked


def _opens_with_title(lines: list[str]) -> bool:
    """A short first line that stands alone and is no sentence."""
    if len(lines) < 3 or lines[1] or not 0 < len(lines[0]) <= _LONGEST_TITLE:
        return False
    return lines[0][0].isalnum() and lines[0][-1] not in ".,:;!?。，：；！？"


def _rejoin(lines: Sequence[str]) -> list[str]:
    """A line for each paragraph. `lines` are stripped, and an empty one ends a paragraph."""
    widths = sorted(_width(line) for line in lines if line)
    column = max(widths[len(widths) * 9 // 10], _NARROWEST_COLUMN) if widths else 0
    paragraphs: list[list[str]] = []
    for above, line in zip(["", *lines], lines, strict=False):
        if above and line and _runs_on(above, line, column):
            paragraphs[-1] += [_glue(above, line), line]
        elif line:
            paragraphs.append([line])
    return ["".join(pieces) for pieces in paragraphs]


def _runs_on(above: str, line: str, column: int) -> bool:
    if above.startswith(("#", "|")) or _OWN_LINE.match(line):
        return False
    width = _width(above)
    if _SENTENCE_END.search(above[-4:]):
        return 0.9 * column <= width <= _WIDEST_COLUMN
    if line[0].islower():
        return width >= min(0.5 * column, _NARROWEST_COLUMN)
    return 0.75 * min(column, 100) <= width <= _WIDEST_COLUMN


def _glue(above: str, line: str) -> str:
    after_hyphen = above[-1] == "-" and above[-2:-1].isalnum()
    return "" if after_hyphen or (_is_unspaced(above[-1]) and _is_unspaced(line[0])) else " "


def _width(line: str) -> int:
    return len(line) * 2 if _is_unspaced(line[len(line) // 2]) else len(line)


def _is_unspaced(character: str) -> bool:
    """Chinese and Japanese are twice as wide and put no space between words. Korean does."""
    return unicodedata.east_asian_width(character) in "WF" and not "가" <= character <= "힣"
