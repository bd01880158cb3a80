"""Which exact values a written figure may stand for."""

import re
from typing import Literal, cast

from app.text.digits import Worth
from app.text.quantities import CURRENCY, Quantity

Hedge = Literal["about", "over", "under"]

_ABOUT = (
    r"about|around|roughly|approximately|approx\.|some|nearly|almost|close to|estimated|cerca de|aproximadamente"
    r"|quase|casi|alrededor de|em torno de|en torno a|un[oa]?s|[约約近~≈]"
)
_OVER = r"over|more than|above|at least|exceed\w*|mais de|mas de|acima de|superior a|超过|超過|超|逾|至少|>"
_UNDER = r"under|less than|fewer than|below|menos de|abaixo de|不到|不足|低于|<"
_HEDGE = re.compile(
    rf"(?<![a-z])(?:(?P<about>{_ABOUT})|(?P<over>{_OVER})|(?P<under>{_UNDER}))[ *+−-]*(?:\w{{0,3}}{CURRENCY} ?)?$"
)
# How far a round number may be from the figure that it stands for.
_PLAIN_ROUNDING = 0.05
_HEDGED_ROUNDING = 0.2
_ROUND_ZEROS = 0.01
_FLOAT_ERROR = 1e-13


def hedge_of(figure: Quantity) -> Hedge | None:
    if word := _HEDGE.search(figure.before):
        return cast(Hedge, word.lastgroup)
    return "over" if re.search("[+多余餘]", figure.text + figure.after[:1]) else None


def rounded_from(written: Worth, hedge: Hedge | None = None, to_last_digit: bool = False) -> tuple[float, float]:
    """The least and the greatest. Trailing zeros may be digits, so without a word such as "about" they allow little.

    A small whole number is seldom a rounded one, unless it is known to be: 2 does not stand for 2.4, but 2% may.
    """
    value, step, has_decimals = written
    steps = str(round(value / step))
    zeros = 0 if has_decimals or not value else len(steps) - len(steps.rstrip("0"))
    coarse = step * 10**zeros
    error = step / 2 if value and (to_last_digit or has_decimals) else min(step / 2, _PLAIN_ROUNDING * value)
    if hedge in ("over", "under"):
        reach = min(coarse, _HEDGED_ROUNDING * value) * (1 - 1e-9)
        return _widened(value, value + reach) if hedge == "over" else _widened(value - reach, value)
    if hedge or (zeros >= 2 and value >= 1000):
        error = max(error, min(coarse / 2, (_HEDGED_ROUNDING if hedge else _ROUND_ZEROS) * value))
    return _widened(value - error, value + error)


def exactly(value: float) -> tuple[float, float]:
    return _widened(value, value)


def _widened(low: float, high: float) -> tuple[float, float]:
    return low * (1 - _FLOAT_ERROR), high * (1 + _FLOAT_ERROR)
