"""The figures and dates that some evidence states, and whether a claim's are among them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, chain
from operator import attrgetter
from typing import NamedTuple

from app.text.dates import Date, Day, months_named, take_dates
from app.text.digits import Worth
from app.text.numerals import FRACTION_VALUES, fractions_in
from app.text.quantities import SUPERSCRIPTS, FoldedText, Quantity
from app.text.rounding import Hedge, exactly, hedge_of, rounded_from
from app.text.scales import MEASURES, TABLE_SCALES, Measure
from app.text.table_units import TableUnits, Units

_DECADE = re.compile(r"['’]?s\b|年代")
_DECADE_OF = re.compile(r"(?:decada de|anos) $")
_SHORT_YEAR = re.compile(r"(?:(1\d|2[01])\d\d ?[-–/] ?|['’]|\bfy ?)$")
_ROMAN = re.compile(r"\b(?=[IVX]{2})(X{0,3})(IX|IV|V?I{0,3})\b")
_ROMAN_UNITS = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
_ALONE = re.compile(r"(?:^|[\n;])[^\w\n;|]*$")
_NOTHING = re.compile(r"(?<!\S)[—–-](?!\S)|\b(?:no|not|none|nil|nothing)\b")
_A_DECADE = re.compile(r"\bd[eé]cad[ae]\b")
_RAISED = str.maketrans("0123456789", SUPERSCRIPTS)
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


class Inventory:
    """The dates and figures of one text. It is made once, however many sentences cite that text."""

    def __init__(self, text: str) -> None:
        self.dates, rest = take_dates(text)
        self.figures = FoldedText(rest)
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
        """Cells that have lost their table's unit."""
        return [] if self.table.declared else [each for each in self.quantities if each.is_unscaled and each.is_cell]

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
    def fractions(self) -> set[float]:
        return set(fractions_in(self.figures.folded))

    @cached_property
    def versions(self) -> set[str]:
        """3.11.7 is also 3.11 and 3."""
        dotted = (each.digits.split(".") for each in self.quantities if not each.readings)
        return {start for parts in dotted for start in (*accumulate(parts[:5], "{}.{}".format), ".".join(parts))}

    @cached_property
    def has_percents(self) -> bool:
        return "%" in self.figures.folded or "percent" in self.figures.folded


_inventory = lru_cache(maxsize=512)(Inventory)


