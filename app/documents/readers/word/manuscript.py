"""A document of paragraphs, tables and notes, whichever word processor saved it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from app.documents.content import Content, code, heading, joined, one_line, paragraph, superscript
from app.documents.readers.numbering import numeral
from app.documents.readers.runs import Look, Omissions, TextRun, shown
from app.documents.readers.tables import Grid, Merge, check_dimensions, table_lines

COLUMN = 100  # a width for the formats that count a table's columns, and do not measure them
UNREAD_OBJECT = "an embedded object, such as an equation or a workbook, was not read"
UNREAD_PICTURE = "large pictures were not read"
LARGE_PICTURE = 100  # cm², which no logo is
TWIPS_IN_A_CM = 567

_SAME_EDGE = 40  # twentieths of a point
_HEADING_STYLE = re.compile(r"heading (\d)")
_CODE_STYLE = re.compile(r"\bcode\b|preformatted|^macro")
_CONTENTS_STYLE = re.compile(r"(?:toc|contents) \d")
_PAGE_NUMBER = re.compile(r"\W*(?:page\W*)?\d*(?:\W*(?:of|/)\W*\d*)?\W*", re.IGNORECASE)
_PLACEHOLDER_TITLE = re.compile(r"(?:word document|powerpoint presentation|untitled|document|slide) ?\d*", re.I)


@dataclass
class Paragraph:
    text: str
    style: str = ""  # its name, in small letters
    level: int = 0  # as a heading
    marker: str = ""
    depth: int = 0  # in a list
    notes: list[str] = field(default_factory=list)


@dataclass
class TableCell:
    blocks: "list[ManuscriptBlock]"
    left: int
    right: int
    rows: int = 1
    continues: bool = False  # the cell above it


@dataclass
class Table:
    rows: list[list[TableCell]] = field(default_factory=list)
    header_rows: int = 0


ManuscriptBlock = Paragraph | Table


@dataclass
class Edges:
    """Where the cells of a row start and end, and which of them are part of a neighbour."""

    at: list[int] = field(default_factory=lambda: [0])
    merged_up: set[int] = field(default_factory=set)
    merged_left: set[int] = field(default_factory=set)


class StoryBuilder:
    """Blocks, from a format in which a table is only paragraphs with marks where cells and rows end."""

    def __init__(self) -> None:
        self.blocks: list[ManuscriptBlock] = []
        self._table: Table | None = None
        self._cells: list[list[ManuscriptBlock]] = [[]]

    def add(self, block: ManuscriptBlock, *, is_in_table: bool) -> None:
        if is_in_table:
            self._cells[-1].append(block)
        else:
            self.blocks += [*(each for unfinished in self._cells for each in unfinished), block]
            self._table, self._cells = None, [[]]

    def end_cell(self) -> None:
        self._cells.append([])

    def end_row(self, edges: Edges) -> None:
        if self._table is None:
            self.blocks.append(table := Table())
            self._table = table
        row: list[TableCell] = []
        at = [*edges.at, *(edges.at[-1] + COLUMN * (more + 1) for more in range(len(self._cells)))]
        for place, blocks in enumerate(self._cells[:-1]):
            if row and place in edges.merged_left:
                row[-1].right = at[place + 1]
            else:
                row.append(TableCell(blocks, at[place], at[place + 1], continues=place in edges.merged_up))
        self._table.rows.append(row)
        self._cells = self._cells[-1:]


class Manuscript:
    def __init__(self) -> None:
        self.omissions = Omissions()
        self._margins: dict[str, None] = {}
        self._counts: Counter[bool] = Counter()

    def paragraph(self, pieces: Iterable["TextRun | Note"], style: str = "") -> Paragraph:
        runs: list[TextRun] = []
        notes: list[str] = []
        for piece in pieces:
            if isinstance(piece, TextRun):
                runs.append(piece)
            elif text := in_one_line(piece.blocks):
                runs += [TextRun(piece.mark, Look(is_mark=True))] if piece.mark else []
                notes.append(f"{piece.label or superscript(piece.mark)} {text}".strip())
        return Paragraph(shown(runs, self.omissions), style.lower(), notes=notes)

    def next_mark(self, *, is_endnote: bool) -> str:
        self._counts[is_endnote] += 1
        return numeral(self._counts[is_endnote], "i" if is_endnote else "1")

    def add_margin(self, name: str, blocks: Sequence[ManuscriptBlock]) -> None:
        """A header or a footer, which is given once, at the end."""
        text = in_one_line(blocks)
        if len(text) > 30 or not _PAGE_NUMBER.fullmatch(text):
            self._margins[f"{name}: {text}"] = None

    def content(self, body: Sequence[ManuscriptBlock], title: str = "") -> Content:
        """`title` is the one in the file's properties, which is often left over from its template."""
        text = joined([*lines_of(body), "", *self._margins])
        titles = (each.text for each in body[:20] if isinstance(each, Paragraph) and each.style == "title")
        is_stale = _PLACEHOLDER_TITLE.fullmatch(title) or (text.startswith("#") and title not in text[:2000])
        title = next(filter(str.strip, titles), "" if is_stale else title)
        return Content(title, text, warnings=self.omissions.warnings())


