"""Where a formula's operands come from, and on what scale that puts its result.

An operand's scale is what it must be multiplied by to give the amount that the evidence states: a million for the 6,132
of a table in millions, a hundredth for the 27 of 27%. There may be several, or none may be known.
"""

import ast
import math
from itertools import product
from typing import NamedTuple

from app.text.digits import Reading
from app.text.formulas import Formula, Operand, leaves_of, parts_of
from app.text.rounding import rounded_from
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


class Origin(NamedTuple):
    is_stated: bool
    powers: Powers = _PLAIN
    is_amount: bool = False  # it is stated with a scale, a currency or a unit, and not merely as some number


class Grounding:
    def __init__(self, formula: Formula, stated: Stated) -> None:
        self._formula = formula
        self._values = [operand.value for operand in formula.operands]
        self._origins = [_origin(operand, stated) for operand in formula.operands]

    def unstated(self) -> list[str]:
        """The operands that are neither in the evidence nor a constant in a place where one belongs."""
        allowed = set(self._constants(self._formula.tree))
        places = [place for place, origin in enumerate(self._origins) if not origin.is_stated and place not in allowed]
        return list(dict.fromkeys(self._formula.operands[place].text for place in places))

    def rests_on_evidence(self) -> bool:
        """Small numbers are in any text, and can be multiplied to give any other. So can a figure that cancels out."""
        values, result = self._values, self._formula.compute()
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

    def powers(self) -> Powers:
        """The result's. Empty if the formula adds figures that are on different scales."""
        return self._powers(self._formula.tree)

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


def _origin(operand: Operand, stated: Stated) -> Origin:
    """An operand that is stated exactly is not also taken for the rounding of another figure."""
    for reading in (Reading(operand.reading.value, 0), operand.reading):
        found = list(stated.within(*rounded_from(reading)))
        if operand.is_percent:
            if any(stated.may_be_percent(each.figure) for each in found):
                return Origin(True, is_amount=True)
        elif matches := _matches(reading, found, stated):
            known = [power for _, powers in matches for power in powers or ()]
            is_known = all(powers is not None for _, powers in matches) or (bool(known) and reading.value < 100)
            return Origin(
                True,
                frozenset(known) if is_known else None,
                any(not each.figure.is_bare or each.is_scaled for each, _ in matches),
            )
    is_stated = stated.has_number(operand.reading.value) and not any(
        stated.within(*rounded_from(Reading(operand.reading.value, 0)))
    )
    return Origin(is_stated or stated.has_number(operand.value) or any(stated.conversions(operand.reading)))


def _matches(reading: Reading, as_written: list[Amount], stated: Stated) -> list[tuple[Amount, Powers]]:
    matches = [(each, _powers_as_written(each, stated)) for each in as_written]
    if not reading.step or reading.value >= 10 * reading.step:
        for scale in (*TABLE_SCALES, 1e12):
            found = stated.within(*rounded_from(reading.times(scale)))
            is_usual = scale not in (1e4, 1e8)
            powers = frozenset({round(math.log10(scale))})
            matches += [
                (each, powers)
                for each in found
                if each.is_scaled and (is_usual or scale in (each.unit, each.figure.scale))
            ]
        shares = stated.within(*rounded_from(reading.times(100))) if reading.value < 1 else ()
        matches += [(each, _PLAIN) for each in shares if each.figure.is_percent]
    return matches


def _powers_as_written(amount: Amount, stated: Stated) -> Powers:
    figure = amount.figure
    as_percent = frozenset({-2} if stated.may_be_percent(figure) else ())
    if amount.is_scaled:
        return _PLAIN
    if figure.is_percent or (figure.is_cell and amount.units):
        return as_percent
    is_unitless = figure.is_cell and not (figure.is_multiple or figure.measure or figure.is_year)
    return None if is_unitless else _PLAIN | as_percent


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
