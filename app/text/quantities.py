"""Finds the figures in a text, in digits or in words, with their scales."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

from app.text.digits import DIGITS, UNSPACED_DIGITS, Worth, read_digits
from app.text.language import detect_language
from app.text.numerals import CHINESE_NUMERALS, NUMBER_WORDS, SPANISH_ONLY, chinese_value, spelled_values
from app.text.scales import LETTER_SCALES, MEASURES, UNSPACED_SCALE, Measure, scale_of
from app.text.scripts import CJK, MARKS
from app.text.terms import fold

SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
WORD = rf"(?:[^\W\d_{SUPERSCRIPTS}{CJK}]|[{MARKS}]){{1,30}}"
CURRENCY = r"(?:[$€£¥₹₩₽₺]|(?<![a-z])(?:usd|eur|gbp|jpy|chf|cny|rmb|brl|inr|cad|aud|rs\.?))"

_LARGEST_SCALE = 1e18

_HAN = f"[{CHINESE_NUMERALS}]"
_PART = r"\d[\d,]{0,4}(?:[千百천백]\d{0,3})*"
_NUMBER = (
    rf"(?P<compound>(?:{_PART}[兆亿億万萬조억만](?:(?<=[조억만]) )?){{1,3}}{_PART}[亿億万萬억만]?(?<!,)(?![\d.,年년]))"
    rf"|(?P<chinese>{_HAN}{{1,20}}(?:[点點][零一二三四五六七八九]{{1,6}}[万萬亿億]{{0,2}})?)|(?P<digits>%s)"
)
_NUMBERS = {
    spaced: re.compile(rf"(?=[\d.]|{_HAN})(?:{_NUMBER % (DIGITS if spaced else UNSPACED_DIGITS)})")
    for spaced in (True, False)
}
_EXPONENT = rf"(?:(?P<raised>⁻?[{SUPERSCRIPTS}]{{1,2}})(?![{SUPERSCRIPTS}])|\^[{{(]?(?P<typed>[-−+]?\d\d?)(?!\d)[}})]?)"
_TIMES_POWER = re.compile(rf" ?(?:[×x*·]|\\times|\\cdot) ?10{_EXPONENT}|e(?P<short>[-−+]?\d\d?)(?!\w)")
_POWER = re.compile(_EXPONENT)
_LOWERED = str.maketrans(f"{SUPERSCRIPTS}⁻−", "0123456789--")
_CLOSING = r"(?:\)|\*\*)?"  # as in (11)% and **4.8** billion
_SCALE = re.compile(rf"{_CLOSING}(?:[多余餘]?[ -]?((?:{UNSPACED_SCALE})+)|(?: de |-|\s{{0,2}})({WORD}))")
_PERCENT = re.compile(
    rf"{_CLOSING}\s?(?:\\?[%٪]|per ?cent(?:age points?)?|pct\b|por ?ci?ento|pour ?cent|pro[czs]ent|persen"
    r"|процент|відсот|प्रतिशत|퍼센트|パーセント|p\.?p\b|pontos? percentua[lis]+|puntos? porcentuale?s?"
    r"|[个個]百分[点點])|-percent|(?P<tenths>成)(?![员員本功为為立])"
)
_MARKED_BEFORE = re.compile(
    rf"(?:(?P<currency>{CURRENCY})[ (−-]{{0,3}}|(?P<percent>百分之|yuzde |(?<![\d)] )(?<![\d)])%))$"
)
_MULTIPLE = re.compile(r"[x×](?![a-z]| ?\d)| ?(?:times\b|-?fold\b|ve[zc]es\b|倍)")
_MODEL_X = re.compile(r"\d{3}X")
_BETWEEN_COMMAS = re.compile("[^, ]+")
_BASIS_POINTS = re.compile(r"[ -]?(?:basis[ -]points?|bps?\b|[个個]基[点點])")
_MEASURE = re.compile(rf"[ -]?(?:([a-z]+?)s?(?![a-z])|({'|'.join(name for name in MEASURES if not name.isascii())}))")
_CELL_END = re.compile(rf"[)*{SUPERSCRIPTS} ]*(?:$|[\n\t|;→]|[—–-](?!\S)|(?<= )[$€£¥(+−~ -]*\d)")
_LINK = re.compile(rf" ?(?:(?P<dash>[-–—~至到])|(?:, )?(?:to|and|or|a|e|y|bis)|,) ?(?:\w{{0,2}}{CURRENCY} ?)?")
_LATIN_WORD = re.compile("[a-z]+")
_WORD_LINK = re.compile("[ -]| (?:and|y|e) ")
_YEAR = re.compile(r"1[0-9]{3}|2[01][0-9]{2}")
_HAS_DECIMAL_POINTS = re.compile(
    r"in (?:thousand|[mb]illion)s\b|[$£](?:m|bn)\b|\d(?: (?:[mb]|tr)illion\b|bn\b|,\d{3}(?:\.\d|,\d{3}))"
)
_HAS_A_LANGUAGE = re.compile(rf"\b(?:the|of|and|to|was|were|is|millions)\b|\d\.\d\d?(?![\d.])|[{CJK}]")


@dataclass(slots=True, eq=False)
class Quantity:
    """A figure at its place in a text. A version such as 3.11.7 has no reading."""

    source: "FoldedText"
    start: int
    end: int
    readings: tuple[Worth, ...]
    digits: str = ""  # empty if it is written in words
    scale: float = 1  # of its own scale words, which the readings include
    is_percent: bool = False
    may_be_percent: bool = False  # as the 3 of "3 or 4%"
    is_money: bool = False
    is_multiple: bool = False
    measure: Measure | None = None
    parts: list["Quantity"] = field(default_factory=list)  # 980 222 may be two figures, and 10³ a figure and a note

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def before(self) -> str:
        """Folded, as is `after`."""
        return self.source.folded[max(self.start - 30, 0) : self.start]

    @property
    def after(self) -> str:
        return self.source.folded[self.end : self.end + 30]

    @property
    def is_bare(self) -> bool:
        """Nothing about it says that it is an amount."""
        return self.scale == 1 and not (self.is_percent or self.is_money or self.is_multiple or self.measure)

    @property
    def is_unscaled(self) -> bool:
        """A table's unit could apply to it."""
        is_otherwise = self.is_percent or self.is_multiple or self.measure or self.is_year
        return bool(self.digits) and self.scale == 1 and not is_otherwise

    @property
    def is_year(self) -> bool:
        return len(self.digits) == 4 and self.is_bare and _YEAR.fullmatch(self.digits) is not None

    @property
    def is_cell(self) -> bool:
        """No words follow it, so that its unit may stand in a header."""
        return bool(self.digits) and _CELL_END.match(self.source.folded, self.end) is not None


