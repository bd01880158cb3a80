"""The numbers of clauses, headings and list items."""

import re
from collections.abc import Sequence
from typing import NamedTuple

LEVELS = 9

_CHINESE = " 一二三四五六七八九"
_ROMAN = {
    **{"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40},
    **{"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1},
}


class Level(NamedTuple):
    """One level of a word processor's list."""

    template: str = "-"  # such as "%1.%2", where %2 is the count of the second level
    style: str = "1"
    start: int = 1
    is_legal: bool = False  # the levels above it are shown in digits, whatever their own style
    restarts: bool = True


class Counts:
    """How far one list has come."""

    def __init__(self) -> None:
        self._reached: dict[int, int] = {}

    def restart(self, depth: int) -> None:
        self._reached.pop(depth, None)

    def next_marker(self, levels: Sequence[Level], depth: int) -> str:
        for above in range(depth):
            self._reached.setdefault(above, levels[above].start)
        self._reached[depth] = self._reached.get(depth, levels[depth].start - 1) + 1
        self._reached = {at: count for at, count in self._reached.items() if at <= depth or not levels[at].restarts}

        def spelt(place: re.Match[str]) -> str:
            at = int(place[1]) - 1
            style = "1" if levels[depth].is_legal else levels[at].style
            return numeral(self._reached.get(at, levels[at].start), style) if style else ""

        return re.sub(r"%([1-9])", spelt, levels[depth].template[:100]).strip()


def numeral(number: int, style: str) -> str:
    """`style` is how the first would be written: 1, 01, a, A, i, I or 一."""
    if style == "一" and 0 < number < 100:
        tens, ones = divmod(number, 10)
        return f"{_CHINESE[tens] if tens > 1 else ''}{'十' if tens else ''}{_CHINESE[ones]}".strip()
    if style.lower() not in ("a", "i") or not 0 < number < 4000:
        return str(number).zfill(2 if style == "01" else 1)
    laps, place = divmod(number - 1, 26)
    letters = chr(ord("a") + place) * (laps + 1) if style.lower() == "a" else _roman(number)
    return letters.upper() if style.isupper() else letters


def _roman(number: int) -> str:
    letters = ""
    for letter, value in _ROMAN.items():
        times, number = divmod(number, value)
        letters += letter * times
    return letters
