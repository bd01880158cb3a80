"""Which exact values a written figure may stand for."""

import re
from typing import Literal, cast

from app.text.digits import Reading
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


def rounded_from(written: Reading, hedge: Hedge | None = None, to_last_digit: bool = False) -> tuple[float, float]:
    """The least and the greatest. Trailing zeros may be digits, so without a word such as "about" they allow little.

    A small whole number is seldom a rounded one, unless it is known to be: 2 does not stand for 2.4, but 2% may.
    """
    value, step = written
    steps = f"{value / step:.0f}" if step else "1"
    coarse = step * 10 ** (len(steps) - len(steps.rstrip("0") or "0"))
    has_decimals = 0 < value < 10 * step and f"{step:e}".partition("e")[2] not in ("+00", "+03", "+06", "+09", "+12")
    error = step / 2 if value and (to_last_digit or has_decimals) else min(step / 2, _PLAIN_ROUNDING * value)
    if hedge in ("over", "under"):
        reach = min(coarse, _HEDGED_ROUNDING * value) * (1 - 1e-9)
        below, above = (0, reach) if hedge == "over" else (reach, 0)
    elif hedge:
        below = above = max(error, min(coarse / 2, _HEDGED_ROUNDING * value))
    else:
        below = above = max(error, min(coarse / 2, _ROUND_ZEROS * value) if value >= 1000 else 0)
    return (value - below) * (1 - _FLOAT_ERROR), (value + above) * (1 + _FLOAT_ERROR)
