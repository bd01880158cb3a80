"""Whether a formula works its figure out from the evidence.

Each operand has a scale, by which it must be multiplied to give the amount that the evidence states: a million for the
6,132 of a table in millions, a hundredth for the 27 of 27%. There may be several, or none may be known. The scales are
carried through the formula, so that a result in millions cannot pass for one in billions.
"""

import ast
import math
from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple

from app.text.digits import Worth
from app.text.formulas import FUNCTIONS, Expression, Operand, leaves_of, parts_of, read_formula
from app.text.numerals import fraction_in
from app.text.quantities import Quantity
from app.text.rounding import exactly, hedge_of, rounded_from
from app.text.scales import TABLE_SCALES
from app.text.stated import Amount, Stated

Powers = frozenset[int] | None  # of ten; None is unknown

_LARGEST_COUNT = 12
_CONVERSIONS = {
    24,
    30,
    52,
    60,
    168,
    360,
    365,
    365.25,
    1440,
    3600,
    8760,
    86_400,
    *(1024**power for power in (1, 2, 3, 4)),
}
_PLAIN = frozenset({0})
_LOOSE_FRACTION = 0.15  # how far "a third" or "double" may be out


def why_wrong(written: str, formula: str, figure: Quantity | None, stated: Stated) -> str:
    """Empty if some reading of the formula is sound. Otherwise it is about the reading that comes closest."""
    fraction = None if figure and figure.digits else fraction_in(written)
    if not fraction and not (figure and figure.readings):
        return f"No figure stands straight before the working {formula[:80]}."
    wrong, ungrounded = [], []
    for expression in read_formula(formula):
        grounding = Grounding(expression, stated)
        if unstated := grounding.unstated():
            ungrounded.append(lacking(unstated, f", in the working for {written}"))
        elif reason := _why_unsound(grounding, written) or _why_unequal(grounding, written, fraction or figure):
            wrong.append(f"{formula} {reason}.")
        else:
            return ""
    unread = f"The working {formula[:80]} cannot be read. It may hold numbers, + - * / ** and {', '.join(FUNCTIONS)}."
    return next(iter(wrong + ungrounded), unread)


def lacking(figures: Sequence[str], where: str = "") -> str:
    return f"The cited evidence does not hold {', '.join(figures)}{where}."


class Origin(NamedTuple):
    is_stated: bool
    powers: Powers = _PLAIN
    is_amount: bool = False  # it is stated with a scale, a currency or a unit, and not merely as some number


