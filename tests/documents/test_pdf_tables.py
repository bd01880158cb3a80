"""Tables in PDFs keep their rows, columns and headers."""

import typst

from app.documents.files import read_file
from tests.documents.pdfs import HEIGHT, Sheet, lines, pdf, row, rule, text


def read(*pages):
    return read_file("a.pdf", pdf(*pages)).text


def test_a_statement_is_one_table_under_its_title_and_unit():
    page = [
        text(60, 60, "Statement of Cash Flows", 14, "bold"),
        text(60, 78, "(In thousands)"),
        text(385, 96, "Year ended 30 June", font="bold"),
        *row(110, "", "2031", "2030", "2029", font="bold"),
        text(60, 126, "Operating activities:"),
        *row(142, "Net profit", "9,120", "8,004", "712"),
        *(text(x, 142, "$") for x in (300, 366, 446)),
        text(60, 158, "Write-down of kilns, wheels and other plant held"),
        *row(170, "for sale", "(45", "—", "(1,300", x=70),
        *(text(x, 170, ")") for x in (362, 522)),
        *row(186, "Cash from operations", "9,075", "8,004", "(588)"),
    ]
    assert read(page).splitlines() == [
        "# Statement of Cash Flows",
        "(In thousands)",
        "Year ended 30 June",
        "",
        "|  | 2031 | 2030 | 2029 |",
        "| Operating activities: |  |  |  |",
        "| Net profit | $9,120 | $8,004 | $712 |",
        "| Write-down of kilns, wheels and other plant held for sale | (45) | — | (1,300) |",
        "| Cash from operations | 9,075 | 8,004 | (588) |",
    ]


def test_a_figure_stays_in_its_column_beside_blank_cells():
    rows = [
        ("Item", "Debit", "Credit"),
        ("Clay", "88.10", ""),
        ("Fair takings", "", "2,406.00"),
        ("Glaze", "19.75", ""),
    ]
    page = [each for number, cells in enumerate(rows) for each in row(100 + 16 * number, *cells)]
    assert read(page).splitlines() == [f"| {' | '.join(cells)} |" for cells in rows]


def test_a_table_drawn_column_by_column_is_read_by_rows():
    columns = [
        ["Kiln", "North shed kiln by the gate", "South shed kiln by the yard"],
        ["May", "14", "9"],
        ["June", "3", "21"],
    ]
    page = [each for x, column in zip((60, 300, 400), columns, strict=True) for each in lines(x, 100, column, step=16)]
    assert read(page).splitlines() == [f"| {' | '.join(cells)} |" for cells in zip(*columns, strict=True)]


def test_a_header_that_spans_columns_is_named_in_each():
    rights = (280, 360, 440, 520)
    body = [*row(114, "Shop", "2031", "2030", "2031", "2030", rights=rights)]
    body += [
        *row(130, "Harbour", "51", "47", "6", "5", rights=rights),
        *row(146, "Mill", "20", "22", "1", "2", rights=rights),
    ]
    heads = [text(295, 100, "Sales"), text(455, 100, "Profit")]
    expected = "| Shop | Sales 2031 | Sales 2030 | Profit 2031 | Profit 2030 |"
    assert read([*heads, *body]).splitlines()[0] == expected
    assert read([*heads, rule(250, 362, 103), rule(410, 522, 103), *body]).splitlines()[0] == expected


def test_tables_one_above_another_keep_their_own_headers():
    page = [*row(100, "Line", "Made", "Sold"), *row(114, "Mugs", "40", "31"), *row(128, "Jugs", "12", "9")]
    page += [*row(160, "Line", "Hours", "Faults"), *row(174, "Mugs", "7", "2"), *row(188, "Jugs", "5", "0")]
    assert [table.splitlines()[0] for table in read(page).split("\n\n")] == [
        "| Line | Made | Sold |",
        "| Line | Hours | Faults |",
    ]


def test_a_table_that_goes_over_the_page_keeps_its_header_and_unit():
    first = [text(60, 730, "(In thousands)"), *row(750, "Line", "Made", "Sold"), *row(764, "Mugs", "40", "31")]
    second = [*row(100, "Jugs", "12", "9"), *row(114, "Bowls", "66", "")]
    assert read(first, second).endswith(
        " |\n\n(In thousands)\n\n| Line | Made | Sold |\n| Jugs | 12 | 9 |\n| Bowls | 66 |  |"
    )


def test_wrapped_cells_of_words_stay_in_their_rows():
    rows = [
        ("Term", "Meaning", "Owner"),
        ("Biscuit firing of the ware", "The first firing, which leaves the clay porous. It takes a day.", "Ines"),
        ("Wedging", "Kneading that drives out air before the clay goes on the Wheel", "Tomas and the Saturday class"),
    ]
    cells = ", ".join(f"[{cell}]" for each in rows for cell in each)
    for stroke in ("0.5pt", "none"):
        data = typst.compile(f"#table(columns: (3cm, 5cm, 3cm), inset: 7pt, stroke: {stroke}, {cells})".encode())
        assert read_file("a.pdf", data).text.splitlines() == [f"| {' | '.join(each)} |" for each in rows]


def test_a_label_that_spans_rows_is_in_each_of_them():
    east = "table.cell(rowspan: 3)[East], [Mugs], [4], [Jugs], [7], [Urns], [1]"
    cells = f"[Yard], [Ware], [Made], {east}, [West], [Pans], [9]"
    data = typst.compile(f"#table(columns: (2cm, 2cm, 2cm), align: horizon, {cells})".encode())
    rows = ["| East | Mugs | 4 |", "| East | Jugs | 7 |", "| East | Urns | 1 |", "| West | Pans | 9 |"]
    assert read_file("a.pdf", data).text.splitlines()[1:] == rows


def test_a_typewritten_table_has_its_columns():
    typed = ["Date    Item     Out     In", "03 May  Clay   64.00", "05 May  Fair         275.00"]
    assert read(lines(60, 100, typed, font="fixed")).splitlines() == [
        "| Date | Item | Out | In |",
        "| 03 May | Clay | 64.00 |  |",
        "| 05 May | Fair |  | 275.00 |",
    ]


def test_rows_typed_with_single_spaces_stay_apart():
    typed = [f"Shed {name} 1,010 2,020 3,030 4,040 5,050 6,060 7,070 8,080" for name in ("North", "South", "East")]
    assert read(lines(60, 100, typed)).splitlines() == typed


def test_dots_that_lead_to_a_figure_are_not_text():
    page = [
        text(60, 100, "Wages " + ". " * 45),
        text(360, 100, "410"),
        text(60, 114, "Rent" + "." * 95),
        text(360, 114, "125"),
    ]
    assert read(page) == "| Wages | 410 |\n| Rent | 125 |"


def test_a_table_set_sideways_is_read_upright():
    table = [*row(100, "Line", "Made", "Sold"), *row(114, "Mugs", "40", "31")]
    for entries in ("", "/Rotate 90"):
        page = Sheet([f"0 1 -1 0 {HEIGHT} 0 cm", *table], entries=entries)
        assert read(page) == "| Line | Made | Sold |\n| Mugs | 40 | 31 |"
