"""Working: the formula that an author puts after a derived figure, as in `2.03{=6132/3016}`, and its check.

A figure that the author proposes or assumes is followed by `{mine}`.
"""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from app.text.digits import Reading
from app.text.formulas import FUNCTIONS, Formula, read_formula
from app.text.inline import LITERALS
from app.text.numbers import as_written, read_claim, unheld_figures
from app.text.numerals import fraction_in
from app.text.operands import Grounding, Powers
from app.text.quantities import CURRENCY, Quantity
from app.text.rounding import hedge_of, rounded_from
from app.text.scales import TABLE_SCALES
from app.text.stated import Stated

_BRACES = re.compile(
    rf"{LITERALS.pattern}| ?\\?[{{｛]{{1,2}} ?(?:[=＝≈](?P<formula>[^{{}}｛｝]*?)|(?P<mine>(?i:mine)) ?)"
    r"\\?[}｝]{1,2}"
)
_REACH = 40  # the characters of unit words that may stand between a figure and its working
_LEAD = re.compile(rf"(?:(?<![\w%×)])[-−+])?(?:[a-z]{{0,2}}{CURRENCY} ?)?$|百分之$")
_UNIT = re.compile(r"[x×倍](?![a-z])| ?[kmgt]i?b/s\b")
_LAST_WORDS = re.compile(r"(?:\b(?:an?|one|two|three)[ -])?\w+(?=\W*$)")
_JOINT = re.compile(r"%? ?(?:[-–—:×x/]|to|or) ?\W?")
_LOOSE_FRACTION = 0.15  # how far "a third" or "double" may be out


class Working(NamedTuple):
    figure: str  # as it stands in the prose
    formula: str  # empty for a figure of the author's own


def take_working(text: str) -> tuple[str, list[Working]]:
    """The prose without its braces, and what they held. Those in code or LaTeX are left alone."""
    pieces: list[str] = []
    braces: list[tuple[int, str]] = []
    done = length = 0
    for found in _BRACES.finditer(text):
        if found["mine"] or found["formula"] is not None:
            pieces.append(text[done : found.start()])
            done, length = found.end(), length + len(pieces[-1])
            braces.append((length, "" if found["mine"] else found["formula"].strip() or "?"))
    if not braces:
        return text, []
    prose = "".join([*pieces, text[done:]])
    figures = read_claim(prose).figures.quantities
    working: list[Working] = []
    for place, formula in reversed(braces):  # in `20–43%{=a}{=b}`, the last belongs to the last
        figures = [each for each in figures if each.start < place]
        if taken := _worked(figures, place, formula):
            figures = figures[: figures.index(taken[0])]
            working.append(Working(_written(prose, taken[0], taken[-1]), formula))
        elif formula or _LAST_WORDS.search(prose[max(place - _REACH, 0) : place]):
            words = _LAST_WORDS.search(prose[max(place - _REACH, 0) : place])
            working.append(Working(words[0] if words else "", formula))
    return prose, working[::-1]


def faults(prose: str, working: Sequence[Working], evidence: Sequence[str]) -> list[str]:
    """Why a sentence fails the check by code, in words that its author can act on. Nothing is taken as derived unless
    its working is shown."""
    claim = read_claim(prose)
    spans = _spans(prose, working)
    figures = [[each for each in claim.figures.quantities if start <= each.start < end] for start, end in spans]
    grounds = [*evidence, *(each.figure for each in working if not each.formula)]
    reasons = {place: "" for place, each in enumerate(working) if each.formula}
    while reasons:  # a result may be an operand of any other formula
        stated = Stated(grounds)
        reasons = {place: _fault(working[place], figures[place], stated) for place in reasons}
        if not (sound := [place for place, reason in reasons.items() if not reason]):
            break
        grounds = [*grounds, *(_as_evidence(working[place], figures[place]) for place in sound)]
        reasons = {place: reason for place, reason in reasons.items() if reason}
    stated = Stated(grounds)
    unheld = [each for each in unheld_figures(claim, stated) if not any(each in worked for worked in figures)]
    missing = as_written(claim, unheld, stated)
    return [*dict.fromkeys(reasons.values()), *([_lacking(missing)] if missing else [])]


def _worked(figures: list[Quantity], place: int, formula: str) -> list[Quantity]:
    """The figure before the braces, past any year that dates it. `{mine}` takes the whole of 15–20 or 3:30."""
    near = [each for each in figures if place - each.end <= _REACH]
    if near and fraction_in(near[-1].source.folded[max(near[-1].start - 2, 0) : place]) and not near[-1].digits:
        return []
    is_about_years = not formula or re.search(r"\b(?:19|20)\d\d\b", formula)
    amounts = [each for each in near if is_about_years or not each.is_year] or near
    amounts = [each for each in amounts if each.digits or (each is near[-1] and place - each.end < 12)] or amounts
    taken = amounts[-1:]
    for earlier in reversed(figures[: figures.index(taken[0])] if taken and not formula else []):
        if not _JOINT.fullmatch(earlier.source.folded, earlier.end, taken[0].start):
            break
        taken.insert(0, earlier)
    return taken


