import random

import pytest
import typst
from hypothesis import given, settings
from hypothesis import strategies as st

from app.documents.files import MAX_FILE_BYTES, read_file
from app.domain.errors import TooLarge, UnreadableFile
from tests.documents.making import word, zipped


def encrypted_pdf():
    """Its keys fit no password, the empty one included."""
    lock = b"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O(%s)/U(%s)>>" % (b"o" * 32, b"u" * 32)
    return typst.compile(b"Secret.").replace(b"/Root", lock + b"/Root")


def nested_archive(depth):
    return zipped({"a.zip": nested_archive(depth - 1)} if depth else {"a.txt": "Deep."})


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


def test_central_european_text_is_read_and_a_doubtful_guess_is_told():
    text = "Příliš mnoho zboží čeká v přístavu, protože loď přijede až příští čtvrtek večer."
    assert read_file("a.txt", text.encode("cp1250")).text == text
    assert [each.code for each in read_file("a.txt", "Price £40".encode("cp1252")).warnings] == ["encoding_guessed"]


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
        ("a.ppt", lambda: b"x", "save them as .pptx"),
        ("a.doc", lambda: b"x", "not a Word document"),
        ("a.rtf", lambda: rb"{\rtf1 cut short", "damaged"),
        ("a.json", lambda: b'{"a": }', "not valid JSON.*column 7"),
        ("a.json", lambda: b"[" * 100_000, "nested"),
        ("a.docx", lambda: word("<w:sdt>" * 5000 + "</w:sdt>" * 5000), "nested"),
        ("a.rst", lambda: b"- " * 5000 + b"a", "nested"),
        ("a.zip", lambda: nested_archive(6), "nested"),
        ("a.zip", lambda: zipped({f"{number}.txt": "a" for number in range(2001)}), "2,000 files"),
        ("a.txt", lambda: bytes(MAX_FILE_BYTES + 1), "limit of 50 MB"),
        ("a.docx", lambda: zipped({"word/document.xml": bytes(101 * 2**20)}), "expands"),
        ("a.csv", lambda: b"a,b\n" * 9000 + b"1," * 9000, "cells"),
        ("a.html", lambda: b"<div>" * 100_000, "nested"),
    ],
)
def test_a_refused_file_is_named_with_its_cause(name, make, cause):
    with pytest.raises((UnreadableFile, TooLarge), match=f"{name}.*{cause}"):
        read_file(name, make())


PIECES = [
    *'<>/#|-+=*`_:",;[]{}\t\n\n\n \x00é北1a',
    *(
        "  ",
        "<table>",
        "<td>",
        "<tr>",
        "<td rowspan=2>",
        "<td colspan=2>",
        "<dl>",
        "<dt>",
        "<ol>",
        "<li>",
        "<pre>",
        "<s>",
    ),
    *(
        "<sup>",
        "```",
        "::",
        ".. ",
        ".. list-table::",
        ".. csv-table::",
        "\n+--+--+\n",
        "\n== ==\n",
        "\n-- --\n",
        "[#]_",
    ),
]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.sampled_from(["txt", "md", "html", "csv", "rst"]), st.lists(st.sampled_from(PIECES), max_size=40).map("".join)
)
def test_any_text_file_is_read_and_its_code_is_closed(suffix, source):
    text = read_file(f"a.{suffix}", ("A plain line of text.\n\n" * 30 + source).encode()).text
    assert "\x00" not in text
    assert text.split("\n").count("```") % 2 == 0
