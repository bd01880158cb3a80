"""The chart that the author asked for. Code reads it off the table, so it shows only figures that passed the check."""

import re
from difflib import get_close_matches

from app.domain.report import Block, Chart, Point, Sentence
from app.text.figures import parse_figures
from app.text.inline import plain_text

LEAST_POINTS = 2
MOST_POINTS = 30
_YEAR = re.compile(r"(?<!\d)(?:1[5-9]|20)\d\d(?!\d)")
_LONGEST_PERIOD = 16  # "September 2024", "2024年第一季度"


def chart_of(block: Block, language: str) -> Chart | None:
    """The column that was named, against the labels in the table's first column, if its figures share a unit."""
    if block.chart is None or block.chart.points:
        return block.chart
    names = [plain_text(column).casefold() for column in block.columns[1:]]
    rows = [row for row in block.sentences if row.support == "supported"][:MOST_POINTS]
    named = get_close_matches(block.chart.title.casefold(), names, n=1, cutoff=0.5)
    return _column(block, rows, names.index(named[0]) + 1, language) if named else None


def _column(block: Block, rows: list[Sentence], column: int, language: str) -> Chart | None:
    cells = [[plain_text(cell) for cell in block.cells(row)] for row in rows]
    figures = parse_figures([row[column] for row in cells], language)
    points = [
        Point(label=row_cells[0], value=figure[0], evidence=row.evidence)
        for row, row_cells, figure in zip(rows, cells, figures, strict=True)
        if figure
    ]
    units = {figure[1] for figure in figures if figure}
    labels = [point.label for point in points]
    if len(units) != 1 or len(set(labels)) < max(LEAST_POINTS, len(labels), len(rows) / 2):
        return None
    if is_series := len(points) > LEAST_POINTS and all(map(_is_period, labels)):
        points = points[::-1] if _YEAR.findall(labels[0]) > _YEAR.findall(labels[-1]) else points
    title = plain_text(block.columns[column])
    return Chart(kind="line" if is_series else "bar", title=title, unit=units.pop(), points=points)


def _is_period(label: str) -> bool:
    return len(label) <= _LONGEST_PERIOD and bool(_YEAR.search(label))
