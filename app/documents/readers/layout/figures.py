"""Cells that hold a figure."""

import re
from functools import lru_cache

from app.documents.readers.layout.page import Line

_MARKS = r"[ *†‡⁽⁾⁰¹²³⁴-⁹ᵃ-ᶻ,]*"
_FIGURE = re.compile(
    r"[-–—−+±~<>( ]*(?:[A-Z]{0,2}\$|[€£¥₹₩])?[-–—−+( ]*(?:\.?\d[\d.,'’ ]*|[-–—−]|n/?[am]|N/?[AM])"
    rf"[ )]*(?:[%x×¢€]|bps?|pts?|pp|[kKmMB]|bn|[mb]illion)?[ )]*(?:\(\w\))?{_MARKS}"
)
_YEAR = re.compile(rf"(?:FY ?)?(?:19|20)\d\d(?: ?\(\w\))?{_MARKS}")
UNIT = re.compile(r"(?<!\d )\b(?:thousands?|millions?|billions?|lakhs?|crores?)\b|(?<![\d,.])000s?\b", re.IGNORECASE)
_LOOSE_SIGN = re.compile(r"(?<=[$€£¥(]) (?=[\d(.—–-])|(?<=[\d)]) (?=[)%])")


@lru_cache(maxsize=4096)
def is_figure(text: str) -> bool:
    return len(text) < 30 and bool(_FIGURE.fullmatch(text))


def is_year(text: str) -> bool:
    return bool(_YEAR.fullmatch(text))


def has_amount(line: Line) -> bool:
    """A year over a column is a figure, but no amount. Nor is the first of several cells, which names the row."""
    return any(is_figure(cell.text) and not is_year(cell.text) for cell in line.cells[len(line.cells) > 1 :])


def tidied(cell: str) -> str:
    return _LOOSE_SIGN.sub("", cell) if " " in cell and is_figure(cell) else cell


def has_words(text: str) -> bool:
    letters = sum(map(str.isalpha, text))
    return letters >= 2 and letters >= 0.45 * len(text)
