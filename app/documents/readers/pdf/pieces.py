"""The glyphs that a reader sees, gathered into pieces of text."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from app.documents.readers.layout.page import PrintedPiece, PrintedRule
from app.documents.readers.pdf.drawings import PageDrawings, turned
from app.documents.readers.pdf.glyphs import SLANTED, Glyphs
from app.documents.readers.pdf.native import Flags, Floats, Indexes

_CURRENCIES = [ord(sign) for sign in "$€£¥"]
_MOST_BOXES = 2_000
_MOST_SIGNS = 200
_CUT_FIGURE = re.compile(r"\d[.,]\|\d|\d\|[.,]\d")
_SPACED_OUT = re.compile(r" ?[A-ZÀ-Þ](?: [A-Za-zÀ-ÿ]){2,}")


def pieces_of(glyphs: Glyphs) -> list[PrintedPiece]:
    """The glyphs all run in one direction."""
    left, right, size = glyphs.box[:, 0], glyphs.box[:, 2], glyphs.size
    gap = np.concatenate([[0], left[1:] - right[:-1]]) / size
    tracking = np.minimum(np.roll(gap, 1), np.roll(gap, -1)).clip(0)
    # From Hebrew to Myanmar, a box often holds only the letter's ink, and so leaves gaps within a word.
    is_shaped = (glyphs.code >= 0x590) & (glyphs.code < 0x10A0)
    spaced = glyphs.spaced | (gap - tracking > np.where(is_shaped | np.roll(is_shaped, 1), 0.3, 0.13))
    breaks = np.abs(np.diff(glyphs.baseline, prepend=np.inf)) > 0.08 * size
    if glyphs.quarter[0] == SLANTED:
        spaced = glyphs.spaced
    else:
        breaks |= (gap > 0.4 + 0.5 * glyphs.style[:, 2]) | (np.diff(left, prepend=0) < -size)
        # A currency sign that stands by itself may be nearer to the figure before it than to its own.
        breaks[:-1] |= np.isin(glyphs.code[:-1], _CURRENCIES) & spaced[:-1] & spaced[1:]
    starts = np.flatnonzero(breaks)
    ends = np.append(starts[1:], len(glyphs))
    letters = glyphs.text.copy()
    letters[spaced] = " " + letters[spaced]
    spelling = letters.tolist()
    middles = (starts + ends) // 2
    return list(
        map(
            PrintedPiece,
            [
                _closed_up("".join(spelling[start:end]))
                for start, end in zip(starts.tolist(), ends.tolist(), strict=True)
            ],
            np.minimum.reduceat(left, starts).tolist(),
            np.maximum.reduceat(right, starts).tolist(),
            glyphs.baseline[middles].tolist(),
            size[middles].tolist(),
            range(len(starts)),
            *(np.add.reduceat(glyphs.style, starts) / (ends - starts)[:, None]).T.tolist(),
        )
    )


def _closed_up(text: str) -> str:
    return " " + text.replace(" ", "") if _SPACED_OUT.fullmatch(text) else text


def drawn_signs(drawings: PageDrawings, quarter: int, pieces: list[PrintedPiece]) -> list[PrintedPiece]:
    """Browsers draw a list's bullets, and word processors a form's boxes, as small shapes in front of the words."""
    shapes, outlines = turned(drawings.shapes, quarter), turned(drawings.outlines, quarter)
    boxes = {tuple(box): _is_ticked(box, shapes, outlines) for box in _squares(outlines, 7, 16)}
    # Boxes that are all alike are more likely a chart's key.
    signs = [(box, "☐☒"[ticked]) for box, ticked in boxes.items() if len(set(boxes.values())) == 2]
    signs += [(tuple(dot), "•") for dot in _squares(shapes, 2, 7)]
    if not signs or not pieces:
        return []
    left, baseline, size = np.array([(piece.left, piece.baseline, piece.size) for piece in pieces]).T
    led: dict[int, PrintedPiece] = {}
    for (start, top, end, bottom), sign in signs:
        is_level = np.abs(baseline - 0.3 * size - (top + bottom) / 2) < 0.25 * size
        fits = end - start < size * (0.5 if sign == "•" else 2)
        for number in np.flatnonzero(is_level & fits & (end < left) & (left < end + 1.5 * size))[:1]:
            led.setdefault(number, replace(pieces[number], text=f" {sign}", left=start, right=end))
    return list(led.values())


def _squares(shapes: Floats, least: float, most: float) -> Floats:
    width, height = (shapes[:, 2:] - shapes[:, :2]).T
    return shapes[np.flatnonzero((width > least) & (width <= most) & (np.abs(width - height) < 0.3))[:_MOST_SIGNS]]


def _is_ticked(box: Floats, shapes: Floats, outlines: Floats) -> bool:
    """It holds another stroke, or a smaller shape."""
    strokes, inner = (
        each[(each[:, :2] > box[:2] - 1).all(1) & (each[:, 2:] < box[2:] + 1).all(1)] for each in (outlines, shapes)
    )
    return len(strokes) > 1 or bool((inner[:, 2] - inner[:, 0] < 0.75 * (box[2] - box[0])).any())


def hidden(glyphs: Glyphs, drawings: PageDrawings) -> Flags:
    """Off the page, white on white, or drawn with no ink. Inkless text over a picture is what OCR read in it."""
    unseen = ~lie_on(glyphs, drawings.sheet)
    if glyphs.invisible.any():
        unseen |= glyphs.invisible & ~lie_on(glyphs, drawings.pictures)
    if glyphs.white.any():
        unseen[glyphs.white] |= ~lie_on(glyphs[glyphs.white], np.concatenate([drawings.pictures, drawings.shapes]))
    return unseen


def lie_on(glyphs: Glyphs, grounds: Floats) -> Flags:
    """Which glyphs have one of the boxes under them. With too many boxes to try, all are taken to."""
    found = np.full(len(glyphs), len(grounds) > _MOST_BOXES)
    x, y = (glyphs.box[:, :2] + glyphs.box[:, 2:]).T / 2
    for quarter in np.flatnonzero(np.bincount(glyphs.quarter)).tolist():
        for left, top, right, bottom in turned(grounds[:_MOST_BOXES], quarter % 4).tolist():
            found |= (glyphs.quarter == quarter) & (left <= x) & (x <= right) & (top <= y) & (y <= bottom)
    return found


def struck_out(glyphs: Glyphs, rules: Sequence[PrintedRule]) -> Flags:
    """A line through the middle of some words, which starts and ends with them as a chart's grid line does not."""
    struck = np.zeros(len(glyphs), bool)
    downward = np.argsort(glyphs.baseline - 0.3 * glyphs.size)
    waists = (glyphs.baseline - 0.3 * glyphs.size)[downward]
    reach = 0.16 * float(np.median(glyphs.size))
    heights = np.array([rule.y for rule in rules])
    firsts, lasts = np.searchsorted(waists, heights - reach), np.searchsorted(waists, heights + reach)
    borders = {rules[number][1:] for number in np.flatnonzero(lasts == firsts).tolist()}
    for number in np.flatnonzero(lasts > firsts)[:_MOST_BOXES].tolist():
        rule, level = rules[number], downward[firsts[number] : lasts[number]]
        if rule[1:] in borders and rule.right - rule.left > 100:  # one of a box's lines, out of place
            continue
        middles = (glyphs.box[level, 0] + glyphs.box[level, 2]) / 2
        crossed = level[(rule.left < middles) & (middles < rule.right)]
        struck[crossed] |= len(crossed) > 0 and _strikes(rule, glyphs, crossed)
    return struck


