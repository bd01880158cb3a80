"""A report with its markup parsed and its citations resolved, so that HTML, PDF and Word only have to draw it."""

from dataclasses import dataclass
from string import punctuation
from urllib.parse import quote

from babel import Locale

from app.domain.report import Block, Chart, Labels, Report
from app.export.formulas import Formula, parse_formula
from app.text.citations import Citation, Citations, CitedSource
from app.text.citations import Statement as Cited
from app.text.inline import one_line, parse_inline, plain_text, printable, space_after

# With fewer, a reader sees the whole report at a glance.
SECTIONS_FOR_CONTENTS = 3


@dataclass(frozen=True)
class Run:
    text: str
    bold: bool
    code: bool
    formula: Formula | None


@dataclass(frozen=True)
class Quote:
    id: str
    anchor: str
    text: str
    page: str


@dataclass(frozen=True)
class Note:
    """A citation, which shows as `label`."""

    number: int
    label: str
    quotes: list[Quote]


@dataclass(frozen=True)
class Statement:
    """A sentence or a list item, which has one cell, or a table row."""

    cells: list[list[Run]]
    notes: list[Note]
    support: str
    mark: str
    space: str


@dataclass(frozen=True)
class Figure:
    """The chart at `index` in the layout's charts."""

    index: int
    description: str


@dataclass(frozen=True)
class Group:
    type: str
    columns: list[list[Run]]
    statements: list[Statement]
    figure: Figure | None
    code: str


@dataclass(frozen=True)
class Part:
    anchor: str
    heading: list[Run]
    role: str
    groups: list[Group]


@dataclass(frozen=True)
class Entry:
    """A cited source."""

    number: int
    anchor: str
    title: str
    address: str
    link: str | None
    date: str
    quotes: list[Quote]


class Layout:
    def __init__(self, report: Report) -> None:
        self._citations = Citations(report)
        self._quote_anchors = {item.id: f"quote_{place}" for place, item in enumerate(report.evidence, 1)}
        self.locale = Locale.parse(report.language, sep="-")
        self.title = plain_text(report.title)
        self.labels = Labels(**{name: one_line(text) for name, text in report.labels})
        self.charts: list[Chart] = []
        self.parts = [
            Part(f"section_{place}", _runs(section.heading), section.role, list(map(self._group, section.blocks)))
            for place, section in enumerate(report.sections, 1)
        ]
        self.entries = [self._entry(source) for source in self._citations.sources.values()]
        self.has_contents = len(self.parts) >= SECTIONS_FOR_CONTENTS

    def _group(self, block: Block) -> Group:
        is_table = block.type == "table" and bool(block.columns)
        return Group(
            type="bullets" if block.type == "table" and not is_table else block.type,
            columns=[_runs(column) for column in block.columns],
            statements=[self._statement(row, is_table) for row in self._citations.statements(block)],
            figure=self._figure(block.chart) if block.chart and block.chart.points else None,
            code=printable(block.code or "").strip("\n"),
        )

    def _statement(self, sentence: Cited, is_row: bool) -> Statement:
        texts = [phrase.text for phrase in sentence.phrases]
        cells = texts if is_row else [" ".join(texts)]
        notes = [
            Note(cited.number, ", ".join(filter(None, (str(cited.number), cited.pages))), self._quotes(cited))
            for phrase in sentence.phrases
            for cited in phrase.citations
        ]
        return Statement(list(map(_runs, cells)), notes, sentence.support, sentence.mark, space_after(texts[-1]))

    def _figure(self, chart: Chart) -> Figure:
        self.charts.append(chart)
        points = "; ".join(f"{point.label}: {point.value:.12g} {chart.unit}".strip() for point in chart.points)
        return Figure(len(self.charts) - 1, plain_text(f"{chart.title}. {points}"))

    def _entry(self, source: CitedSource) -> Entry:
        return Entry(
            number=source.number,
            anchor=f"source_{source.number}",
            title=source.title,
            address=source.address,
            link=source.link and quote(source.link, safe=punctuation),  # a PDF takes only ASCII there
            date=source.date,
            quotes=self._quotes(source),
        )

    def _quotes(self, citation: Citation | CitedSource) -> list[Quote]:
        return [
            Quote(item.id, self._quote_anchors[item.id], _lines(item.quote), self._citations.pages([item]))
            for item in citation.evidence
        ]


def _runs(text: str) -> list[Run]:
    runs = []
    for piece in parse_inline(text):
        formula = parse_formula(piece.text) if piece.kind == "math" else None
        runs.append(Run(piece.text, piece.bold, code=piece.kind != "text" and not formula, formula=formula))
    return runs


def _lines(text: str) -> str:
    return "\n".join(filter(None, map(one_line, text.splitlines())))
