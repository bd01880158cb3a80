"""What a file says, and the one plain form that every reader gives it in. `docs/documents.md` describes the form.

Readers build it from blocks: a line, an empty line, or a whole piece of code.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import accumulate, chain, pairwise
from textwrap import dedent

from app.domain.notice import Notice

MAX_TEXT_CHARS = 200_000_000

_MOST_NAMES = 20
_STRUCTURE = re.compile(r"#{1,6} |\||```")
_ONE_TERM = re.compile(r"[\w.,]*|\([^()]*\)")
_RAISED = dict(
    zip(
        "0123456789+-−–=()abcdefghijklmnoprstuvwxyzABDEGHIJKLMNOPRTUVW",
        "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᴬᴮᴰᴱᴳᴴᴵᴶᴷᴸᴹᴺᴼᴾᴿᵀᵁⱽᵂ",
        strict=True,
    )
)
_LOWERED = dict(zip("0123456789+-−–=()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎", strict=True))
_ORDINAL_ENDING = re.compile(r"st|nd|rd|th|ème|ère")
_NOTE_MARKS = re.compile(r"\d+(?:, ?\d+)+")


@dataclass(frozen=True)
class Content:
    title: str  # only one that the document declares
    text: str
    published_at: date | None = None
    page_starts: list[int] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)
    """What was left out or may be misread, such as "page 2 is scanned". `read_file` puts the file's name in front."""


def one_line(text: str) -> str:
    return " ".join(text.split())


def superscript(text: str) -> str:
    """Raised text, so that it cannot run into the figure before it: 10⁶, 1st, or 2^(1/3) where Unicode has no form."""
    core = one_line(text)
    if not any(map(str.isalnum, core)) or _ORDINAL_ENDING.fullmatch(core) or core[0] == "[":
        return text
    if _NOTE_MARKS.fullmatch(core) or all(each in _RAISED or each == " " for each in core):
        return "".join(_RAISED.get(each, each) for each in text)
    return text.replace(text.strip(), f"^({core})")


def subscript(text: str) -> str:
    """Lowered text: CO₂, or V_max."""
    core = one_line(text)
    if not core or all(each in _LOWERED for each in core):
        return "".join(_LOWERED.get(each, each) for each in text)
    return text.replace(text.strip(), f"_{core}" if core.isalnum() else f"_({core})")


def fraction(above: str, below: str) -> str:
    """With a space in front, which keeps 1 2/3 from reading as 12/3."""
    return f" {bracketed(above)}/{bracketed(below)}"


def bracketed(term: str) -> str:
    term = one_line(term)
    return term if _ONE_TERM.fullmatch(term) else f"({term})"


def heading(level: int, text: str) -> str:
    return f"{'#' * min(level, 6)} {one_line(text)}"


def paragraph(text: str) -> str:
    """One that would pass for a heading, a row or a fence, such as "# of units", is moved in by a space."""
    line = one_line(text)
    return f" {line}" if _STRUCTURE.match(line) else line


def item(marker: str, blocks: list[str]) -> list[str]:
    """A list's item. What follows its first line is indented, but for code and tables."""
    if not any(blocks):
        return []
    first, *rest = blocks[next(place for place, block in enumerate(blocks) if block) :]
    if first.startswith("#"):
        return [first, *rest]
    if _STRUCTURE.match(first):
        first, rest = "", blocks
    lines = [f"{marker} {first.strip()}".rstrip()]
    for block, below in zip(rest, [*rest[1:], ""], strict=False):
        if block:
            lines.append(block if _STRUCTURE.match(block) else f"  {block}")
        elif lines[-1].startswith("|") or below.startswith("|"):
            lines.append("")
    return lines


def code(text: str) -> list[str]:
    """One block, with its lines and indentation. A fence inside it is moved in, so that it closes nothing."""
    lines = [line.rstrip() for line in dedent(text).splitlines()]
    inside = "\n".join(f"    {line}" if line.lstrip().startswith("```") else line for line in lines).strip("\n")
    return [f"```\n{inside}\n```"] if inside else []


def table(rows: Iterable[Iterable[str]]) -> list[str]:
    """A line for each row that says something, between empty lines so that neighbouring tables stay apart."""
    cells = ([cell.replace("|", "¦") for cell in row] for row in rows)
    lines = (" | ".join(map(one_line, row)) for row in cells)
    return ["", *(f"| {line} |" for line in lines if line.strip(" |")), ""]


def joined(blocks: Iterable[str]) -> str:
    """With never more than one empty line in a row, outside code."""
    return "\n".join(block for above, block in pairwise(chain([""], blocks)) if above or block).strip("\n")


def paged(pages: Sequence[str]) -> tuple[str, list[int]]:
    """The whole text, and where each page starts in it."""
    return "\n\n".join(pages), list(accumulate((len(page) + 2 for page in pages[:-1]), initial=0))


def left_out(message: str) -> Notice:
    return Notice(code="partly_read", message=message)


def listed(names: Sequence[str]) -> str:
    """The first few, and how many more there are."""
    more = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + (f" and {more:,} more" if more > 0 else "")


def iso_date(text: str) -> date | None:
    """The date that `text` starts with, as metadata spells it: 2024-03-01T09:00 or 20240301090000."""
    found = re.match(r"\s*(\d{4})[-/]?(\d\d)[-/]?(\d\d)", text)
    try:
        return date(*map(int, found.groups())) if found else None
    except ValueError:
        return None