def _strikes(rule: PrintedRule, glyphs: Glyphs, crossed: Indexes) -> bool:
    """A chart's tick may cross a label, but nobody strikes out a figure as far as its decimal point."""
    first, last = crossed.min(), crossed.max()
    left, right, size = glyphs.box[crossed, 0], glyphs.box[crossed, 2], glyphs.size[first]
    for cut in (first, last + 1):
        around = range(max(cut - 2, 0), min(cut + 2, len(glyphs)))
        if _CUT_FIGURE.search(
            "".join("|" * int(at == cut) + " " * int(glyphs.spaced[at]) + glyphs.text[at] for at in around)
        ):
            return False
    overhang = max(left.min() - rule.left, rule.right - right.max())
    return bool(overhang < 0.7 * size and (right - left).sum() > 0.5 * (rule.right - rule.left))


def closed_over(glyphs: Glyphs, struck: Flags) -> Glyphs:
    """Without the struck glyphs. What directly follows them takes their room, or the gap would part two cells."""
    starts, ends = (np.flatnonzero(np.diff(struck, prepend=False, append=False))[side::2] for side in (0, 1))
    for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
        is_level = end < len(glyphs) and abs(glyphs.baseline[end] - glyphs.baseline[start]) < 1
        if is_level and abs(glyphs.box[end, 0] - glyphs.box[end - 1, 2]) < 0.7 * glyphs.size[end]:
            glyphs.box[end, 0] = glyphs.box[start, 0]
    return glyphs.without(struck)
