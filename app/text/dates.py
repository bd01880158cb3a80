"""Dates, however they are spelled. A year alone is left to be a number."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import NamedTuple

from babel.dates import get_month_names

from app.text.numerals import chinese_value

_LOCALES = ("en", "es", "pt", "fr", "de", "it")
_ALSO_WORDS = frozenset({"may", "march", "mar", "out", "set", "ago", "dez", "gen", "mag"})
_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_MONTH = r"(?:1[0-2]|0?[1-9])"
_YEAR = r"(?:1\d|2[01])\d\d"
_ORDINAL = r"(?:st|nd|rd|th|er|\.?[º°o])?"
_DAYS = rf"(?P<day>{_DAY}){_ORDINAL}(?:(?: ?[-–—&] ?| (?:to|and|a|al|e|y) )(?P<last>{_DAY}){_ORDINAL})?"
_START = r"(?<![\dA-Za-z])(?<!\d[.,:/])"
_END = r"(?![\d%]|[.,:]\d)"
_HAN = "[一二三四五六七八九十]{1,3}"
_WORD = re.compile(r"[a-zA-Zà-ÿÀ-Þ]+")
_MONTH_SIGN = re.compile("[月월]")
_IN_DIGITS = [
    re.compile(rf"(?=\d){_START}{pattern}")
    for pattern in (
        rf"(?P<year>{_YEAR})(?P<mark>[-/.])(?P<month>{_MONTH})(?P=mark)(?P<day>{_DAY})(?!\d)",
        rf"(?P<day>{_DAY})(?P<either>[-/.])(?P<month>{_DAY})(?P=either)(?P<year>{_YEAR}|(?<=/)\d\d){_END}",
    )
]
_IN_HAN = [
    re.compile(
        rf"(?:(?P<year>{_YEAR}|[〇零一二三四五六七八九]{{4}}) ?[年년] ?)?(?<!\d)(?P<month>{_MONTH}|{_HAN}) ?[月월]"
        rf"(?: ?(?P<day>{_DAY}|{_HAN}) ?(?:日?[-–至到](?P<last>{_DAY}))?[日号號일])?"
    )
]


class Day(NamedTuple):
    year: int | None
    month: int
    day: int | None


@dataclass(frozen=True)
class Date:
    """It means one of its readings, as 01/02/2024 does. A range of days means all of them."""

    text: str
    start: int
    readings: tuple[Day, ...]
    is_range: bool = False


def take_dates(text: str) -> tuple[list[Date], str]:
    """The text's dates, and the text with each of them blanked out."""
    dates: list[Date] = []

    def take(found: re.Match[str]) -> str:
        if readings := tuple(_readings(found)):
            dates.append(Date(found[0], found.start(), readings, is_range=bool(found.groupdict().get("last"))))
        return ";" * len(found[0]) if readings else found[0]

    names = frozenset(_months().keys() & _WORD.findall(text.lower()))
    for pattern in chain(_IN_DIGITS, _IN_HAN if _MONTH_SIGN.search(text) else (), *map(_with_name, sorted(names))):
        text = pattern.sub(take, text)
    return dates, text


def months_named(text: str) -> set[int]:
    words = _WORD.findall(text)
    return {_months()[word.lower()] for word in words if word.lower() in _months() and word not in _ALSO_WORDS}


def _readings(found: re.Match[str]) -> Iterator[Day]:
    parts = found.groupdict()
    name = parts.get("name")
    if name and name in _ALSO_WORDS and not parts["year"] and " de " not in found[0]:
        return
    year, day, last = (_number(parts.get(key)) for key in ("year", "day", "last"))
    if year is not None and year < 100:
        year += 2000 if year < 50 else 1900
    month = _months().get(name.lower(), 0) if name else _number(parts["month"]) or 0
    if 1 <= month <= 12:
        yield from (Day(year, month, each) for each in ((day, last) if last else (day,)))
    if "either" in parts and day and day <= 12:
        yield Day(year, day, month)


def _number(written: str | None) -> int | None:
    return int(chinese_value(written)) if written else None


@cache
def _months() -> dict[str, int]:
    return {
        str(name).lower().rstrip("."): number
        for locale in _LOCALES
        for names in (get_month_names("wide", locale=locale), get_month_names("abbreviated", locale=locale))
        for number, name in names.items()
    }


@cache
def _with_name(month: str) -> list[re.Pattern[str]]:
    """A text names few months, and looking for those alone is many times faster."""
    name = rf"(?P<name>{re.escape(month)})(?![a-zà-ÿ])"
    year = rf"\.?(?:,? |,? (?:of|del?) |[-/])(?P<year>{_YEAR}){_END}"
    patterns = (
        rf"(?=\d){_START}{_DAYS}(?:\.? | (?:of|de) |[-/]){name}(?! {_DAY}, {_YEAR})"
        rf"(?:\.?(?:,? |,? (?:of|del?) |[-/])(?P<year>{_YEAR}|(?<=[a-z]{{3}}[-/ ])(?<![a-z]{{4}}.)\d\d){_END})?",
        rf"(?<![a-z]){name}\.? (?:the )?{_DAYS}{_END}(?![a-z])(?:{year})?",
        rf"(?<![a-z]){name}{year}",
    )
    return [re.compile(pattern, re.IGNORECASE) for pattern in patterns]
