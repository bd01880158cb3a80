import io
import random
import zipfile
from datetime import date

import docx
import openpyxl
import pytest
import typst
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st

from app.documents.files import MAX_FILE_BYTES, read_file
from app.domain.errors import TooLarge, UnreadableFile

TABLE = "| city | revenue |\n| São Paulo | 1,5 |\n| Málaga | 99 |"


def saved(document):
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def workbook(**cells):
    book = openpyxl.Workbook()
    for place, value in cells.items():
        book.active[place] = value
    return book


def encrypted_pdf():
    """Its keys fit no password, the empty one included."""
    lock = b"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O(%s)/U(%s)>>" % (b"o" * 32, b"u" * 32)
    return typst.compile(b"Secret.").replace(b"/Root", lock + b"/Root")


def expanding_archive():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("word/document.xml", bytes(70 * 2**20))
    return buffer.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_table_reads_the_same_however_it_was_saved(encoding, separator):
    text = 'Sales~\r\n\r\ncity~revenue\r\nSão Paulo~"1,5"\r\n~\r\nMálaga~99\r\n'.replace("~", separator)
    assert read_file("SALES.CSV", text.encode(encoding)).text == f"Sales\n\n{TABLE}"


@pytest.mark.parametrize("text", ["Muë Rügâ-Raçmâmä, café", "Fimi 👩‍💻 ✅ in Málaga"])
def test_utf8_is_never_taken_for_a_legacy_encoding(text):
    assert read_file("a.txt", text.encode()).text == text


@pytest.mark.parametrize(
    "text", ["café", "Price: 5 €", "The budget is £40 and it is 20°C.", "A naïve plan for the café."]
)
def test_a_few_western_words_are_not_taken_for_another_script(text):
    assert read_file("a.txt", text.encode("cp1252")).text == text


def test_an_accent_far_into_a_file_decides_its_encoding():
    text = "The harbour is calm today.\n\n" * 10_000 + "José’s café is open."
    for encoding in ("utf-8", "cp1252"):
        assert read_file("a.txt", text.encode(encoding)).text.endswith("José’s café is open.")


def test_chinese_reads_in_its_legacy_encoding():
    text = "北京最好的咖啡店位于朝阳区，每天早上八点开门，我们的客人都很喜欢这个地方。"
    assert read_file("a.txt", text.encode("gb18030")).text == text


def test_word_keeps_headings_lists_and_tables_in_order():
    document = docx.Document()
    document.add_heading("Plan", 1)
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, "ab", strict=True):
        cell.text = text
    document.add_paragraph("first", style="List Number")
    document.add_paragraph("also", style="List Bullet")
    assert read_file("a.docx", saved(document)).text == "# Plan\n\n| a | b |\n\n1. first\n- also"


def test_excel_gives_every_sheet():
    book = workbook(B2="day", C2="count", B3=date(2024, 3, 1), C3=3.0)
    book.create_sheet("Empty")
    book.create_sheet("Notes")["A1"] = "Provisional"
    expected = "# Sheet\n\n| day | count |\n| 2024-03-01 | 3 |\n\n# Notes\nProvisional"
    assert read_file("a.xlsx", saved(book)).text == expected


@pytest.mark.parametrize(
    ("value", "code", "shown"),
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
        (1.5, "[h]:mm", "36:00:00"),
    ],
)
def test_a_cell_means_what_its_format_shows_in_both_kinds_of_workbook(value, code, shown):
    new, old = workbook(B3="rate", C3=value), xlwt.Workbook()
    new.active["C3"].number_format = code
    sheet = old.add_sheet("Sheet")
    sheet.write(2, 1, "rate")
    sheet.write(2, 2, value, xlwt.easyxf(num_format_str=code))
    expected = f"# Sheet\n\n| rate | {shown} |"
    assert [read_file("a.xlsx", saved(new)).text, read_file("a.xls", saved(old)).text] == [expected, expected]


def test_a_pdf_has_whole_paragraphs_and_knows_its_pages():
    paragraph = " ".join(["The tide turns twice a day along the whole of this coast."] * 6)
    content = read_file("a.pdf", typst.compile(f"{paragraph} #pagebreak() Second page.".encode()))
    assert content.text == f"{paragraph}\n\nSecond page."
    assert content.page_starts == [0, content.text.index("Second")]


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.pdf", lambda: typst.compile(b"#rect()"), "no text"),
        ("a.pdf", encrypted_pdf, "encrypted"),
        ("a.pdf", lambda: b"%PDF-1.4 cut short", "damaged"),
        ("a.docx", lambda: b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        ("a.xlsx", lambda: b"not a workbook", "damaged"),
        ("a.txt", lambda: random.Random(0).randbytes(5000), "binary"),
        ("a.doc", lambda: b"x", "save it as .docx"),
        ("a.txt", lambda: bytes(MAX_FILE_BYTES + 1), "limit of 50 MB"),
        ("a.docx", expanding_archive, "expands"),
        ("a.xlsx", lambda: saved(workbook(A1=1, Z1000000=2)), "cells"),
        ("a.html", lambda: b"<div>" * 100_000, "nested"),
    ],
)
def test_a_refused_file_is_named_with_its_cause(name, make, cause):
    with pytest.raises((UnreadableFile, TooLarge), match=f"{name}.*{cause}"):
        read_file(name, make())


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.sampled_from(["txt", "md", "html", "csv"]), st.text('<>/tdl#|-",;\n \x00é北'))
def test_any_text_file_gives_storable_text(suffix, text):
    assert "\x00" not in read_file(f"a.{suffix}", f"A plain first line of text.\n{text}".encode()).text
