"""Working: the formula that an author puts after a derived figure, as in `2.03{=6132/3016}`, and its check.

A figure that the author proposes or assumes is followed by `{mine}`.
"""

import math
import re
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from app.text.arithmetic import lacking, why_wrong
from app.text.inline import LITERALS
from app.text.numbers import as_written, read_claim, unheld_figures
from app.text.numerals import fraction_in
from app.text.quantities import CURRENCY, Quantity
from app.text.stated import Inventory, Stated

_BRACES = re.compile(
    rf"{LITERALS.pattern}| ?\\?[{{｛]{{1,2}} ?(?:[=＝≈](?P<formula>[^{{}}｛｝]*?)|(?P<mine>(?i:mine)) ?)"
    r"\\?[}｝]{1,2}"
)
_REACH = 40  # the characters of unit words that may stand between a figure and its working
_MOST_JOINED = 4  # figures under one {mine}
_MOST_STEPS = 8  # of working that builds on working
_SIGN_AND_CURRENCY = re.compile(rf"(?:(?<![\w%×)])[-−+])?(?:[a-z]{{0,2}}{CURRENCY} ?)?$|百分之$")
_TIMES = re.compile(r"[x×倍](?![a-z])")
_UNIT = re.compile(r"[ -]?(?:[a-z]+(?:/[a-z]+)?|\w\w?)")
_LAST_WORDS = re.compile(r"(?:\b(?:an?|one|two|three)[ -])?\w+(?=\W*$)", re.IGNORECASE)
_JOINT = re.compile(r" ?(?:[-–—:×x/]|to|or) ?\W?")
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")


class Derivation(NamedTuple):
    figure: str  # as it stands in the prose
    formula: str  # empty for a figure of the author's own


def take_working(text: str) -> tuple[str, list[Derivation]]:
    """The prose without its braces, and what they held. Those in code or LaTeX are left alone."""
    prose, braces = _without_braces(text)
    if not braces:
        return text, []
    claim = read_claim(prose)
    untaken = list(claim.figures.quantities)
    working = []
    for place, formula in reversed(braces):  # in `20–43%{=a}{=b}`, the last belongs to the last
        del untaken[bisect_left(untaken, place, key=lambda each: each.start) :]
        if figure := _in_words(claim, place, formula):
            working.append(Derivation(figure, formula))
        elif taken := _figures_before(place, untaken[-_MOST_JOINED:], formula):
            del untaken[untaken.index(taken[0], -min(_MOST_JOINED, len(untaken))) :]
            working.append(Derivation(_written(taken), formula))
        elif formula:
            working.append(Derivation("", formula))
    return prose, working[::-1]


def faults(prose: str, working: Sequence[Derivation], evidence: Sequence[str]) -> list[str]:
    """Why a sentence fails the check by code, in words that its author can act on."""
    claim = read_claim(prose)
    figures = _locate(working, claim.figures.quantities)
    grounds = [*evidence, *(each.figure for each in working if not each.formula)]
    reasons = {each: "" for each in working if each.formula}
    for _ in range(_MOST_STEPS):
        stated = Stated(grounds)
        reasons = {each: why_wrong(*each, _first(each, figures), stated) for each in reasons}
        if not (sound := [each for each, reason in reasons.items() if not reason]):
            break
        grounds = [*grounds, "; ".join(_as_evidence(each, _first(each, figures)) for each in sound)]
        reasons = {each: reason for each, reason in reasons.items() if reason}
    stated = Stated(grounds)
    worked = {figure for each in figures.values() for figure in each}
    unheld = [each for each in unheld_figures(claim, stated) if each not in worked]
    missing = as_written(claim, unheld, stated)
    hint = " A table that it cites gives no unit: also cite a passage that does." * any(map(stated.lacks_unit, unheld))
    return [*dict.fromkeys(reasons.values()), *([lacking(missing) + hint] if missing else [])]


def _without_braces(text: str) -> tuple[str, list[tuple[int, str]]]:
    """The prose, and each formula with its place in it."""
    pieces, braces = [], []
    done = length = 0
    for found in _BRACES.finditer(text):
        if found["mine"] or found["formula"] is not None:
            pieces.append(text[done : found.start()])
            done, length = found.end(), length + len(pieces[-1])
            braces.append((length, "" if found["mine"] else found["formula"].strip() or "?"))
    return "".join([*pieces, text[done:]]), braces


def _in_words(claim: Inventory, place: int, formula: str) -> str:
    """The "a third" before a formula, or the date before `{mine}`."""
    if not formula:
        return next((each.text for each in claim.dates if 0 <= place - each.start - len(each.text) <= len("**")), "")
    words = _LAST_WORDS.search(claim.figures.text, max(place - _REACH, 0), place)
    return words[0] if words and fraction_in(words[0]) else ""


def _figures_before(place: int, figures: list[Quantity], formula: str) -> list[Quantity]:
    """A formula's figure may lie behind a year that dates it. `{mine}` takes the whole of 15–20 or 3:30."""
    near = [
        each for each in figures if place - each.end <= _REACH and ";" not in each.after[: max(place - each.end, 0)]
    ]
    is_about_years = not formula or _YEAR.search(formula)
    amounts = [each for each in near if each.digits and (is_about_years or not each.is_year)]
    is_spelled = near and not near[-1].digits and not (amounts and near[-1].readings[0].value == 1)
    taken = (near if is_spelled else amounts or near)[-1:]
    for earlier in reversed(figures[: figures.index(taken[0])] if taken and not formula else []):
        if not _JOINT.fullmatch(earlier.source.folded, earlier.end, taken[0].start):
            break
        taken.insert(0, earlier)
    return taken


def _written(figures: Sequence[Quantity]) -> str:
    """With its sign, its currency and its unit."""
    first, last = figures[0], figures[-1]
    lead, unit = _SIGN_AND_CURRENCY.search(first.before), (_UNIT if last.measure else _TIMES).match(last.after)
    start, end = first.start - len(lead[0] if lead else ""), last.end + len(unit[0] if unit else "")
    return first.source.text[start:end].replace("**", "").replace(")", "")


def _locate(working: Sequence[Derivation], figures: list[Quantity]) -> dict[Derivation, list[Quantity]]:
    """The prose's figures that each piece of working is about."""
    runs: dict[str, list[Quantity]] = {}
    for start in range(len(figures) if working else 0):
        for run in (figures[start : start + length] for length in range(1, _MOST_JOINED + 1)):
            runs.setdefault(_written(run), []).extend(run)
    return {each: runs.get(each.figure, []) for each in working}


def _first(working: Derivation, located: dict[Derivation, list[Quantity]]) -> Quantity | None:
    return next(iter(located[working] or read_claim(working.figure).figures.quantities), None)


def _as_evidence(working: Derivation, figure: Quantity | None) -> str:
    """The first figure of "3–5 million" has its scale from the last."""
    if figure and figure.scale > 1 and figure.text == figure.digits:
        return f"{figure.digits}e{math.log10(figure.scale):.0f}"
    return working.figure
