"""A sheet's cells, and a workbook's sheets, less what is hidden."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby

from app.documents.content import MAX_TEXT_CHARS, Content, heading, joined, listed, one_line
from app.documents.readers.runs import Omissions
from app.documents.readers.sheets.layout import sheet_lines
from app.documents.readers.tables import MAX_CELLS, Merge
from app.domain.errors import TooLarge


@dataclass
class Sheet:
    """Rows and columns count from 0."""

    name: str = ""
    is_hidden: bool = False
    rows: dict[int, list[str]] = field(default_factory=dict)
    merges: list[Merge] = field(default_factory=list)
    bold_rows: set[int] = field(default_factory=set)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    unsaved: list[str] = field(default_factory=list)  # the cells whose formulas have no value
    remarks: list[str] = field(default_factory=list)  # text that floats over the cells
    _cells: int = 0
    _characters: int = 0

    def add_row(self, number: int, cells: list[str]) -> None:
        # Cells share their strings, so a small file can spell out a huge text.
        self._cells += len(cells)
        self._characters += (characters := sum(map(len, cells)))
        if self._cells > MAX_CELLS or self._characters > MAX_TEXT_CHARS:
            raise TooLarge(f"a sheet holds more than the limit of {MAX_CELLS:,} cells or {MAX_TEXT_CHARS:,} characters")
        if characters:
            self.rows[number] = cells

    def add_note(self, row: int, column: int, note: str) -> None:
        cells = self.rows.pop(row, [])
        cells += [""] * (column + 1 - len(cells))
        cells[column] = noted(cells[column], note)
        self.add_row(row, cells)


def workbook(sheets: Iterable[Sheet], omissions: Omissions) -> Content:
    texts: list[str] = []
    for sheet in sheets:
        if sheet.is_hidden:
            omissions.add(f"the hidden sheet “{sheet.name}” was left out")
            continue
        _leave_out_hidden(sheet, omissions)
        if sheet.unsaved:
            omissions.add(
                f"formulas in sheet “{sheet.name}” have no saved value ({listed(sheet.unsaved)}); "
                "open the file in a spreadsheet program and save it"
            )
        if lines := [*sheet_lines(sheet.rows, sheet.merges, sheet.bold_rows), *sheet.remarks]:
            texts.append(joined([heading(1, sheet.name), *lines]))
        if sum(map(len, texts)) > MAX_TEXT_CHARS:
            break  # and it is refused
    return Content("", "\n\n".join(texts), warnings=omissions.warnings())


def noted(cell: str, note: str) -> str:
    """The note goes in the cell itself, so that its figure is never quoted without it."""
    return f"{cell} [Note: {one_line(note)}]".strip()


def column_name(column: int) -> str:
    return (column_name(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def _leave_out_hidden(sheet: Sheet, omissions: Omissions) -> None:
    rows = sorted(number for number in sheet.hidden_rows if sheet.rows.pop(number, None))
    columns: set[int] = set()
    for cells in sheet.rows.values() if sheet.hidden_columns else ():
        for column in (column for column, cell in enumerate(cells) if cell and column in sheet.hidden_columns):
            columns.add(column)
            cells[column] = ""
    if rows:
        runs = ([row + 1 for _, row in run] for _, run in groupby(enumerate(rows), lambda each: each[1] - each[0]))
        names = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
        omissions.add(f"hidden rows of sheet “{sheet.name}” were left out: {listed(names)}")
    if columns:
        names = list(map(column_name, sorted(columns)))
        omissions.add(f"hidden columns of sheet “{sheet.name}” were left out: {listed(names)}")