def _written(prose: str, first: Quantity, last: Quantity) -> str:
    lead, unit = _LEAD.search(first.before), _UNIT.match(last.after)
    if last.measure and not unit:
        unit = re.match(r"[ -]?(?:[a-z]+|\w\w?)", last.after)
    return prose[first.start - len(lead[0] if lead else "") : last.end + len(unit[0] if unit else "")]


def _spans(prose: str, working: Sequence[Working]) -> list[tuple[int, int]]:
    """Where each figure stands. The working is in the order of the prose."""
    spans = [(0, 0)]
    for each in working:
        whole = re.compile(rf"(?<![\d.,]){re.escape(each.figure)}(?![.,]?\d)")
        found = whole.search(prose, spans[-1][1]) or whole.search(prose)
        spans.append(found.span() if found else (0, 0))
    return spans[1:]


def _as_evidence(working: Working, figures: list[Quantity]) -> str:
    """The first figure of "3–5 million" has its scale from the last."""
    if figures and figures[0].scale > 1 and figures[0].text == figures[0].digits:
        return f"{figures[0].readings[0].value:.0f} in all"
    return working.figure


def _fault(working: Working, figures: list[Quantity], stated: Stated) -> str:
    """Empty if some reading of the formula is sound. Otherwise it is about the one that comes closest."""
    figures = figures or read_claim(working.figure).figures.quantities
    if not figures and not fraction_in(working.figure.lower()):
        return f"No figure stands straight before the working {working.formula}."
    allowed = f"numbers, + - * / ** and {', '.join(FUNCTIONS)}"
    reasons = [f"The working {working.formula[:80]} cannot be read. It may hold only {allowed}."]
    for formula in read_formula(working.formula):
        grounding = Grounding(formula, stated)
        if unstated := grounding.unstated():
            reasons.insert(len(reasons) - 1, _lacking(unstated, f", in the working for {working.figure}"))
        elif reason := _wrong_result(working, figures, formula, grounding):
            reasons.insert(0, reason)
        else:
            return ""
    return reasons[0]


def _wrong_result(working: Working, figures: list[Quantity], formula: Formula, grounding: Grounding) -> str:
    result, powers = formula.compute(), grounding.powers()
    if not math.isfinite(result):
        return f"{working.formula} has no value."
    if not grounding.rests_on_evidence():
        return f"{working.formula} does not work out {working.figure} from figures of the cited evidence."
    if powers is not None and not powers:
        return f"{working.formula} adds figures that are on different scales. Write them all on one."
    if fraction := fraction_in(working.figure.lower()):
        is_right = any(abs(abs(each) / fraction - 1) <= _LOOSE_FRACTION for each in (result, result / 100))
    else:
        is_right = _gives(result, powers, figures[0]) and not (result < 0 and working.figure.startswith("+"))
    return "" if is_right else f"{working.formula} gives {_shown(result, powers, figures)}, not {working.figure}."


def _gives(result: float, powers: Powers, figure: Quantity) -> bool:
    """Signs are left to the checker, since "fell 43%" and "(4,784)" have none."""
    scales = {1, 0.01, *TABLE_SCALES} if powers is None else {10.0**power for power in powers}
    if figure.is_percent:
        scales = {100 * scale for scale in scales}
    elif figure.scale == 1 and not figure.is_multiple:
        # Its unit may be in a header, or be the operands' own.
        in_header = {scale / unit for scale in scales for unit in TABLE_SCALES if figure.is_cell and scale >= 1e3}
        scales = {1, *scales, *in_header, *(100 * scale for scale in scales if figure.is_cell or figure.may_be_percent)}
    ranges = [rounded_from(reading, hedge_of(figure), to_last_digit=True) for reading in figure.readings]
    return any(low <= abs(result) * scale <= high for low, high in ranges for scale in scales)


def _shown(result: float, powers: Powers, figures: list[Quantity]) -> str:
    """On the scale of the figure that it should have given, and a little more exact."""
    figure = figures[0] if figures and figures[0].readings else None
    if figure is None:
        return f"{result:,.2f}"
    written = Reading(*figure.readings[0]).times(1 / figure.scale)
    in_figures_unit = (100 if figure.is_percent else 1) / figure.scale
    scales = (
        [10.0**power * in_figures_unit for power in powers or {0}] if figure.scale > 1 or figure.is_percent else [1]
    )
    value = result * max(scales)
    decimals = max(-round(math.log10(written.step)), 0)
    digits = f"{value:,.{decimals}f}" if abs(value) >= 10 * written.step else f"{value:.2g}"
    return digits + figure.text.removeprefix(figure.digits) * bool(figure.digits)


def _lacking(figures: Sequence[str], where: str = "") -> str:
    return f"The cited evidence does not hold {', '.join(figures)}{where}."
