"""The little markup that a sentence may hold: `code`, **bold** and \\(LaTeX\\). All else is text."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

_LITERAL = r"(?<!`)`(?P<code>[^`]+)`(?!`)|\\\((?P<math>(?:(?!\\[()]).)+)\\\)"
LITERALS = re.compile(_LITERAL)
# A bold run may hold code and formulas, and a `**` inside one of those is no marker.
_MARKERS = re.compile(rf"{_LITERAL}|(?P<bold>(?<!\*)\*\*(?!\*))")
# A formula with one of these commands would link, load or style something, or define commands that do.
_ACTIVE_LATEX = re.compile(
    r"\\(?:href|url|include|input|html|css|class|style|require|unicode|[gex]?def|let(?![a-z])|(?:re)?new|Declare)"
)
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u202a-\u202e\u2066-\u2069\ud800-\uf8ff\ufffe\uffff]")
_ENDS_UNSPACED = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]$")


class Piece(NamedTuple):
    kind: Literal["text", "code", "math"]
    text: str
    bold: bool = False


def printable(text: str) -> str:
    """Without control characters, which XML forbids, direction overrides, which disguise, and a page's own icons."""
    return _UNPRINTABLE.sub("", text)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def parse_inline(text: str) -> list[Piece]:
    """The sentence's pieces, on one line. A marker with no partner stays text."""
    return [piece for run, bold in _bold_runs(one_line(text)) for piece in _pieces(run, bold) if piece.text]


def plain_text(text: str) -> str:
    return "".join(piece.text for piece in parse_inline(text))


def space_after(sentence: str) -> str:
    """Chinese and Japanese put no space between sentences. A report may quote another language, so the text decides."""
    return "" if _ENDS_UNSPACED.search(sentence.rstrip(" *”’")[-1:]) else " "


def _bold_runs(text: str) -> Iterator[tuple[str, bool]]:
    done, opening = 0, None
    for marker in _MARKERS.finditer(text):
        if not marker["bold"]:
            continue
        before, after = text[marker.start() - 1 : marker.start()], text[marker.end() : marker.end() + 1]
        if opening and before.strip():
            yield text[done : opening.start()], False
            yield text[opening.end() : marker.start()], True
            done, opening = marker.end(), None
        elif after.strip() and not (before.isascii() and before.isalnum()):  # 2**10 is a power
            opening = marker
    yield text[done:], False


def _pieces(run: str, bold: bool) -> Iterator[Piece]:
    done = 0
    for found in LITERALS.finditer(run):
        yield Piece("text", run[done : found.start()], bold)
        is_formula = found["math"] and not _ACTIVE_LATEX.search(found["math"])
        yield Piece("math" if is_formula else "code", (found["math"] or found["code"]).strip(), bold)
        done = found.end()
    yield Piece("text", run[done:], bold)
