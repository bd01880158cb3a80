"""The unit that a table declares for its cells, as in "(Dollars in millions)", "Sales ($m)" or 单位：亿元."""

import re
from bisect import bisect
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate

from app.text.quantities import CURRENCY, WORD, FoldedText, Quantity
from app.text.scales import LETTER_SCALES, UNSPACED_SCALE, scale_of

Units = tuple[float, ...]  # one line may declare several: "in millions, and shares in thousands"

_LONGEST_LABEL = 400
_LONGEST_CAPTION = 160
_DECLARATION = re.compile(
    rf"(?:(?P<currency>{CURRENCY}) ?|[(|:] ?|(?<![a-z])(?:in|em|en|i|w|в) )"
    rf"(?=(?P<zeros>['‘’]?000['’]?s?(?![\d.,]))|(?P<first>{WORD})(?: (?P<second>{WORD}))?)"
)
_UNSPACED_DECLARATION = re.compile(
    rf"(?:[(|]|单位|單位|単位|단위)[^\d()|\n]{{0,8}}?(?<![一二两三四五六七八九十百千数几])((?:{UNSPACED_SCALE})+)(?!分)"
)
_PER_SHARE = re.compile(r"per[ -](?:\w+ ){0,2}(?:share|unit)|\beps\b|por acc?(?:ion|ao)|par action|je aktie|每股|1株")
_OPENS_WITH_UNIT = re.compile(r" ?\((?:\w+ )?in \w+\)")
_COUNTED = re.compile(r" (?!(?:was|has|as|is)\b)[a-z]+s\b| people")
_PERCENT_HEADER = re.compile(r"%|percent")


class TableUnits:
    def __init__(self, figures: FoldedText) -> None:
        self._lines = figures.folded.split("\n")
        self._starts = list(accumulate((len(line) + 1 for line in self._lines), initial=0))
        declaring = [line for line in self._lines if _declared(line)]
        self.declared = {unit for line in declaring for unit in _declared(line)}
        # A unit holds until the next. The first also holds above itself, since it may stand under its table.
        self._captions = list(self._captions_by_line()) if declaring else []

    def of(self, figure: Quantity) -> Units:
        """Empty for a figure that has a scale or a measure of its own, a percentage, or an amount per share."""
        may_take_one = figure.is_unscaled or (figure.is_year and figure.is_cell)
        if not self._captions or not may_take_one or _is_plain_in_prose(figure):
            return ()
        number = bisect(self._starts, figure.start) - 1
        line, (caption, header) = self._lines[number], self._captions[number]
        column = line.count("|", 0, figure.start - self._starts[number])
        heading = next((each for each in reversed(header[: column + 1]) if each.strip()), "") if column > 1 else ""
        label = _first_cell(line)
        if _PERCENT_HEADER.search(heading) or _is_per_share(figure, heading + label, caption):
            return ()
        return _declared(heading) or _declared(label) or _declared(caption)

    def _captions_by_line(self) -> Iterator[tuple[str, list[str]]]:
        """The words that declare each line's unit, and the cells of its table's header."""
        outside_columns = list(map(_for_all_columns, self._lines))
        caption = next(filter(_declared, outside_columns), "")
        header: list[str] = []
        for line, words in zip(self._lines, outside_columns, strict=True):
            is_row = bool(header) and "|" in line
            if _declared(words) and not (is_row and re.search(r"\| ?\W{0,3}\d", line)):
                caption = words
            if not is_row or _declared(line.strip("| ").partition("|")[2]):
                header = line.split("|") if "|" in line else []
            yield caption, header


def unit_captions(folded: str) -> list[str]:
    """The words of a text that declare a unit, without any figure that stands among them."""
    captions = (_for_all_columns(line) for line in folded.split("\n"))
    return [
        re.sub(r"\d[\d.,]*", "", caption)
        for caption in captions
        if len(caption) < _LONGEST_CAPTION and _declared(caption)
    ]


def _is_plain_in_prose(figure: Quantity) -> bool:
    """Prose near a table counts "4,000 employees" and prices things at "$4.52" as they are."""
    return not figure.is_cell and (_has_cents(figure) or bool(_COUNTED.match(figure.after) and not figure.is_money))


def _first_cell(line: str) -> str:
    return line[:_LONGEST_LABEL].strip("| ").partition("|")[0]


def _for_all_columns(line: str) -> str:
    """A line of text, a row's first cell, or a cell that opens with its unit and so names no column."""
    first, *others = line.strip("| ").split("|")
    return next((cell for cell in others if _OPENS_WITH_UNIT.match(cell) and _declared(cell)), first)


@lru_cache(maxsize=1_024)
def _declared(words: str) -> Units:
    scales = [*map(_scale_declared, _DECLARATION.finditer(words)), *map(scale_of, _UNSPACED_DECLARATION.findall(words))]
    return tuple(scale for scale in scales if scale >= 1e3)


def _scale_declared(found: re.Match[str]) -> float:
    if found["zeros"]:
        return 1e3
    first, second = found["first"], found["second"] or ""
    if found["currency"] and first in LETTER_SCALES:
        return LETTER_SCALES[first]
    return 1e3 if (first, second) == ("miles", "de") else scale_of(first) * scale_of(second) ** (scale_of(first) > 1)


def _is_per_share(figure: Quantity, label: str, caption: str) -> bool:
    """A row may hold both kinds, as "Dividends ($4.52 per share) 6,275" does. Its lead-in may stand on another line."""
    if _PER_SHARE.search(label) and not _declared(label):
        return _has_cents(figure) or not re.search(r"\d[.,]\d\d\b", label)
    return _has_cents(figure) and _PER_SHARE.search(caption) is not None


def _has_cents(figure: Quantity) -> bool:
    return re.search(r"[.,]\d\d$", figure.digits) is not None
