"""Draws a report's layout with python-docx. A citation links to its quote, and the quote to its source."""

from datetime import UTC, datetime
from io import BytesIO
from math import sqrt
from unicodedata import bidirectional

from docx.document import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Emu, Inches, Pt
from docx.table import _Row
from docx.text.paragraph import Paragraph

from app.domain.report import Report
from app.export.layout import Box, Clause, Item, Layout, SourceEntry, Stretch
from app.export.word.equations import equation
from app.export.word.ooxml import (
    add_chart,
    bookmark,
    element,
    hyperlink,
    restart_numbering,
    set_language,
    set_right_to_left,
)
from app.export.word.styles import styled_document

_MAX_PROPERTY_CHARS = 255
_ROOMY_COLUMNS, _LONGEST_WORD = 5, 24
_LIST_LEVELS = ("", " 2", " 3")  # Word's list styles, each a quarter of an inch further in


def to_word(report: Report) -> bytes:
    layout, document = Layout(report), styled_document()
    _front(document, layout)
    for chapter in layout.chapters:
        if chapter.heading:
            heading = document.add_heading(level=chapter.level - 1)
            bookmark(heading, chapter.anchor)
            _inline(heading, chapter.heading)
        for box in chapter.boxes:
            _box(document, box, depth=0)
    if layout.entries:
        _sources(document, layout.labels.sources, layout.entries)
    if layout.working:
        _working(document, layout.labels.working, layout.working)
    if any(entry.quotes for entry in layout.entries):
        _quotes(document, layout.labels.quotes, layout.entries)
    set_language(document, report.language)
    if layout.locale.text_direction == "rtl":
        set_right_to_left(document)
    file = BytesIO()
    document.save(file)
    return file.getvalue()


def _front(document: Document, layout: Layout) -> None:
    properties = document.core_properties
    properties.title, properties.author, properties.comments = layout.title[:_MAX_PROPERTY_CHARS], "", ""
    properties.created = properties.modified = datetime.now(UTC)
    _text(document.add_heading(level=0), layout.title)
    if layout.contents:
        _text(document.add_paragraph(style="Contents"), layout.labels.contents, bold=True)
    for chapter in layout.contents:
        line = document.add_paragraph(style="Contents")
        with hyperlink(line, anchor=chapter.anchor):
            _text(line, "".join(each.text for each in chapter.heading), "Hyperlink")
    if layout.contents:
        line.paragraph_format.space_after = Pt(14)


def _box(document: Document, box: Box, depth: int) -> None:
    def indented(style: str | None = None) -> Paragraph:
        paragraph = document.add_paragraph(style=style)
        if depth:
            paragraph.paragraph_format.left_indent = Inches(depth / 4)
        return paragraph

    if box.type == "table":
        _table(document, box)
    elif box.type != "paragraph":
        _list(document, box, depth)
    elif box.items:
        paragraph = indented()
        for item in box.items:
            _sentence(paragraph, item)
    if box.plot:
        _text(document.add_paragraph(style="Caption"), box.plot.title)
        add_chart(document.add_paragraph(), box.plot)
    if box.code:
        indented("Code Block").add_run(box.code)


def _list(document: Document, box: Box, depth: int) -> None:
    style = ("List Number" if box.type == "ranking" else "List Bullet") + _LIST_LEVELS[min(depth, 2)]
    paragraphs = [document.add_paragraph(style=style) for _ in box.items]
    for paragraph, item in zip(paragraphs, box.items, strict=True):
        _sentence(paragraph, item)
    if box.type == "ranking":
        restart_numbering(document, paragraphs, style, box.start)
    for inner in box.inside:
        _box(document, inner, depth + 1)


def _table(document: Document, box: Box) -> None:
    table = document.add_table(rows=1, cols=len(box.columns), style="Report Table")
    shares, width = _shares(box), sum(column.width or 0 for column in table.columns)
    for column, heading, share in zip(table.columns, table.rows[0].cells, shares, strict=True):
        column.width = heading.width = Emu(round(width * share / sum(shares)))
    table.rows[0]._tr.get_or_add_trPr().append(element("w:tblHeader"))
    for paragraph, head in zip(_cells(table.rows[0], box), box.columns, strict=True):
        _inline(paragraph, head.stretches)
    for row in box.items:
        for paragraph, clause, head in zip(_cells(table.add_row(), box), row.phrases, box.columns, strict=True):
            # A figure's citation goes below it, so that the digits stay in line.
            _clause(paragraph, row, clause, gap="\n" if head.figures else "\u00a0")
        if row.mark:
            cells = table.add_row().cells
            paragraph = cells[0].merge(cells[-1]).paragraphs[0]
            paragraph._p.style = "Cell"
            _text(paragraph, f"({row.doubt})", f"Mark {row.support}")
    document.add_paragraph()  # a table has no space of its own below it


