"""Fractions that are set one part over the other."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter

from app.documents.content import fraction
from app.documents.readers.layout.lines import lines_of
from app.documents.readers.layout.page import Piece, Rule

_WIDEST_BAR = 250
_MOST_BARS = 300
_MOST_NEAR = 400


def with_fractions(pieces: list[Piece], rules: Sequence[Rule]) -> list[Piece]:
    """A fraction's bar is level with the middle of the text beside it, as the line over a total is not."""
    downward = sorted(pieces, key=attrgetter("baseline"))
    baselines = [piece.baseline for piece in downward]
    used: set[int] = set()
    made = []
    for bar in [rule for rule in rules if rule.right - rule.left < _WIDEST_BAR][:_MOST_BARS]:
        level = downward[bisect_left(baselines, bar.y + 1) : bisect_left(baselines, bar.y + 6)][:_MOST_NEAR]
        beside = next((piece for piece in level if _is_beside(piece, bar)), None)
        if not beside:
            continue
        top, bottom = (bisect_left(baselines, bar.y + ems * beside.size) for ems in (-1.1, 1.4))
        parts = [
            piece for piece in downward[top:bottom][:_MOST_NEAR] if _is_within(piece, bar) and id(piece) not in used
        ]
        above, below = ([piece for piece in parts if (piece.baseline > bar.y) == side] for side in (False, True))
        if above and below and min(piece.left for piece in parts) < bar.left + 0.3 * beside.size:
            used.update(map(id, parts))
            made.append(replace(beside, text=fraction(_text(above), _text(below)), left=bar.left, right=bar.right))
    return [piece for piece in pieces if id(piece) not in used] + made


def _is_beside(piece: Piece, bar: Rule) -> bool:
    gap = max(bar.left - piece.right, piece.left - bar.right) / piece.size
    return -0.1 < gap < 0.7 and 0.17 < (piece.baseline - bar.y) / piece.size < 0.38


def _is_within(piece: Piece, bar: Rule) -> bool:
    return bar.left - 2 < piece.left and piece.right < bar.right + 2


def _text(pieces: list[Piece]) -> str:
    return " ".join(line.text for line in lines_of(pieces))
