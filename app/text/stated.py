"""The figures and dates that some evidence states, and whether a claim's are among them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from app.text.dates import Date, Day, months_named, take_dates
from app.text.digits import Reading
from app.text.numerals import implied_values
from app.text.quantities import Figures, Quantity
from app.text.rounding import Hedge, hedge_of, rounded_from
from app.text.scales import MEASURES, TABLE_SCALES
from app.text.table_units import TableUnits, Units

_DECADE = re.compile(r"['’]?s\b|年代")
_DECADE_OF = re.compile(r"(?:decada de|anos) $")
_SHORT_YEAR = re.compile(r"(?:(1\d|2[01])\d\d ?[-–/] ?|['’]|\bfy ?)$")
_ROMAN = re.compile(r"\b(?=[IVX]{2})(X{0,3})(IX|IV|V?I{0,3})\b")
_ROMAN_UNITS = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
_ALONE = re.compile(r"(?:^|[\n;])[^\w\n;|]*$")
_NOTHING = re.compile(r"(?<!\S)[—–-](?!\S)|\b(?:no|not|none|nil|nothing)\b")
_VALUE = attrgetter("value")


class Amount(NamedTuple):
    """One thing that a figure may be worth: as it is written, or in its table's unit."""

    value: float
    figure: Quantity
    unit: float = 1  # the table's, where the value includes it
    units: Units = ()  # all that its table may give it

    @property
    def is_scaled(self) -> bool:
        return self.unit > 1 or self.figure.scale > 1


class Passage:
    """One text, read once however many sentences cite it."""

    def __init__(self, text: str) -> None:
        self.dates, rest = take_dates(text)
        self.figures = Figures(rest)
        self.table = TableUnits(self.figures)
        self.quantities = [each for whole in self.figures.quantities for each in (whole, *whole.parts)]

    @cached_property
    def amounts(self) -> list[Amount]:
        amounts = (
            Amount(reading.value * unit, figure, unit, units)
            for figure in self.quantities
            for units in [self.table.of(figure)]
            for reading in figure.readings
            for unit in (1, *units)
        )
        return sorted(amounts, key=_VALUE)

    @cached_property
    def loose(self) -> list[Quantity]:
        """Figures that stand by themselves, as a report's results do, and have left their table's unit behind."""
        unscaled = (each for each in self.quantities if each.scale == 1 and not each.is_percent and not each.is_year)
        return [] if self.table.declared else [each for each in unscaled if each.is_cell and _stands_alone(each)]

    @cached_property
    def numbers(self) -> set[float]:
        """Those that are no amounts: the parts of dates, shortened years and Roman numerals."""
        return {
            *(year for each in self.quantities for year in _full_years(each)),
            *(part for date in self.dates for day in date.readings for part in (day.year, day.day) if part),
            *(int(part) for date in self.dates for part in re.findall(r"\d+", date.text)),
            *(10 * len(tens) + _ROMAN_UNITS.index(units) for tens, units in _ROMAN.findall(self.figures.text)),
        }

    @cached_property
    def implied(self) -> set[float]:
        return implied_values(self.figures.folded)

    @cached_property
    def has_percents(self) -> bool:
        return "%" in self.figures.folded or "percent" in self.figures.folded


read_passage = lru_cache(maxsize=512)(Passage)