class FoldedText:
    """A text, and the quantities in it."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.folded = fold_in_place(text)
        found = sorted([*self._in_digits(0, len(text), spaced=True), *self._in_words()], key=lambda each: each.start)
        self.quantities = list(_without_overlaps(found))
        for first, second in reversed(list(pairwise(self.quantities))):
            if (second.scale > 1 or second.is_percent or second.may_be_percent) and not first.is_year:
                _share_unit(first, second)

    @cached_property
    def language(self) -> str:
        return detect_language(self.text)[:2]

    @cached_property
    def _has_decimal_points(self) -> bool:
        """Only if it is plain: a row of figures is in no language, and Spanish has both customs."""
        if _HAS_DECIMAL_POINTS.search(self.folded):
            return True
        return bool(_HAS_A_LANGUAGE.search(self.folded)) and self.language in ("en", "zh", "ja", "ko")

    def _in_digits(self, start: int, end: int, spaced: bool) -> Iterator[Quantity]:
        for found in _NUMBERS[spaced].finditer(self.folded, start, end):
            if not (digits := found["digits"]):
                value = chinese_value(found[0])
                scale = scale_of(found[0][-1]) if value >= 1e4 else 1
                yield self._marked(Quantity(self, *found.span(), (_spoken(value),), scale=scale))
            elif (readings := self._readings(digits)) or "," not in digits:
                figure = self._marked(self._scaled(Quantity(self, *found.span(), readings, digits)))
                figure.parts += self._in_digits(*found.span(), spaced=False) if " " in digits else ()
                yield figure
            else:
                for part in _BETWEEN_COMMAS.finditer(self.folded, *found.span()):
                    yield Quantity(self, *part.span(), self._readings(part[0]), part[0])

    def _readings(self, digits: str) -> tuple[Worth, ...]:
        by_mark = read_digits(digits)
        readings = tuple(dict.fromkeys(by_mark.values()))
        return (by_mark["."],) if len(readings) > 1 and self._has_decimal_points else readings

    def _in_words(self) -> Iterator[Quantity]:
        if NUMBER_WORDS.isdisjoint(_LATIN_WORD.findall(self.folded)):
            return
        runs: list[list[re.Match[str]]] = []
        for word in _LATIN_WORD.finditer(self.folded):
            if word[0] in NUMBER_WORDS and (word[0] not in SPANISH_ONLY or self.language == "es"):
                if not (runs and _WORD_LINK.fullmatch(self.folded, runs[-1][-1].end(), word.start())):
                    runs.append([])
                runs[-1].append(word)
        for run in runs:
            for value in spelled_values(word[0] for word in run[:20]):
                scale = scale_of(run[-1][0]) if value >= 1e3 else 1
                yield self._marked(Quantity(self, run[0].start(), run[-1].end(), (_spoken(value),), scale=scale))

    def _scaled(self, figure: Quantity) -> Quantity:
        """Takes in the power of ten or the scale words that follow it."""
        if power := _TIMES_POWER.match(self.folded, figure.end):
            _scale_up(figure, 10.0 ** _exponent(power), power.end())
        elif figure.digits in ("2", "10") and (power := _POWER.match(self.folded, figure.end)):
            _raise(figure, power)
        while (word := _SCALE.match(self.folded, figure.end)) and (scale := scale_of(word[1] or word[2])) > 1:
            if figure.scale * scale > _LARGEST_SCALE:
                break
            _scale_up(figure, scale, word.end())
        if word and figure.scale == 1 and word[0].strip(" ") in LETTER_SCALES:
            self._scale_by_letter(figure, word)
        return figure

    def _scale_by_letter(self, figure: Quantity, letter: re.Match[str]) -> None:
        """$5m, 5M and 5k are amounts, but 5m may be metres, and 3.14t a name."""
        marked = _MARKED_BEFORE.search(self.folded, max(figure.start - 8, 0), figure.start)
        is_scale = (marked and marked["currency"]) or self.text[figure.end : letter.end()] in ("k", "M", "B", "b")
        if is_scale:
            _scale_up(figure, LETTER_SCALES[letter[2]], letter.end())
        else:
            figure.readings += tuple(reading.times(LETTER_SCALES[letter[2]]) for reading in figure.readings)

    def _marked(self, figure: Quantity) -> Quantity:
        """Notes what kind of amount it is."""
        folded = self.folded
        if before := _MARKED_BEFORE.search(folded, max(figure.start - 8, 0), figure.start):
            figure.is_money, figure.is_percent = bool(before["currency"]), bool(before["percent"])
        if percent := _PERCENT.match(folded, figure.end):
            figure.is_percent, figure.end = True, percent.end()
            figure.readings = tuple(reading.times(10 if percent["tenths"] else 1) for reading in figure.readings)
        elif _BASIS_POINTS.match(folded, figure.end):
            figure.may_be_percent = True
            figure.readings += tuple(reading.times(0.01) for reading in figure.readings)
        elif _MULTIPLE.match(folded, figure.end) and not _MODEL_X.match(self.text, figure.start):
            figure.is_multiple = True
        elif unit := _MEASURE.match(folded, figure.end):
            figure.measure = MEASURES.get(unit[1] or unit[2]) or MEASURES.get(unit[0].strip(" -"))
        return figure


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        letter = chr(code)
        folded = fold(letter)
        is_separator = letter in "，⁻" or (folded.isdigit() and not letter.isdecimal())
        self[code] = folded if len(folded) == 1 and not is_separator else letter
        return self[code]


_FOLDING = _Folding()


def fold_in_place(text: str) -> str:
    """Folded letter for letter, so that offsets still hold. Superscripts stay, since they are no digits."""
    return text.lower() if text.isascii() else text.translate(_FOLDING)


def _without_overlaps(quantities: list[Quantity]) -> Iterator[Quantity]:
    """The "million" of "3 million" is no figure of its own. The numbers of "two and five" share their place."""
    start, end = 0, 0
    for each in quantities:
        if each.start >= end or (each.start, each.end) == (start, end):
            start, end = each.start, each.end
            yield each


def _share_unit(first: Quantity, second: Quantity) -> None:
    """In "3–5 million" and "3 or 4%", the last figure's unit is the first one's too."""
    link = _LINK.fullmatch(first.source.folded, first.end, second.start)
    if not link or first.scale > 1 or first.is_percent or not (first.readings and second.readings):
        return
    first.may_be_percent = second.is_percent or second.may_be_percent
    scaled = tuple(reading.times(second.scale) for reading in first.readings)
    if link["dash"] and scaled[0].value < second.readings[0].value:
        first.readings, first.scale, first.is_percent = scaled, second.scale, second.is_percent
    elif second.scale > 1:
        first.readings += scaled


def _scale_up(figure: Quantity, scale: float, end: int) -> None:
    figure.readings = tuple(reading.times(scale) for reading in figure.readings)
    figure.scale *= scale
    figure.end = end


def _raise(figure: Quantity, power: re.Match[str]) -> None:
    """A raised digit after 2 or 10 is an exponent, though it might be a footnote's mark. After any other it is one."""
    figure.parts = [replace(figure)]
    if power["raised"] != "¹":
        figure.scale = float(figure.digits) ** _exponent(power)
        figure.readings, figure.end = (Worth(figure.scale, figure.scale / 100),), power.end()


def _exponent(power: re.Match[str]) -> int:
    return int(next(filter(None, power.groups())).translate(_LOWERED))


def _spoken(value: float) -> Worth:
    """Words are as exact as their last non-zero digit: "three million" is in steps of a million."""
    whole, _, decimals = f"{value:.6f}".rstrip("0").partition(".")
    zeros = len(whole) - len(whole.rstrip("0"))
    return Worth(value, 10 ** (-len(decimals) if decimals else zeros if value >= 1e4 else 0))
