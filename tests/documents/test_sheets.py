import io
import struct
import zipfile
from datetime import date, datetime, time

import pytest
import xlwt
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment
from openpyxl.styles import Font

from app.documents.files import read_file
from tests.documents.fuzzing import fuzz
from tests.documents.making import saved, workbook, zipped

TABLE = "| city | revenue |\n| São Paulo | 1,5 |\n| Málaga | 99 |"


def shown(book):
    content = read_file("a.xlsx", saved(book))
    return content.text.removeprefix("# Sheet\n").strip(), [each.message for each in content.warnings]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_table_reads_the_same_however_it_was_saved(encoding, separator):
    text = 'Sales~\r\n\r\ncity~revenue\r\nSão Paulo~"1,5"\r\n~\r\nMálaga~99\r\n'.replace("~", separator)
    assert read_file("SALES.CSV", text.encode(encoding)).text == f"Sales\n\n{TABLE}"


@pytest.mark.parametrize(
    ("rows", "table"),
    [
        ('1,"Late,5\n2,Fine,6', '| 1 | "Late | 5 |\n| 2 | Fine | 6 |'),
        ('1,"Late,5\n2,"Wet, torn",6', '| 1 | "Late | 5 |\n| 2 | Wet, torn | 6 |'),
        ('1,"Late,5\n2,Only 9",6', '| 1 | "Late | 5 |\n| 2 | Only 9" | 6 |'),
        ('1,"Best" ever,5', '| 1 | "Best" ever | 5 |'),
        ('1,"Late,\nand ""wet""",5', '| 1 | Late, and "wet" | 5 |'),
        ('="007",x,5', "| 007 | x | 5 |"),
        (f'1,"{"x" * 150_000}",5', f"| 1 | {'x' * 150_000} | 5 |"),
    ],
    ids=lambda text: text[:24],
)
def test_a_quotation_mark_never_swallows_another_row(rows, table):
    assert (
        read_file("a.csv", f"n,note,sum\n{rows}\n3,Last,7".encode()).text
        == f"| n | note | sum |\n{table}\n| 3 | Last | 7 |"
    )


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("Pier,Boats\nA,1\n\nPier,Fees\nA,2", "| Pier | Boats |\n| A | 1 |\n\n| Pier | Fees |\n| A | 2 |"),
        ("Pier,Boats\nA,1\nFees,\nDay,Sum\nMon,2", "| Pier | Boats |\n| A | 1 |\n\nFees\n\n| Day | Sum |\n| Mon | 2 |"),
        ("Item,Sum\nA,1\n\nCosts,\nB,2000\nC,3", "| Item | Sum |\n| A | 1 |\n| Costs |  |\n| B | 2000 |\n| C | 3 |"),
        (
            "Item,Sum\nA,1\n\nB,n/a\nC,3\n\nSee page 2,",
            "| Item | Sum |\n| A | 1 |\n| B | n/a |\n| C | 3 |\n\nSee page 2",
        ),
        ("Pier,Catch,\nName,Cod,Eel\nA,1,2", "| Pier Name | Catch Cod | Catch Eel |\n| A | 1 | 2 |"),
        ("Pier,Catch\n,(kg)\nA,1", "| Pier | Catch (kg) |\n| A | 1 |"),
        ("Made:,today,\nItem,,Sum\nA,,1", "Made: today\n\n| Item | Sum |\n| A | 1 |"),
        (
            ",2030,,2031,\nPier,In,Out,In,Out\nA,1,2,3,4",
            "| Pier | 2030 In | 2030 Out | 2031 In | 2031 Out |\n| A | 1 | 2 | 3 | 4 |",
        ),
        (
            "Pier,Boats,,Day,Sum\nA,1,,Mon,2\nB,3,,,",
            "| Pier | Boats |\n| A | 1 |\n| B | 3 |\n\n| Day | Sum |\n| Mon | 2 |",
        ),
    ],
    ids=lambda text: ascii(text[-20:]),
)
def test_each_figure_stands_under_its_own_header(source, text):
    assert read_file("a.csv", source.encode()).text == text


def test_a_merged_cell_holds_for_all_that_it_covers():
    rows = [["Fees"], ["Pier", 2031], [None, "In", "Out"], ["East", 1, 2], [None, None, 4]]
    book = workbook(*rows, merged=["A1:C1", "A2:A3", "B2:C2", "A4:A5"])
    assert shown(book)[0] == "Fees\n\n| Pier | 2031 In | 2031 Out |\n| East | 1 | 2 |\n| East |  | 4 |"
    fuzz("a.xlsx", saved(book))


def test_a_cell_keeps_its_note_its_superscript_and_its_error_but_not_what_is_struck_out():
    raised = CellRichText("10", TextBlock(InlineFont(vertAlign="superscript"), "3"))
    book = workbook(["a", "b", "c", "d"], [raised, 7, 8, "#DIV/0!"])
    book.active["B2"].comment = Comment("Half a year.", "Ann")
    book.active["C2"].font = Font(strike=True)
    text = "| a | b | c | d |\n| 10³ | 7 [Note: Half a year.] |  | #DIV/0! |"
    assert shown(book) == (text, ["a.xlsx: struck-out text was left out"])


def test_what_is_hidden_is_left_out_and_named_but_what_is_only_folded_stays():
    book = workbook(["item", "old", "new"], ["a", 1, 2], ["b", 3, 4], ["c", 5, 6])
    book.active.column_dimensions["B"].hidden = book.active.row_dimensions[2].hidden = True
    book.active.row_dimensions.group(3, hidden=True)
    book.create_sheet("Draft").append(["x", 9])
    book["Draft"].sheet_state = "hidden"
    assert shown(book) == (
        "| item | new |\n| b | 4 |\n| c | 6 |",
        [
            "a.xlsx: hidden rows of sheet “Sheet” were left out: 2",
            "a.xlsx: hidden columns of sheet “Sheet” were left out: B",
            "a.xlsx: the hidden sheet “Draft” was left out",
        ],
    )


