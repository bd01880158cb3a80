"""Whether a figure plainly follows from others: their sum, difference, ratio, share or change."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, product

from app.text.digits import Reading
from app.text.quantities import Quantity

_MOST_OPERANDS = 24
# With enough figures to combine, any number can be had. So a result counts only if few numbers near it would too.
_NEIGHBOURS = 10
_MOST_REACHABLE_NEIGHBOURS = 3
_SPEAKS_OF_ARITHMETIC = re.compile(
    r"\b(?:total|combined|together|sum\b|differen|gap\b|(?:more|less|fewer)\b(?! than \W?\d)|(?:high|low|larg|small"
    r"|fast|slow|cheap|long|short|old|young)er\b|increas|decreas|r[io]se|gr[eo]w|f[ae]ll|drop|declin|up\b|down\b|gain|times"
    r"|ratio|share|averag|later|earlier|lasted|aument|cres?c|subi|qued|ca[iy]|redu|diminu|disminu|diferen|som[ao]"
    r"|suma|junt[oa]s|ve[zc]es|(?:a mais|a menos|mai?or|menor)\b|media\b|promedio)|fold\b|\d ?[x×]"
    r"|增|减|減|降|涨|漲|跌|差|倍|共|合计|合計|总|總|占|佔|高出|多出|比|平均"
)


def is_derived(figure: Quantity, claimed: Sequence[Quantity], stated: Callable[[], Sequence[Quantity]]) -> bool:
    """From the claim's other figures or, if it has a word such as "rose" or "in total", from its evidence's."""
    if _SPEAKS_OF_ARITHMETIC.search(figure.source.folded):
        return _follows_from(figure, claimed) or _follows_from(figure, stated())
    # Nearly any single digit is the sum or the difference of two others.
    return len(figure.text) > 1 and _follows_from(figure, claimed)


def _follows_from(figure: Quantity, operands: Sequence[Quantity]) -> bool:
    if figure.is_year or len(operands) > _MOST_OPERANDS:
        return False
    results = list(_results(figure, operands))
    return any(_stands_out(reading, results) for reading in figure.readings)


def _results(figure: Quantity, operands: Sequence[Quantity]) -> Iterator[float]:
    for a, b in combinations(operands, 2):
        if a.is_percent != b.is_percent or a.is_year != b.is_year:
            continue
        for x, y in product(a.readings, b.readings):
            low, high = sorted((x.value, y.value))
            if a.is_year:
                yield from () if figure.is_percent else (high - low,)
            elif 0 < low < high:
                yield from _of_pair(low, high, a.is_percent, figure)
    alike = [each for each in operands if each.is_percent == figure.is_percent and each.readings and not each.is_year]
    if len(alike) > 1:
        total = sum(each.readings[-1].value for each in alike)
        yield from (total, total / len(alike))


def _of_pair(low: float, high: float, are_percents: bool, figure: Quantity) -> Iterator[float]:
    if figure.is_percent:
        yield from (100 * low / high, 100 * (high - low) / low, 100 * (high - low) / high)
    else:
        yield high / low
    # A figure that the other dwarfs leaves it almost as it was, and would excuse a slip in its last digit.
    if are_percents == figure.is_percent and high < 20 * low:
        yield from (high + low, high - low)


def _stands_out(reading: Reading, results: list[float]) -> bool:
    reachable = {round((result - reading.value) / reading.step) for result in results}
    is_close = any(abs(result - reading.value) <= min(reading.step / 2, 0.05 * result) for result in results)
    return is_close and sum(0 < abs(steps) <= _NEIGHBOURS for steps in reachable) <= _MOST_REACHABLE_NEIGHBOURS
