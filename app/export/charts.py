"""Bar and line charts as plain SVG. Each point shows its figure, so neither kind needs a scale."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple
from unicodedata import east_asian_width

from babel import Locale
from babel.numbers import format_decimal

from app.domain.report import Chart
from app.export.markup import render
from app.text.inline import plain_text

WIDTH = 470
_LETTER = 6.8  # a generous mean width of a Latin letter, since the reader's font is not known
_GAP = 8
_BAR_ROW = 24
_LINE_HEIGHT = 190
_LONGEST_LABEL = 26
_LONGEST_SPAN_IN_YEARS = 300


class Datum(NamedTuple):
    """A point. Its `place` counts from 0, and in a series of years it skips the missing ones."""

    place: int
    label: str
    value: float
    figure: str


@dataclass(frozen=True)
class Plot:
    kind: str
    title: str
    description: str
    data: list[Datum]
    svg: str


def plot(chart: Chart, locale: Locale) -> Plot:
    title = plain_text(chart.title) + (f" ({plain_text(chart.unit)})" if chart.unit else "")
    labels = [plain_text(point.label) for point in chart.points]
    places = _places(labels) if chart.kind == "line" else range(len(labels))
    data = sorted(
        Datum(place, label, point.value, _figure(point.value, locale))
        for place, label, point in zip(places, labels, chart.points, strict=True)
    )
    description = f"{title}. " + "; ".join(f"{each.label}: {each.figure}" for each in data)
    return Plot(chart.kind, title, description, data, (_bars if chart.kind == "bar" else _line)(data))


def _figure(value: float, locale: Locale) -> str:
    return format_decimal(float(f"{value:.12g}"), locale=locale, decimal_quantization=False)


def _places(labels: list[str]) -> Sequence[int]:
    """Years keep their distances, or a gap in the series would look like a jump."""
    years = [int(year) for label in labels if (year := label.removesuffix("年")).isdecimal() and len(year) == 4]
    if len(set(years)) < len(labels) or max(years) - min(years) > _LONGEST_SPAN_IN_YEARS:
        return range(len(labels))
    return [year - min(years) for year in years]


def _bars(data: list[Datum]) -> str:
    """Lying down, so that long names need no slant. A figure is always on the right, clear of its name."""
    labels = [_clip(each.label, _LONGEST_LABEL) for each in data]
    left, right = max(map(_width, labels)) + _GAP, max(_width(each.figure) for each in data) + _GAP
    x_of = _scale([0, *(each.value for each in data)], left, WIDTH - min(right, WIDTH / 3))
    bars = [
        (label, each.figure, *sorted((x_of(0), x_of(each.value))), (each.place + 0.5) * _BAR_ROW)
        for label, each in zip(labels, data, strict=True)
    ]
    size = {"width": WIDTH, "height": len(bars) * _BAR_ROW}
    return render("chart.svg.jinja", kind="bar", bars=bars, names_end=left - _GAP, zero=x_of(0), **size)


def _line(data: list[Datum]) -> str:
    labels = [_clip(each.label, _LONGEST_LABEL // 2) for each in data]
    room = min(max(map(_width, [*labels, *(each.figure for each in data)])) + _GAP, WIDTH / 3)
    x_of = _scale([each.place for each in data], room / 2, WIDTH - room / 2)
    y_of = _scale([each.value for each in data], _LINE_HEIGHT - 44, 24)
    points, free_from = [], 0.0
    for label, each in zip(labels, data, strict=True):
        x, y = x_of(each.place), y_of(each.value)
        has_room = x >= free_from
        points.append((label, each.figure, x, y) if has_room else ("", "", x, y))
        free_from = x + room if has_room else free_from
    return render("chart.svg.jinja", kind="line", points=points, width=WIDTH, height=_LINE_HEIGHT)


def _scale(values: Sequence[float], start: float, end: float) -> Callable[[float], float]:
    least, span = min(values), max(values) - min(values)
    return lambda value: round(start + (end - start) * ((value - least) / span if span else 0.5), 1)


def _widths(text: str) -> list[int]:
    """In Latin letters, of which a Chinese character takes two."""
    return [2 if east_asian_width(character) in "WF" else 1 for character in text]


def _width(text: str) -> float:
    return round(sum(_widths(text)) * _LETTER)


def _clip(text: str, letters: int) -> str:
    fitting = sum(used <= letters for used in accumulate(_widths(text)))
    return text if fitting == len(text) else text[: fitting - 1].rstrip() + "…"
