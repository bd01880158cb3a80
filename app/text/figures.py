"""A table column's cells as figures, for a chart."""

import re
from collections import Counter
from collections.abc import Sequence

from babel import Locale
from babel.numbers import get_decimal_symbol

from app.text.digits import DIGITS, read_digits
from app.text.quantities import fold_in_place
from app.text.scales import LETTER_SCALES, scale_of

_CELL = re.compile(
    r"(?:[~≈约約]|about|approx\.|cerca de)? ?(?P<sign>[-−+]?)(?P<currency>[a-z]{0,2}[$€£¥₹]|usd|eur|gbp|brl|cny|rmb)? ?"
    rf"(?P<inner_sign>[-−]?)(?P<digits>{DIGITS}) ?(?P<unit>[^\d(),;:|]{{0,24}})"
)
_LEADING_WORD = re.compile(r"([a-z]+|[百千万萬亿億]) ?(?:(?:de|of) )?")


def parse_figures(cells: Sequence[str], language: str) -> list[tuple[float, str] | None]:
    """Each cell's value and unit, or None unless it is one figure. "$3.2 million" is 3,200,000 and "$"."""
    cells = [cell.strip() for cell in cells]
    found = [_CELL.fullmatch(fold_in_place(cell)) for cell in cells]
    mark = _decimal_mark([each["digits"] for each in found if each], language)
    return [_figure(cell, each, mark) if each else None for cell, each in zip(cells, found, strict=True)]


def _decimal_mark(column: list[str], language: str) -> str:
    """The cells that can be read only one way settle it for those such as 1,234. Failing that, the language does."""
    votes = Counter(next(iter(readings)) for readings in map(read_digits, column) if len(readings) == 1)
    if votes:
        return votes.most_common(1)[0][0]
    return "," if get_decimal_symbol(Locale.parse(language, sep="-")) == "," else "."


def _figure(cell: str, found: re.Match[str], mark: str) -> tuple[float, str] | None:
    readings = read_digits(found["digits"])
    if not readings:
        return None
    value = readings.get(mark, next(iter(readings.values()))).value
    unit_start = found.start("unit")
    while (word := _LEADING_WORD.match(found.string, unit_start)) and (scale := _scale(word[1], found)) > 1:
        value, unit_start = value * scale, word.end()
    currency = cell[found.start("currency") : found.end("currency")]
    sign = -1 if {"-", "−"} & {found["sign"], found["inner_sign"]} else 1
    return sign * float(f"{value:.14g}"), f"{currency} {cell[unit_start:]}".strip()


def _scale(word: str, cell: re.Match[str]) -> float:
    """After a currency, 5m is five million; otherwise it may be metres."""
    return LETTER_SCALES[word] if cell["currency"] and word in LETTER_SCALES else scale_of(word)