class Grounding:
    def __init__(self, formula: Expression, stated: Stated) -> None:
        self._formula = formula
        self._values = [operand.value for operand in formula.operands]
        self._origins = [_origin(operand, stated) for operand in formula.operands]
        self.result = formula.compute()
        self.powers = self._powers(formula.tree)  # empty if it adds figures that are on different scales

    def unstated(self) -> list[str]:
        """The operands that are neither in the evidence nor a constant in a place where one belongs."""
        allowed = set(self._constants(self._formula.tree))
        places = [place for place, origin in enumerate(self._origins) if not origin.is_stated and place not in allowed]
        return list(dict.fromkeys(self._formula.operands[place].text for place in places))

    def rests_on_evidence(self) -> bool:
        """Small numbers are in any text, and can be multiplied to give any other. So can a figure that cancels out."""
        values, result = self._values, self.result
        stated = {value for value, origin in zip(values, self._origins, strict=True) if origin.is_stated}
        counts = [place for place, value in enumerate(values) if _is_count(value)]
        products = sum(isinstance(node, ast.Mult) for node in ast.walk(self._formula.tree))
        unstated_counts = sum(not self._origins[place].is_stated for place in counts)
        if all(map(_is_constant, values)):
            has_amount = any(origin.is_amount for origin in self._origins)
            if (len(counts) > 2 and products > 1) or (unstated_counts and products and not has_amount):
                return False
        moved = (self._formula.compute([each * 1.01 if each == value else each for each in values]) for value in stated)
        is_nothing = result == 0 and len(values) == 2 and all(origin.is_stated for origin in self._origins)
        return unstated_counts <= 2 and (is_nothing or any(not math.isclose(each, result) for each in moved))

    def _constants(self, node: ast.expr, is_term: bool = False) -> list[int]:
        """Any constant may be a factor or an exponent, but only a whole may be added or taken away."""
        if not (parts := parts_of(node)):
            place = leaves_of(node)[0]
            value = self._values[place]
            return [place] if (value in (0, 1, 100) if is_term else _is_constant(value)) else []
        if is_term and not any(self._origins[place].is_stated for place in leaves_of(node)):
            return []
        has_terms = _is_sum(node) or (is_term and isinstance(node, ast.UnaryOp))
        return [place for part in parts for place in self._constants(part, has_terms)]

    def _powers(self, node: ast.expr) -> Powers:
        parts = parts_of(node)
        if not parts:
            return self._origins[leaves_of(node)[0]].powers
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult | ast.Div):
            return self._of_product(node, -1 if isinstance(node.op, ast.Div) else 1)
        if _is_sum(node) or isinstance(node, ast.UnaryOp):
            terms = [part for part in parts if not self._is_whole(part)] or parts
            known = [powers for powers in map(self._powers, terms) if powers is not None]
            return frozenset.intersection(*known) if known else None
        return _PLAIN if 0 in (self._powers(parts[0]) or ()) else None

    def _of_product(self, node: ast.BinOp, sign: int) -> Powers:
        left, right = self._as_factor(node.left), self._as_factor(node.right)
        if left is None or right is None:
            return _PLAIN if sign < 0 and left is right else None
        if sign < 0 and min(right, default=0) >= 0 and left & right:  # like by like, unless the divisor is a count
            return _PLAIN | (left if 0 in right else _PLAIN)
        return frozenset(first + sign * second for first, second in product(left, right))

    def _as_factor(self, node: ast.expr) -> Powers:
        """A power of ten changes the unit and not the amount, as in `*100` and `/1000`."""
        powers = self._powers(node)
        if parts_of(node) or not _is_constant(value := self._values[place := leaves_of(node)[0]]):
            return powers
        stated = (powers or _PLAIN) if self._origins[place].is_stated else frozenset[int]()
        power = _power_of_ten(value)
        return stated | ({-power} if power and power >= 3 else {0, -power} if power == 2 else {0})

    def _is_whole(self, node: ast.expr) -> bool:
        return not parts_of(node) and self._values[leaves_of(node)[0]] in (0, 1, 100)


def _why_unsound(grounding: Grounding, written: str) -> str:
    if not math.isfinite(grounding.result):
        return "has no value"
    if not grounding.rests_on_evidence():
        return f"does not work out {written} from figures of the cited evidence"
    return "adds figures that are on different scales: write them all on one" * (grounding.powers == frozenset())


def _why_unequal(grounding: Grounding, written: str, figure: Quantity | float | None) -> str:
    """Only a plus sign is held against the result, since "fell 43%", "−43%" and "(4,784)" are written either way."""
    result = grounding.result
    if not isinstance(figure, Quantity):
        is_near = figure and any(abs(abs(each) / figure - 1) <= _LOOSE_FRACTION for each in (result, result / 100))
        return "" if is_near else f"gives {result:,.2f}, not {written}"
    values = [result * scale for scale in _scales(grounding.powers, figure)]
    ranges = [rounded_from(reading, hedge_of(figure), to_last_digit=True) for reading in figure.readings]
    is_equal = any(low <= abs(value) <= high for low, high in ranges for value in values)
    return (
        "" if is_equal and not (result < 0 and written[0] == "+") else f"gives {_shown(values, figure)}, not {written}"
    )