@dataclass
class Note:
    """A footnote, an endnote or a comment. It is given below its paragraph, so that one passage holds both."""

    blocks: list[ManuscriptBlock]
    mark: str = ""
    label: str = ""


def comment(author: str, blocks: list[ManuscriptBlock]) -> Note:
    return Note(blocks, label=f"Comment by {author}:" if author else "Comment:")


def lines_of(blocks: Sequence[ManuscriptBlock]) -> list[str]:
    lines: list[str] = []
    for is_code, run in groupby(blocks, _is_code):
        if is_code:
            lines += code("\n".join(each.text for each in _paragraphs(run)))
        else:
            lines += (line for each in run for line in (_table(each) if isinstance(each, Table) else _paragraph(each)))
    return lines


def in_one_line(blocks: Sequence[ManuscriptBlock]) -> str:
    texts = (f"{each.marker} {each.text}" for each in _paragraphs(blocks) if each.text.strip())
    return one_line(" ".join(texts))


def _paragraph(block: Paragraph) -> list[str]:
    lines = [line for written in block.text.split("\n") if (line := paragraph(written))]
    if not lines or _CONTENTS_STYLE.match(block.style):
        return block.notes
    named = _HEADING_STYLE.fullmatch(block.style)
    if level := 1 if block.style == "title" else block.level or (int(named[1]) if named else 0):
        return [heading(level, f"{block.marker.removeprefix('-')} {block.text}"), *block.notes]
    if block.marker:
        indent = "  " * block.depth
        lines = [f"{indent}{block.marker} {lines[0].lstrip()}", *(f"{indent}  {line}" for line in lines[1:])]
    return [*lines, *block.notes]


def _table(table: Table) -> list[str]:
    cells = [cell for row in table.rows for cell in row]
    if all(len(row) < 2 for row in table.rows):  # only a frame round its text
        return lines_of([block for cell in cells for block in cell.blocks])
    notes = [note for cell in cells for each in _paragraphs(cell.blocks) for note in each.notes]
    return [*table_lines(_grid(table.rows), table.header_rows), *notes]


def _grid(rows: list[list[TableCell]]) -> Grid:
    column_at = _columns({edge for row in rows for cell in row for edge in (cell.left, cell.right)})
    width = max(column_at.values()) + 1
    check_dimensions(len(rows), width)
    grid = Grid([[""] * width for _ in rows], [])
    above: dict[int, int] = {}  # by column, the latest of the merges
    for number, row in enumerate(rows):
        for cell in row:
            left = column_at[cell.left]
            if cell.continues and left in above:
                down, across = grid.merges[above[left]]
                grid.merges[above[left]] = Merge(range(down.start, number + 1), across)
            else:
                grid.rows[number][left] = f"{grid.rows[number][left]} {in_one_line(cell.blocks)}".strip()
                above[left] = len(grid.merges)
                down = range(number, min(number + max(cell.rows, 1), len(rows)))
                grid.merges.append(Merge(down, range(left, max(column_at[cell.right], left + 1))))
    used = max(merge.columns.stop for merge in grid.merges)
    merges = [merge for merge in grid.merges if len(merge.rows) > 1 or len(merge.columns) > 1]
    return Grid([row[:used] for row in grid.rows], merges)


def _columns(edges: set[int]) -> dict[int, int]:
    """Rows are measured apart, so edges that nearly meet are one."""
    column_at: dict[int, int] = {}
    column, start = 0, min(edges)
    for edge in sorted(edges):
        if edge - start > _SAME_EDGE:
            column, start = column + 1, edge
        column_at[edge] = column
    return column_at


def _paragraphs(blocks: Iterable[ManuscriptBlock]) -> Iterator[Paragraph]:
    for block in blocks:
        if isinstance(block, Paragraph):
            yield block
        else:
            yield from _paragraphs(inner for row in block.rows for cell in row for inner in cell.blocks)


def _is_code(block: ManuscriptBlock) -> bool:
    return isinstance(block, Paragraph) and bool(_CODE_STYLE.search(block.style))