class Stated:
    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts

    @cached_property
    def inventories(self) -> list[Inventory]:
        return [_inventory(text) for text in self._texts]

    @cached_property
    def quantities(self) -> list[Quantity]:
        return [figure for inventory in self.inventories for figure in inventory.figures.quantities]

    @cached_property
    def units(self) -> Units:
        """All that its tables declare."""
        return tuple({unit for inventory in self.inventories for unit in inventory.table.declared})

    @cached_property
    def years(self) -> set[float]:
        numbers = {number for inventory in self.inventories for number in inventory.numbers if number >= 1000}
        return numbers | {each.readings[0].value for each in self.quantities if each.is_year}

    def has_number(self, value: float) -> bool:
        """Exactly, and as whatever kind of figure."""
        is_amount = any(self.within(*exactly(value)))
        return is_amount or any(value in each.numbers for each in self.inventories)

    def has_date(self, date: Date) -> bool:
        return (all if date.is_range else any)(map(self._has_day, date.readings))

    def has_quantity(self, figure: Quantity, units: Units = ()) -> bool:
        """`units` are those that the figure's own table declares."""
        return (
            any(self._has_amount(figure, reading, units) for reading in figure.readings)
            or (bool(figure.readings) and self._has_in_a_unit(figure, units))
            or any(self._has_in_another_form(figure, reading) for reading in figure.readings)
            or ((figure.is_bare or not figure.readings) and self._has_as_number(figure))
            or (bool(figure.parts) and " " in figure.digits and all(map(self.has_quantity, figure.parts)))
        )

    def within(self, low: float, high: float) -> Iterator[Amount]:
        for amounts in chain((inventory.amounts for inventory in self.inventories), self._loose_amounts):
            yield from amounts[bisect_left(amounts, low, key=_VALUE) : bisect_right(amounts, high, key=_VALUE)]

    def may_be_percent(self, figure: Quantity) -> bool:
        """A column often has its percent sign only in the header or the first row."""
        if figure.is_percent or figure.may_be_percent:
            return True
        is_small = figure.is_bare and any(reading.value <= 100 for reading in figure.readings[:1])
        if not (is_small and figure.is_cell and _is_in_a_row(figure)):
            return False
        return any(each.has_percents for each in self.inventories if each.figures is figure.source)

    def has_measure(self, reading: Worth, unit: Measure | None = None) -> bool:
        """Whether a stated measure comes to this, in the unit that is given or else in any."""
        low, high = rounded_from(reading)
        units = [unit] if unit else set(MEASURES.values())
        return any(
            low <= value * stated.size / wanted.size <= high
            for value, stated in self._measures
            for wanted in units
            if wanted.dimension == stated.dimension
        )

    def lacks_unit(self, figure: Quantity) -> bool:
        """Whether the figure would be held, if only the evidence said in what unit its table is."""
        readings = (reading.times(1 / unit) for reading in figure.readings for unit in (1e3, 1e6) if figure.scale > 1)
        return not self.units and any(
            each.figure.is_cell for one in readings for each in self.within(*rounded_from(one))
        )

    @cached_property
    def _measures(self) -> set[tuple[float, Measure]]:
        return {(one.value, each.measure) for each in self.quantities if each.measure for one in each.readings}

    @cached_property
    def _loose_amounts(self) -> list[list[Amount]]:
        return [_in_units(inventory, self.units) for inventory in self.inventories if inventory.loose]

    def _has_amount(self, figure: Quantity, reading: Worth, units: Units) -> bool:
        hedge = hedge_of(figure)
        is_exact = figure.is_year and not hedge
        low, high = exactly(reading.value) if is_exact else rounded_from(reading, hedge, figure.is_percent)
        return any(self._fits(figure, reading, each, hedge, units) for each in self.within(low, high))

    def _has_in_a_unit(self, figure: Quantity, units: Units) -> bool:
        """A cell's unit may be in a header that the check does not see. One digit would then match too much."""
        reading, hedge = figure.readings[0], hedge_of(figure)
        if not units and figure.is_cell and figure.is_unscaled and reading.value >= 10 * reading.step:
            units = TABLE_SCALES if reading.has_decimals else (1e6, 1e9, *self.units)
        return any(each.is_scaled for unit in units for each in self.within(*rounded_from(reading.times(unit), hedge)))

    def _fits(self, figure: Quantity, reading: Worth, amount: Amount, hedge: Hedge | None, units: Units) -> bool:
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
        return figure.is_money or not (figure.is_multiple and other.is_money)

    def _has_in_another_form(self, figure: Quantity, reading: Worth) -> bool:
        """30% as 0.3 or the reverse, five minutes as 300 seconds, ten years as a decade, and 0 as a dash."""
        value = reading.value
        if figure.is_percent:
            shares = [each.figure for each in self.within(*exactly(value / 100))] if value % 100 else []
            return any(each.is_bare or each.is_multiple for each in shares) or self._has_in_words(value / 100)
        if figure.measure:
            is_decade = (value, figure.measure) == (10, MEASURES["year"]) and any(map(_A_DECADE.search, self._texts))
            return is_decade or self.has_measure(reading, figure.measure)
        if (
            figure.is_bare
            and 0 < value < 1
            and any(each.figure.is_percent for each in self.within(*exactly(value * 100)))
        ):
            return True
        if value == 0:
            return figure.is_cell and any(map(_NOTHING.search, self._texts))
        return (figure.is_multiple or value < 1) and self._has_in_words(value)

    def _has_in_words(self, share: float) -> bool:
        """As "half" or "a third". What has doubled has grown by 100%."""
        near = [each for each in FRACTION_VALUES if abs(each - share) < 0.005 or each - 1 == share]
        return any(fraction in each.fractions for fraction in near for each in self.inventories)

    def _has_as_number(self, figure: Quantity) -> bool:
        """As a year, a decade, a day of the month, an exponent or the start of a version."""
        if figure.before.endswith(("^", "^{")) and any(
            figure.digits.translate(_RAISED) in text for text in self._texts
        ):
            return True
        values = [reading.value for reading in figure.readings]
        return any(
            figure.digits in each.versions or not each.numbers.isdisjoint(values) for each in self.inventories
        ) or any(map(self.has_number, chain(_full_years(figure), _years_of_decade(figure))))

    def _has_day(self, claimed: Day) -> bool:
        year_is_stated = claimed.year is None or self.has_number(claimed.year)
        days = (day for inventory in self.inventories for date in inventory.dates for day in date.readings)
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
def _in_units(inventory: Inventory, units: Units) -> list[Amount]:
    """Its loose cells in the units of the other evidence. Failing that, a report's own result may be in any unit."""
    amounts = (
        Amount(reading.value * unit, figure, unit)
        for figure in inventory.loose
        for unit in units or (TABLE_SCALES if _stands_alone(figure) else ())
        for reading in figure.readings
    )
    return sorted(amounts, key=_VALUE)


def _is_in_a_row(figure: Quantity) -> bool:
    return bool(re.search(r"[|\t\d%)][ (−-]*$", figure.before) or re.match(r"[ )]*[|\t\d(]", figure.after))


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
