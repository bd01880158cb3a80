"""Reads a formula as a model writes it, and computes it. Every value is a float, so no formula is costly."""

import ast
import math
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from app.text.digits import Worth, read_digits
from app.text.quantities import CURRENCY, SUPERSCRIPTS, WORD, fold_in_place
from app.text.scales import LETTER_SCALES, MEASURES, UNSPACED_SCALE, scale_of

LONGEST_FORMULA = 400
OPERATORS: dict[type[ast.operator], Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
}
FUNCTIONS: dict[str, Callable[[Sequence[float]], float]] = {
    "min": min,
    "max": max,
    "sum": math.fsum,
    **dict.fromkeys(("mean", "avg", "average"), fmean),
    "abs": lambda values: abs(*values),
    "sqrt": lambda values: math.sqrt(*values),
}

_SIGNS = str.maketrans({"×": "*", "·": "*", "÷": "/", "−": "-", "–": "-", "^": "**", "[": "(", "]": ")", ";": ","})
_NOISE = re.compile(rf"\[e\d+\]|(?:us|r)?{CURRENCY}|\\(?=[*%$])|~|[=≈].*")
_RAISED = re.compile(f"⁻?[{SUPERSCRIPTS}]+")
_LOWERED = str.maketrans(f"{SUPERSCRIPTS}⁻", "0123456789-")
# A comma may group digits, start decimals, or part a function's arguments.
_SPELLINGS = (
    (".", r"\d{1,3}(?:(?:,\d\d)*[, ]\d{3})+(?!\d)(?:\.\d+)?|\d*\.?\d+"),
    (",", r"\d{1,3}(?:[. ]\d{3})+(?!\d)(?:,\d+)?|\d+(?:,\d+)?"),
    (".", r"\d*\.?\d+"),
)
_UNIT = rf"(?:e(?P<power>[-+]?\d\d?)(?!\d))? ?(?P<unit>%|(?:{UNSPACED_SCALE})+|(?!x ?[\d(]){WORD})?"
_OPERANDS = [(mark, re.compile(rf"(?P<digits>{digits}){_UNIT}")) for mark, digits in _SPELLINGS]


class Operand(NamedTuple):
    text: str
    reading: Worth  # with its scale word, but not its percent sign
    is_percent: bool

    @property
    def value(self) -> float:
        return self.reading.value / (100 if self.is_percent else 1)


@dataclass(frozen=True)
class Expression:
    """The tree's constants are places in `operands`."""

    tree: ast.expr
    operands: list[Operand]

    def compute(self, values: Sequence[float] = ()) -> float:
        """With its own operands or these. NaN where it has no value, as after a division by zero."""
        try:
            return _compute(self.tree, values or [operand.value for operand in self.operands])
        except (ArithmeticError, ValueError, TypeError):
            return math.nan


def read_formula(text: str) -> Iterator[Expression]:
    """Each way to read it, the likeliest first; none unless it is plain arithmetic."""
    if len(text) > LONGEST_FORMULA:
        return
    plain = _NOISE.sub("", fold_in_place(text)).translate(_SIGNS)
    plain = _RAISED.sub(lambda found: f"**({found[0].translate(_LOWERED)})", plain)
    seen: list[list[Operand]] = []
    for mark, pattern in _OPERANDS:
        with suppress(SyntaxError, ValueError, KeyError, RecursionError, MemoryError):
            formula = _parse(plain, mark, pattern)
            if formula.operands not in seen:
                seen.append(formula.operands)
                yield formula


def parts_of(node: ast.expr) -> list[ast.expr]:
    """Raises ValueError for anything but arithmetic."""
    match node:
        case ast.Constant(value=int()):
            return []
        case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
            return [node.operand]
        case ast.BinOp() if type(node.op) in OPERATORS:
            return [node.left, node.right]
        case ast.Call(func=ast.Name(id=name), args=[_, *_], keywords=[]) if name in FUNCTIONS:
            return node.args
    raise ValueError("It is not arithmetic")


def leaves_of(node: ast.expr) -> list[int]:
    if isinstance(node, ast.Constant) and type(node.value) is int:
        return [node.value]
    if not (parts := parts_of(node)):
        raise ValueError("It is not a number")
    return [leaf for part in parts for leaf in leaves_of(part)]


def _parse(text: str, mark: str, pattern: re.Pattern[str]) -> Expression:
    operands: list[Operand] = []

    def place(found: re.Match[str]) -> str:
        operands.append(_operand(found, mark))
        return f" {len(operands) - 1} "

    code = re.sub(r"(?<![a-z])x(?![a-z])(?= *[\d(])", "*", pattern.sub(place, text))
    if not re.fullmatch(r"[a-z\d ()*/+,-]+", code):
        raise ValueError("It is not arithmetic")
    tree = ast.parse(code.strip(), mode="eval").body
    if sorted(leaves_of(tree)) != list(range(len(operands))):
        raise ValueError("It is not arithmetic")
    return Expression(tree, operands)


def _operand(found: re.Match[str], mark: str) -> Operand:
    unit = found["unit"] or ""
    scale = LETTER_SCALES.get(unit) or scale_of(unit)
    if scale == 1 and unit not in ("", "%", "x") and unit not in MEASURES and unit.removesuffix("s") not in MEASURES:
        raise ValueError("It has words in it")
    reading = read_digits(found["digits"])[mark].times(scale * 10.0 ** int(found["power"] or 0))
    return Operand(found[0].strip(), reading, unit == "%")


def _compute(node: ast.expr, values: Sequence[float]) -> float:
    parts = [_compute(part, values) for part in parts_of(node)]
    match node:
        case ast.BinOp():
            return OPERATORS[type(node.op)](*parts)
        case ast.UnaryOp():
            return -parts[0] if isinstance(node.op, ast.USub) else parts[0]
        case ast.Call(func=ast.Name(id=name)):
            return FUNCTIONS[name](parts)
    return values[leaves_of(node)[0]]