class Stated:
    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts

    @cached_property
    def passages(self) -> list[Passage]:
        return [read_passage(text) for text in self._texts]

    @property
    def quantities(self) -> list[Quantity]:
        return [figure for passage in self.passages for figure in passage.figures.quantities]

    @property
    def years(self) -> set[float]:
        numbers = {number for passage in self.passages for number in passage.numbers if number >= 1000}
        return numbers | {each.readings[0].value for each in self.quantities if each.is_year}

    def has_number(self, value: float) -> bool:
        """Exactly, and as whatever kind of figure."""
        is_amount = any(self.within(*rounded_from(Reading(value, 0))))
        return is_amount or any(value in each.numbers or value in each.implied for each in self.passages)

    def has_date(self, date: Date) -> bool:
        return (all if date.is_range else any)(map(self._has_day, date.readings))

    def has_quantity(self, figure: Quantity, units: Units = ()) -> bool:
        """`units` are those that the figure's own table declares."""
        return (
            any(self._has_amount(figure, reading, units) for reading in figure.readings)
            or self._has_in_another_form(figure)
            or ((figure.is_bare or not figure.readings) and self._has_as_number(figure))
            or (bool(figure.parts) and " " in figure.digits and all(map(self.has_quantity, figure.parts)))
        )

    def within(self, low: float, high: float) -> Iterator[Amount]:
        for amounts in chain((passage.amounts for passage in self.passages), self._loose_amounts()):
            yield from amounts[bisect_left(amounts, low, key=_VALUE) : bisect_right(amounts, high, key=_VALUE)]

    def may_be_percent(self, figure: Quantity) -> bool:
        """A column often has its percent sign only in the header or the first row."""
        if figure.is_percent or figure.may_be_percent:
            return True
        is_in_column = figure.is_bare and figure.is_cell and figure.readings[0].value <= 100
        return is_in_column and any(each.has_percents for each in self.passages if each.figures is figure.source)

    def conversions(self, reading: Reading, dimension: str = "", size: float = 0) -> Iterator[Amount]:
        """The measures that come to this in some other unit, or in the one that is given."""
        for amount in (each for passage in self.passages for each in passage.amounts if each.figure.measure):
            assert amount.figure.measure
            stated_dimension, stated_size = amount.figure.measure
            sizes = [size] if size else {each.size for each in MEASURES.values() if each.dimension == stated_dimension}
            low, high = rounded_from(reading)
            if dimension in ("", stated_dimension) and any(
                low <= amount.value * stated_size / to <= high for to in sizes
            ):
                yield amount

    def _loose_amounts(self) -> Iterator[list[Amount]]:
        units = tuple({unit for passage in self.passages for unit in passage.table.declared}) or TABLE_SCALES
        return (_in_units(passage, units) for passage in self.passages if passage.loose)

    def _has_amount(self, figure: Quantity, reading: Reading, units: Units) -> bool:
        hedge = hedge_of(figure)
        exact = Reading(reading.value, 0) if figure.is_year and not hedge else reading
        as_written = self.within(*rounded_from(exact, hedge, figure.is_percent))
        if any(self._fits(figure, reading, each, hedge, units) for each in as_written):
            return True
        # A cell's unit is in its header, which a check of the cell does not see.
        is_distinct = figure.is_cell and reading.value >= 10 * reading.step and not (figure.is_year and not units)
        is_unscaled = figure.scale == 1 and not (figure.is_percent or figure.is_multiple or figure.measure)
        scales = units or (TABLE_SCALES if is_distinct and is_unscaled else ())
        return any(
            each.is_scaled for scale in scales for each in self.within(*rounded_from(reading.times(scale), hedge))
        )

    def _fits(self, figure: Quantity, reading: Reading, amount: Amount, hedge: Hedge | None, units: Units) -> bool:
        other, is_exact = amount.figure, amount.value == reading.value
        if other.is_year and not is_exact and (figure.is_year or hedge is None):
            return False
        if units and amount.units and figure.is_cell and other.is_cell:
            return bool(set(units) & set(amount.units))
        if figure.is_percent:
            return amount.unit == 1 and self.may_be_percent(other)
        if other.is_percent:
            return figure.is_bare and (is_exact or figure.may_be_percent or figure.is_cell)
        if figure.measure and other.measure and figure.measure.dimension == other.measure.dimension:
            return 0.9 < figure.measure.size / other.measure.size < 1.1  # a megabyte is often a mebibyte
        return not (figure.is_multiple and other.is_money)

    def _has_in_another_form(self, figure: Quantity) -> bool:
        """30% as 0.3 or the reverse, 50% as "half", five minutes as 300 seconds, and 0 as a dash."""
        for reading in figure.readings:
            if figure.is_percent and reading.value % 100:
                shares = self.within(*rounded_from(Reading(reading.value / 100, 0)))
                if any(each.figure.is_bare or each.figure.is_multiple for each in shares):
                    return True
            elif figure.is_bare and 0 < reading.value < 1:
                percents = self.within(*rounded_from(Reading(reading.value * 100, 0)))
                if any(each.figure.is_percent for each in percents):
                    return True
            if figure.measure and any(self.conversions(reading, *figure.measure)):
                return True
            if not figure.is_money and any(reading.value in each.implied for each in self.passages):
                return True
            if reading.value == 0 and figure.is_cell and any(map(_NOTHING.search, self._texts)):
                return True
        return False

    def _has_as_number(self, figure: Quantity) -> bool:
        """As a year, a decade, a day of the month or the start of a version: 3.11 is in 3.11.7."""
        values = [reading.value for reading in figure.readings]
        if any(value in each.numbers for each in self.passages for value in values):
            return True
        if any(map(self.has_number, chain(_full_years(figure), _years_of_decade(figure)))):
            return True
        starts = f"{figure.digits}."
        return bool(figure.digits) and any(
            f"{other.digits}.".startswith(starts) for other in self.quantities if not other.readings
        )

    def _has_day(self, claimed: Day) -> bool:
        year_is_stated = claimed.year is None or self.has_number(claimed.year)
        days = (day for passage in self.passages for date in passage.dates for day in date.readings)
        in_month = [day for day in days if day.month == claimed.month]
        if not in_month:
            # Such as "in March of that year, on the 5th".
            day_is_stated = claimed.day is None or self.has_number(claimed.day)
            return year_is_stated and day_is_stated and claimed.month in months_named("\n".join(self._texts))
        return year_is_stated and any(
            claimed.day in (None, day.day) and (None in (claimed.year, day.year) or claimed.year == day.year)
            for day in in_month
        )


@lru_cache(maxsize=64)
def _in_units(passage: Passage, units: Units) -> list[Amount]:
    amounts = (
        Amount(each.value * unit, figure, unit)
        for figure in passage.loose
        for each in figure.readings
        for unit in units
    )
    return sorted(amounts, key=_VALUE)


def _stands_alone(figure: Quantity) -> bool:
    return bool(_ALONE.search(figure.before) and re.match(r"[^\w\n;|]*(?:$|[\n;])", figure.after))


def _full_years(figure: Quantity) -> Iterator[int]:
    """Of the 07 in 2006-07, '07 and FY07."""
    if len(figure.digits) == 2 and figure.digits.isdecimal() and (short := _SHORT_YEAR.search(figure.before)):
        yield from (100 * century + int(figure.digits) for century in ([int(short[1])] if short[1] else [19, 20]))


def _years_of_decade(figure: Quantity) -> range:
    is_decade = _DECADE.match(figure.after) or _DECADE_OF.search(figure.before)
    if not is_decade or not re.fullmatch(r"(\d\d)?\d0", figure.text):
        return range(0)
    first = int(figure.text) + (1900 if len(figure.text) == 2 else 0)
    return range(first, first + 10)
