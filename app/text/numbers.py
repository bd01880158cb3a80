"""The number check: a claim's figures and dates must come from its evidence. docs/quality.md states the rule."""

import re
from collections.abc import Sequence

from app.text.inline import LITERALS
from app.text.labels import is_miscopied, labels_among
from app.text.numerals import CARDINALS
from app.text.quantities import Quantity
from app.text.stated import Inventory, Stated
from app.text.terms import fold

# List and rank numbers, the time at which a step starts, reference marks, links, and what only looks like a figure.
_NO_FIGURE = re.compile(
    r"^\W{0,4}(?:\d{1,2}[.)](?![^\s*])|\d{1,2}(?= \|)|\d{1,2}:\d\d(?= [—–|-]))|(?<![\w)])\(\d\)|(?<=[:;,] )\d\)"
    r"|\[e?\d{1,3}(?:[,–-] ?e?\d{1,3})*\]|https?://\S+|\b24/7\b",
    re.MULTILINE,
)
_CHINESE_COUNT = re.compile(r"[一二两兩三四五六七八九十\d].*")
_CHINESE_UNIT = re.compile("[个個家人名位年天次元美岁歲倍项項种種条條座所件台辆輛吨噸米公小秒]")
_COUNTED_THING = re.compile(r"[ -]([a-z]{4,})|([\u4e00-\u9fff]{2})")
_LARGEST_CASUAL_COUNT = 10


def missing_numbers(claim: str, evidence: Sequence[str]) -> list[str]:
    """The claim's quantities and dates that the evidence lacks, as written, and the number of any miscopied name."""
    read, stated = read_claim(claim), Stated(evidence)
    miscopied = [each for each in labels_among(read.figures.quantities, stated) if is_miscopied(each, stated)]
    return as_written(read, [*unheld_figures(read, stated), *miscopied], stated)


def holds_number(text: str, value: float) -> bool:
    """Whether the text states exactly this value. 3.2 million also states 3.2, and 40% also 0.4; signs are ignored."""
    stated, size = Stated([text]), abs(value)
    return stated.has_number(size) or any(
        abs(reading.value / (100 if each.is_percent else each.scale) - size) <= 1e-12 * size
        for each in stated.quantities
        for reading in each.readings
    )


def read_claim(claim: str) -> Inventory:
    """With its code and all else that holds no figure blanked out, so that offsets still hold."""
    prose = LITERALS.sub(lambda found: ";" * len(found[0]) if found["code"] else found[0], claim)
    return Inventory(_NO_FIGURE.sub(lambda found: ";" * len(found[0]), prose))


def unheld_figures(claim: Inventory, stated: Stated) -> list[Quantity]:
    """Those that must be in the evidence, and are not."""
    figures = claim.figures.quantities
    doubtful = [each for each in figures if _is_figure(each) or _is_counted_otherwise(each, stated)]
    unheld = [each for each in doubtful if not stated.has_quantity(each, claim.table.of(each))]
    labels = set(labels_among(figures, stated)) if unheld else set()
    return [each for each in unheld if each not in labels]


def as_written(claim: Inventory, unheld: Sequence[Quantity], stated: Stated) -> list[str]:
    """These figures and the dates that the evidence lacks, in the claim's order."""
    dates = [(date.start, date.text) for date in claim.dates if not stated.has_date(date)]
    return list(dict.fromkeys(text for _, text in sorted([*dates, *((each.start, each.text) for each in unheld)])))


def _is_figure(figure: Quantity) -> bool:
    """A writer counts "two approaches" for itself, and 9:00 is just 9."""
    if figure.digits or figure.is_percent:
        return not (figure.digits == "00" and figure.before.endswith(":"))
    if figure.readings[0].value <= _LARGEST_CASUAL_COUNT:
        return False
    if _CHINESE_COUNT.fullmatch(figure.text):
        is_vague = figure.before.endswith(("几", "幾", "数", "數"))
        return not is_vague and (figure.scale > 1 or _CHINESE_UNIT.match(figure.after) is not None)
    return re.split("[ -]", fold(figure.text))[0] in CARDINALS


def _is_counted_otherwise(figure: Quantity, stated: Stated) -> bool:
    """As when the claim has seven engineers, and the evidence five engineers."""
    thing = _COUNTED_THING.match(figure.after)
    is_count = figure.readings[0].value > 2 and (fold(figure.text) in CARDINALS or _CHINESE_COUNT.match(figure.text))
    return bool(thing and is_count) and any(
        thing and other.after.startswith(thing[0]) and other.readings and other.readings[0].value > 1
        for other in stated.quantities
    )