def _cells(row: _Row, table: Box) -> list[Paragraph]:
    row._tr.get_or_add_trPr().append(element("w:cantSplit"))
    paragraphs = [cell.paragraphs[0] for cell in row.cells]
    for paragraph, column in zip(paragraphs, table.columns, strict=True):
        paragraph._p.style = "SmallCell" if len(table.columns) > _ROOMY_COLUMNS else "Cell"
        paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT if column.figures else None
    return paragraphs


def _shares(table: Box) -> list[float]:
    """Each column has room for its longest word, and one of prose has more, so that no row grows tall."""

    def share(place: int) -> float:
        cells = [table.columns[place].stretches, *(row.phrases[place].stretches for row in table.items)]
        texts = ["".join(each.text for each in cell) for cell in cells]
        longest_word = max((len(word) for text in texts for word in text.split()), default=0)
        return 3 + max(min(longest_word, _LONGEST_WORD), 2.5 * sqrt(max(map(len, texts[1:]), default=0)))

    return list(map(share, range(len(table.columns))))


def _sources(document: Document, heading: str, entries: list[SourceEntry]) -> None:
    _text(document.add_heading(), heading)
    for entry in entries:
        paragraph = document.add_paragraph(f"[{entry.number}]\t", style="Source")
        bookmark(paragraph, entry.anchor)
        if entry.link:
            with hyperlink(paragraph, url=entry.link):
                _text(paragraph, entry.title, "Hyperlink")
        else:
            _text(paragraph, entry.title)
        sections = [f"({letter})\u00a0{name}" if letter else name for name, letter in entry.sections.items()]
        for line in filter(None, (entry.details, sections)):
            _text(paragraph, "\n" + " · ".join(line), "Detail")


def _working(document: Document, heading: str, groups: list[tuple[str, list[str]]]) -> None:
    _text(document.add_heading(), heading)
    for section, lines in groups:
        paragraph = document.add_paragraph(style="List Bullet")
        _text(paragraph, f"{section}: " if section else "", bold=True)
        _text(paragraph, "; ".join(lines))


def _quotes(document: Document, heading: str, entries: list[SourceEntry]) -> None:
    _text(document.add_heading(), heading)
    for entry in entries:
        for quote in entry.quotes:
            paragraph = document.add_paragraph(style="Quote")
            bookmark(paragraph, quote.anchor)
            with hyperlink(paragraph, anchor=entry.anchor):
                _text(paragraph, f"[{entry.number}] {entry.title}", "Hyperlink")
            _text(paragraph, f" {quote.place}\n", "Detail")
            _text(paragraph, quote.text)


def _sentence(paragraph: Paragraph, item: Item) -> None:
    for clause in item.phrases:
        _clause(paragraph, item, clause, gap="\u00a0")
        if item.mark and clause is item.phrases[-1]:
            _text(paragraph, f" ({item.doubt})", f"Mark {item.support}")
        _text(paragraph, clause.space)


def _clause(paragraph: Paragraph, item: Item, clause: Clause, gap: str) -> None:
    _inline(paragraph, clause.stretches, f"Claim {item.support}" if item.mark else None)
    for place, note in enumerate([] if clause.repeats else clause.notes):
        with hyperlink(paragraph, anchor=note.quotes[0].anchor):
            _text(paragraph, f"{'' if place else gap}[{note.label}]", "Citation")


def _inline(paragraph: Paragraph, stretches: list[Stretch], style: str | None = None) -> None:
    for each in stretches:
        if each.formula:
            paragraph._p.append(equation(each.formula))
        else:
            _text(paragraph, each.text, "Code" if each.code else style, bold=each.bold)


def _text(paragraph: Paragraph, text: str, style: str | None = None, *, bold: bool = False) -> None:
    run = paragraph.add_run(text)
    if style:
        run._r.style = style.replace(" ", "")  # by id: python-docx searches all the styles for each name
    if bold:
        run.font.bold = run.font.cs_bold = True
    if any(bidirectional(character) in ("R", "AL") for character in text):
        run.font.rtl = True