@pytest.mark.parametrize(("value", "cell", "is_named"), [("", "=A2*2", True), ("0", "=A2*2", True), ("8", "8", False)])
def test_a_formula_gives_its_saved_value_or_else_itself_and_a_warning(value, cell, is_named):
    archive = zipfile.ZipFile(io.BytesIO(saved(workbook(["n", "twice"], [4, "=A2*2"]))))
    files = {name: archive.read(name).replace(b"</f><v>", f"</f><v>{value}".encode()) for name in archive.namelist()}
    content = read_file("a.xlsx", zipped(files))
    assert content.text.endswith(f"| 4 | {cell} |")
    assert ["(B2)" in each.message for each in content.warnings] == [True] * is_named


def test_every_sheet_is_read_however_far_apart_its_cells_are():
    book = workbook(["day", "count"], [date(2024, 3, 1), 3.0])
    book.create_sheet("Empty")
    book.create_sheet("Notes")["XFD1000000"] = "Provisional"
    assert shown(book)[0] == "| day | count |\n| 2024-03-01 | 3 |\n\n# Notes\nProvisional"


def test_an_old_workbook_keeps_its_merges_and_hides_what_it_hides():
    book = xlwt.Workbook()
    sheet, hidden = book.add_sheet("Fees"), book.add_sheet("Draft")
    sheet.write(0, 0, "Pier")
    sheet.write_rich_text(0, 1, ["m", ("2", xlwt.easyfont("escapement superscript"))])
    sheet.write_merge(1, 2, 0, 0, "East")
    for row in (1, 2):
        sheet.write(row, 1, row)
    hidden.write(0, 0, 9)
    hidden.visibility = 1
    assert read_file("a.xls", saved(book)).text == "# Fees\n\n| Pier | m² |\n| East | 1 |\n| East | 2 |"
    fuzz("a.xls", saved(book), rounds=15)


def test_an_old_workbook_names_the_formulas_that_were_never_calculated():
    book = xlwt.Workbook()
    sheet = book.add_sheet("Order")
    for row, cells in enumerate([("Chairs", 12, xlwt.Formula("B1*45")), ("Desks", 4, xlwt.Formula('""'))]):
        for column, value in enumerate(cells):
            sheet.write(row, column, value)
    content = read_file("a.xls", saved(book))
    assert content.text == "# Order\n\n| Chairs | 12 | =… |\n| Desks | 4 | =… |"
    assert "formulas in sheet “Order” have no saved value (C1, C2)" in content.warnings[0].message

    calculated = read_file("a.xls", saved(book).replace(b"\3\0\0\0\0\0\xff\xff", struct.pack("<d", 540), 1))
    assert (calculated.text, calculated.warnings) == ("# Order\n\n| Chairs | 12 | 540 |\n| Desks | 4 |  |", [])


def test_an_opendocument_spreadsheet_reads_as_a_workbook_does():
    rows = (
        '<table-row><table-cell number-columns-repeated="2"><p>a</p></table-cell></table-row>'
        '<table-row><table-cell date-value="2031-02-03"><p>3/2/31</p></table-cell>'
        '<table-cell value="1234.56"><p>1.235,0</p><annotation><p>Net.</p></annotation></table-cell></table-row>'
        '<table-row number-rows-repeated="1000000"><table-cell number-columns-repeated="1024"/></table-row>'
    )
    data = zipped({"content.xml": f'<d><body><spreadsheet><table name="S">{rows}</table></spreadsheet></body></d>'})
    assert read_file("a.ods", data).text == "# S\n\n| a | a |\n| 2031-02-03 | 1234.56 [Note: Net.] |"
    fuzz("a.ods", data)


@pytest.mark.parametrize("data", [b"a\tb\n1\t2", b"<table><tr><td>a<td>b<tr><td>1<td>2</table>"])
def test_an_export_that_only_calls_itself_a_workbook_is_read(data):
    assert read_file("a.xls", data).text == "| a | b |\n| 1 | 2 |"


@pytest.mark.parametrize(
    ("value", "code", "text"),
    [
        (0.15, "0%", "15%"),
        (-0.1234, "0.0%;[Red]-0.0%", "-12.34%"),
        (15, '0"%"', "15%"),
        (1234.5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\)', "$1234.5"),
        (1234.5, "#,##0.00\\ [$€-407]", "1234.5 €"),
        (2_500_000, '0.0,,"M"', "2.5M"),
        (501, "00000", "00501"),
        (1500, "0.00E+00", "1500"),
        (date(2024, 3, 1), "dd/mm/yyyy", "2024-03-01"),
        (datetime.fromisoformat("2024-03-01 09:30"), "[$-409]d mmm h:mm", "2024-03-01 09:30:00"),
        (time(9, 30), "h:mm", "09:30:00"),
        (1.5, "[h]:mm", "36:00:00"),
    ],
)
def test_a_cell_means_what_its_format_shows_in_both_kinds_of_workbook(value, code, text):
    new, old = workbook([], [], [None, "rate", value]), xlwt.Workbook()
    new.active["C3"].number_format = code
    sheet = old.add_sheet("Sheet")
    sheet.write(2, 1, "rate")
    sheet.write(2, 2, value, xlwt.easyxf(num_format_str=code))
    expected = f"# Sheet\n\n| rate | {text} |"
    assert [read_file("a.xlsx", saved(new)).text, read_file("a.xls", saved(old)).text] == [expected, expected]