def _scales(powers: Powers, figure: Quantity) -> set[float]:
    """What the result may be multiplied by to be the figure."""
    scales = {1, 0.01, *TABLE_SCALES} if powers is None else {10.0**power for power in powers}
    as_percent = {100 * scale for scale in scales}
    if figure.is_percent:
        return as_percent
    if figure.scale > 1 or figure.is_multiple:
        return scales
    if not figure.is_cell:
        return {1, *scales, *(as_percent if figure.may_be_percent else ())}
    return {1, *scales, *as_percent, *(scale / unit for scale in scales for unit in TABLE_SCALES if scale >= 1e3)}


def _shown(values: list[float], figure: Quantity) -> str:
    """The value nearest to the figure, written as the figure is."""
    claimed, step, _ = figure.readings[0].times(1 / figure.scale)
    value = min(
        (each / figure.scale for each in values), key=lambda each: abs(math.log((abs(each) or 1) / (claimed or 1)))
    )
    digits = f"{value:,.{max(-round(math.log10(step)), 0)}f}" if abs(value) >= 10 * step else f"{value:.2g}"
    return digits + (figure.text.removeprefix(figure.digits) if figure.digits else "")


def _origin(operand: Operand, stated: Stated) -> Origin:
    """An operand that is stated exactly is not also taken for the rounding of another figure."""
    reading = operand.reading
    if operand.is_percent:
        is_stated = any(stated.may_be_percent(each.figure) for each in stated.within(*rounded_from(reading)))
        return Origin(is_stated, is_amount=True)
    matches = _matches(reading, lambda each: exactly(each.value), stated) or _matches(reading, _rounded, stated)
    if not matches:
        return Origin(stated.has_number(reading.value) or stated.has_measure(reading))
    is_unknown = any(powers is None for _, powers in matches) and not _is_count(reading.value)
    known = frozenset(power for _, powers in matches for power in (_PLAIN if powers is None else powers))
    is_amount = any(each.is_scaled or not each.figure.is_bare for each, _ in matches)
    return Origin(True, None if is_unknown else known, is_amount)


def _matches(
    reading: Worth, values: Callable[[Worth], tuple[float, float]], stated: Stated
) -> list[tuple[Amount, Powers]]:
    """It may be written as the evidence has it, on another scale, or as the fraction that a percentage is."""
    matches = [(each, _powers_as_written(each, stated)) for each in stated.within(*values(reading))]
    for power in (3, 4, 6, 8, 9, 12):
        for each in stated.within(*values(reading.times(10**power))):
            if each.is_scaled and (power % 3 == 0 or 10**power in (each.unit, each.figure.scale)):
                matches.append((each, frozenset({power})))
    shares = stated.within(*values(reading.times(100))) if reading.value < 1 else ()
    return [*matches, *((each, _PLAIN) for each in shares if each.figure.is_percent)]


def _rounded(reading: Worth) -> tuple[float, float]:
    """A single digit would be the rounding of too many figures."""
    return (
        rounded_from(reading) if reading.has_decimals or reading.value >= 10 * reading.step else exactly(reading.value)
    )


def _powers_as_written(amount: Amount, stated: Stated) -> Powers:
    figure = amount.figure
    as_percent = frozenset({-2} if stated.may_be_percent(figure) else ())
    if amount.is_scaled or figure.is_year:
        return _PLAIN
    if figure.is_percent or (figure.is_cell and amount.units):
        return as_percent
    is_unitless = figure.is_cell and not (figure.is_multiple or figure.measure)
    return None if is_unitless and not stated.units else _PLAIN | as_percent


def _is_sum(node: ast.expr) -> bool:
    if isinstance(node, ast.Call):
        return isinstance(node.func, ast.Name) and node.func.id != "sqrt"
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub)


def _is_count(value: float) -> bool:
    return value.is_integer() and 2 <= value <= _LARGEST_COUNT


def _is_constant(value: float) -> bool:
    return _is_count(value) or value in (0, 0.5) or value in _CONVERSIONS or _power_of_ten(value) is not None


def _power_of_ten(value: float) -> int | None:
    return round(math.log10(value)) if f"{value:.9e}".startswith("1.000000000e") else None
