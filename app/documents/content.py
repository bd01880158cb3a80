"""What a file says, in the plain form of `Page.text`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date

from app.domain.notice import Notice

MAX_TEXT_CHARS = 60_000_000

_HEADING = re.compile(r"^#{1,6} (.+)", re.MULTILINE)
_RAISED = dict(
    zip(
        "0123456789+-−–=()abcdefghijklmnoprstuvwxyzABDEGHIJKLMNOPRTUVW",
        "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᴬᴮᴰᴱᴳᴴᴵᴶᴷᴸᴹᴺᴼᴾᴿᵀᵁⱽᵂ",
        strict=True,
    )
)
_LOWERED = dict(zip("0123456789+-−–=()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎", strict=True))
_ORDINAL_ENDING = re.compile(r"st|nd|rd|th|er|re|e|ème|nde?|[oa]s?")
_NOTE_MARKS = re.compile(r"\d+(?:, ?\d+)+")


@dataclass(frozen=True)
class Content:
    title: str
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


def heading(level: int, text: str) -> str:
    return f"{'#' * min(level, 6)} {one_line(text)}"


def table(rows: Iterable[Iterable[str]]) -> list[str]:
    """A line for each row that says something, between empty lines so that neighbouring tables stay apart."""
    cells = ([one_line(cell).replace("|", "¦") for cell in row] for row in rows)
    return ["", *(f"| {' | '.join(row)} |" for row in cells if any(row)), ""]


def joined(lines: Iterable[str]) -> str:
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip("\n")


def first_heading(text: str) -> str:
    found = _HEADING.search(text)
    return found[1] if found else ""


def iso_date(text: str) -> date | None:
    """The date that `text` starts with, as metadata spells it: 2024-03-01T09:00 or 20240301090000."""
    found = re.match(r"\s*(\d{4})[-/]?(\d\d)[-/]?(\d\d)", text)
    try:
        return date(*map(int, found.groups())) if found else None
    except ValueError:
        return None
