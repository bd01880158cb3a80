"""What layout works on. Lengths are in points, from the top left corner of a page that is turned to be read."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple


@dataclass(slots=True)
class PrintedPiece:
    """Text on one baseline, with no wide gap in it."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    order: int
    """Its place in the order of drawing, which mostly follows the order of reading."""
    bold: float = 0
    """Like `italic` and `fixed_pitch`, a share of the text."""
    italic: float = 0
    fixed_pitch: float = 0

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2


class PrintedRule(NamedTuple):
    """A level line."""

    y: float
    left: float
    right: float


def rules_between(rules: Sequence[PrintedRule], top: float, bottom: float) -> Sequence[PrintedRule]:
    """Of rules that are in order from the top."""
    return rules[bisect_left(rules, (top,)) : bisect_left(rules, (bottom,))]


@dataclass
class PrintedPage:
    pieces: list[PrintedPiece] = field(default_factory=list)
    """Each spelt from left to right, whatever its script."""
    height: float = 0
    rules: list[PrintedRule] = field(default_factory=list)
    turned: list[list[PrintedPiece]] = field(default_factory=list)
    """The text that runs in each other direction, such as a chart's axis."""
    comments: list[str] = field(default_factory=list)
    bookmarks: dict[str, int] = field(default_factory=dict)
    """The titles that point here, with their depth from 0."""
    ocr: bool = False


class PrintedLine:
    """The pieces on one baseline, in reading order. A wide gap parts one cell from the next."""

    __slots__ = ("baseline", "bold", "cells", "left", "right", "size", "text")

    def __init__(self, cells: list[PrintedPiece]) -> None:
        longest = cells[0] if len(cells) == 1 else max(cells, key=lambda cell: len(cell.text))
        self.cells = cells
        self.text = " ".join([cell.text for cell in cells])
        self.left, self.right = cells[0].left, cells[-1].right
        self.baseline, self.size = longest.baseline, longest.size
        self.bold = min([cell.bold for cell in cells]) > 0.85


@dataclass(slots=True, eq=False)
class PrintedBlock:
    """A paragraph, a list item, a table or a listing. An aside is a running header or a comment."""

    kind: Literal["paragraph", "item", "table", "code", "aside"]
    text: str = ""
    size: float = 0
    bold: bool = False
    italic: bool = False
    underlined: bool = False
    centred: bool = False
    lines: int = 1
    runs_on: bool = False
    """Its last line is full, so it may go on in the next column or page."""
    header: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    level: int = 0
    """Above 0 for a heading."""
