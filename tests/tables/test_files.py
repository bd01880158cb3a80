"""Rows as people save them, and the files that a table is saved as."""

import csv
import io
from datetime import UTC, datetime

import pytest
import xlsxwriter
from openpyxl import load_workbook

from app.documents.row_file import read_row_file
from app.domain.errors import InvalidInput, UnreadableFile
from app.domain.table import ResearchTable
from app.export.spreadsheets import export_table

CLEAN = 'firm,year,documents\n"Nike, Inc.",2023,NIKE_*\nNestlé,2022,a.pdf; b.pdf\nTotal,2021,\n'
ROWS = [
    ({"firm": "Nike, Inc.", "year": "2023"}, ["NIKE_*"]),
    ({"firm": "Nestlé", "year": "2022"}, ["a.pdf", "b.pdf"]),
    ({"firm": "Total", "year": "2021"}, []),
]


async def read(data, name="rows.csv", sheet=None):
    found = await read_row_file(name, data if isinstance(data, bytes) else data.encode(), sheet)
    return [(row.input, row.documents) for row in found.rows], " ".join(each.message for each in found.warnings)


@pytest.mark.parametrize(
    ("saved", "left_out"),
    [
        (CLEAN, ""),
        (CLEAN.replace("\n", "\r\n\r\n").encode("utf-16"), ""),
        ('firm;year;Documents\nNike, Inc.;2023;NIKE_*\nNestlé;2022;"a.pdf|b.pdf"\nTotal;2021;\n'.encode("cp1252"), ""),
        (f"Our peers,,\nExported:,2024-01-31,\n,,\n{CLEAN},,\nSource: finance,,\n", "1, 2, 9"),
        (f"Exported,2024-01-31\n\n{CLEAN}Total,6066,\n", "1, 7"),
        ("".join(f"{n - 1 if n else ''},{line},\n" for n, line in enumerate(CLEAN.splitlines())), ""),
    ],
    ids=["clean", "spaced", "semicolons", "title and note", "caption and total", "index"],
)
async def test_a_file_gives_the_same_rows_however_it_was_saved(saved, left_out):
    rows, warnings = await read(saved)

    assert rows == ROWS
    assert warnings.rpartition(": ")[2] == left_out


@pytest.mark.parametrize("above", ["", "Our peers\n\n", "# Exported: today\n"])
async def test_one_column_keeps_its_commas(above):
    rows, _ = await read(f"{above}firm\nNike, Inc.\nAmazon\n")

    assert rows == [({"firm": "Nike, Inc."}, []), ({"firm": "Amazon"}, [])]


@pytest.mark.parametrize(
    ("name", "saved", "cause"),
    [
        ("rows.csv", "firm,year\n", "at least one row"),
        ("rows.csv", "Nike,2023\nAmazon,2019\n", "line 1 should name the columns"),
        ("rows.csv", "firm\n" + "Nike\n" * 5_001, "5,001 rows"),
        ("rows.csv", "firm\nNike\n" + "x" * 9_000, "line 3: may hold at most"),
        ("rows.md", CLEAN, "not a spreadsheet"),
    ],
    ids=["no rows", "no header", "too many", "too long", "prose"],
)
async def test_a_file_that_cannot_be_used_names_the_cause(name, saved, cause):
    with pytest.raises((InvalidInput, UnreadableFile), match=f"{name}.*{cause}"):
        await read(saved, name)


async def test_a_workbook_gives_what_a_person_sees_in_it():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        book.add_worksheet("Cover").write_column(0, 0, ["Our peers", "Prepared by finance"])
        sheet = book.add_worksheet("Firms")
        sheet.write_row("B3", ["firm", "year"])
        sheet.merge_range("B4:B5", "Nike")
        sheet.write_column("C4", [2022, 2023, 1999])
        sheet.set_row(5, options={"hidden": True})
        sheet.write_comment("C4", "Check this")

    rows, warnings = await read(file.getvalue(), "rows.xlsx")

    assert rows == [({"firm": "Nike", "year": year}, []) for year in ("2022", "2023")]
    assert "“Cover”" in warnings
    assert "hidden rows of sheet “Firms” were left out: 6" in warnings
    with pytest.raises(UnreadableFile, match="its sheets are “Cover”, “Firms”"):
        await read(file.getvalue(), "rows.xlsx", "Peers")


def test_exports_have_typed_cells_with_their_quotes_and_no_formulas():
    formula, markup = '=HYPERLINK("http://example.org")', "<r><t>x</r>"
    quoted = {"quote": "-5 is the margin.\x0b", "url": "docs://folder/a.pdf", "page": 3}
    evidence = [quoted | {"title": "A", "source_id": "s", "start": 0, "end": 18}]
    values = {"margin": -5, "listed": True, "filed": "2023-07-20", "@name": formula, "tags": ["a", "b"], "raw": markup}
    cells = {name: {"value": value, "support": "supported", "evidence": evidence} for name, value in values.items()}
    cells["staff"] = {"reason": "+Not stated."}
    given = {"firm": "{=1+1}", "year": "2023", "code": "007", "margin": "é"}
    table = ResearchTable(
        **{name: {} for name in ("counts", "usage", "budget", "metadata")},
        **dict.fromkeys(("created_at", "updated_at"), datetime.now(UTC)),
        table_id="t",
        status="completed",
        query="",
        warnings=[],
        columns={name: {"format": "date"} for name in cells},
        rows=[
            {"input": given, "documents": [], "thread_id": "x", "status": "completed", "error": None, "cells": cells}
        ],
    )

    book = load_workbook(io.BytesIO(export_table(table, "xlsx")))
    (line,) = csv.DictReader(io.StringIO(export_table(table, "csv").decode("utf-8-sig")))

    assert [cell.value for cell in book["Table"][2]] == [
        *("{=1+1}", 2023, "007", "é"),
        *(-5, True, datetime.fromisoformat("2023-07-20"), formula, "a; b", f"{markup} ", None, "completed"),
    ]
    assert book["Table"]["E2"].comment.text.startswith("“-5 is the margin.")
    assert book["Table"]["E2"].comment.text.endswith("a.pdf, p. 3")
    assert book["Table"]["K2"].comment.text == "+Not stated."
    assert [cell.value for cell in book["Sources"][2]][5:8] == ["a.pdf", 3, "docs://folder/a.pdf"]
    assert "f" not in {cell.data_type for sheet in book for row in sheet.iter_rows() for cell in row}
    assert (line["margin"], line["margin (given)"], line["margin page"]) == ("-5", "é", "3")
    assert (line["'@name"], line["staff note"], line["margin quote"][:3]) == (f"'{formula}", "'+Not stated.", "'-5")
