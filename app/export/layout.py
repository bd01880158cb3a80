"""A report with its markup parsed and its citations resolved, so that HTML, PDF and Word only have to draw it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from string import punctuation
from urllib.parse import quote

from babel import Locale

from app.domain.report import Block, Evidence, Labels, Report, Section
from app.export.charts import Plot, plot
from app.export.formulas import Formula, parse_formula
from app.text.citations import Citation, Citations, CitedSource, Phrase, Statement
from app.text.inline import one_line, parse_inline, plain_text, printable, space_after
from app.text.markdown import code_language, figure_columns

# With fewer, a reader sees the whole report at a glance.
SECTIONS_FOR_CONTENTS = 3


@dataclass(frozen=True)
class Stretch:
    """Text of one look. A derived figure has its `working`."""

    text: str
    bold: bool = False
    code: bool = False
    formula: Formula | None = None
    working: str = ""


@dataclass(frozen=True)
class Quotation:
    id: str
    anchor: str
    text: str
    place: str


@dataclass(frozen=True)
class Footnote:
    """A citation, which shows as `label`."""

    number: int
    label: str
    quotes: list[Quotation]


@dataclass(frozen=True)
class Clause:
    """A sentence or a cell. See `Phrase`."""

    stretches: list[Stretch]
    notes: list[Footnote]
    repeats: bool
    space: str


@dataclass(frozen=True)
class Item:
    """A sentence, a list item or a table row. See `Statement`."""

    phrases: list[Clause]
    support: str
    mark: str
    reason: str
    doubt: str


@dataclass(frozen=True)
class ColumnHead:
    stretches: list[Stretch]
    figures: bool


@dataclass(frozen=True)
class Box:
    """A block. Those `inside` a list belong to its last item."""

    type: str
    start: int
    columns: list[ColumnHead]
    items: list[Item]
    plot: Plot | None
    code: str
    language: str
    inside: list["Box"] = field(default_factory=list)


@dataclass(frozen=True)
class Chapter:
    anchor: str
    heading: list[Stretch]
    level: int
    role: str
    boxes: list[Box]


@dataclass(frozen=True)
class SourceEntry:
    number: int
    anchor: str
    title: str
    link: str | None
    details: list[str]
    sections: dict[str, str]
    quotes: list[Quotation]


class Layout:
    def __init__(self, report: Report) -> None:
        self._citations = Citations(report)
        self._quote_anchors = {item.id: f"quote_{place}" for place, item in enumerate(report.evidence, 1)}
        self.locale = Locale.parse(report.language, sep="-")
        self.title = plain_text(report.title)
        self.labels = Labels(**{name: one_line(text) for name, text in report.labels})
        self.chapters = [self._chapter(place, section) for place, section in enumerate(report.sections, 1)]
        self.entries = list(map(self._entry, self._citations.sources.values()))
        self.working = self._citations.working()
        main = [chapter for chapter in self.chapters if chapter.heading and chapter.level == 2]
        self.contents = main if len(main) >= SECTIONS_FOR_CONTENTS else []

    def _chapter(self, place: int, section: Section) -> Chapter:
        boxes: list[Box] = []
        for block in section.blocks:
            siblings = boxes
            for _ in range(block.depth):
                if siblings and _is_open_list(siblings[-1]):
                    siblings = siblings[-1].inside
            siblings.append(self._box(block))
        level = min(max(section.level, 2), 4)
        return Chapter(f"section_{place}", _stretches(section.heading), level, section.role, boxes)

    def _box(self, block: Block) -> Box:
        figures = figure_columns(block)
        return Box(
            type="bullets" if block.type == "table" and not block.columns else block.type,
            start=block.start,
            columns=[ColumnHead(_stretches(name), figures[place]) for place, name in enumerate(block.columns)],
            items=list(map(self._item, self._citations.statements(block))),
            plot=plot(block.chart, self.locale) if block.chart and block.chart.points else None,
            code=printable(block.code or "").strip("\n"),
            language=code_language(block),
        )

    def _item(self, statement: Statement) -> Item:
        phrases = list(map(self._clause, statement.phrases))
        return Item(phrases, statement.support, statement.mark, statement.reason, statement.doubt)

    def _clause(self, phrase: Phrase) -> Clause:
        stretches = _stretches(phrase.text)
        for line, figure in phrase.working.items():
            stretches = list(_with_working(stretches, figure, line))
        return Clause(stretches, list(map(self._note, phrase.citations)), phrase.repeats, space_after(phrase.text))

    def _note(self, citation: Citation) -> Footnote:
        label = ", ".join(filter(None, (f"{citation.number}{citation.letters}", citation.pages)))
        return Footnote(citation.number, label, self._quotes(citation.evidence))

    def _entry(self, source: CitedSource) -> SourceEntry:
        return SourceEntry(
            number=source.number,
            anchor=f"source_{source.number}",
            title=source.title,
            link=source.link and quote(source.link, safe=punctuation),  # a PDF takes only ASCII there
            details=list(filter(None, (source.address, source.date))),
            sections=source.sections,
            quotes=self._quotes(source.evidence),
        )

    def _quotes(self, evidence: Iterable[Evidence]) -> list[Quotation]:
        return [
            Quotation(
                item.id,
                self._quote_anchors[item.id],
                "\n".join(filter(None, map(one_line, item.quote.splitlines()))),
                self._citations.pages([item]) or one_line(item.section or ""),
            )
            for item in evidence
        ]


def _is_open_list(box: Box) -> bool:
    return box.type in ("bullets", "ranking") and bool(box.items) and not (box.code or box.plot)


def _stretches(text: str) -> list[Stretch]:
    stretches = []
    for piece in parse_inline(text):
        formula = parse_formula(piece.text) if piece.kind == "math" else None
        stretches.append(Stretch(piece.text, piece.bold, code=piece.kind != "text" and not formula, formula=formula))
    return stretches


def _with_working(stretches: list[Stretch], figure: str, line: str) -> Iterator[Stretch]:
    """The working goes on the first such figure that has none, or else on no text at the end."""
    pattern = re.compile(rf"(?<![\d.,])[$€£¥]?{re.escape(figure)}(?![.,]?\d)(?:[%×]|x\b)?")
    rest = iter(stretches)
    for each in rest:
        if figure and not (each.formula or each.code or each.working) and (found := pattern.search(each.text)):
            before, after = each.text[: found.start()], each.text[found.end() :]
            yield from [replace(each, text=before), replace(each, text=found[0], working=line)]
            yield from [replace(each, text=after), *rest]
            return
        yield each
    yield Stretch("", working=line)
