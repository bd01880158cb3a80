"""Scanned pages and images are read by OCR and marked so, or else named."""

import io
import shutil

import pytest
from PIL import Image

from app.documents.apart import hurried
from app.documents.files import read_file
from app.documents.readers import ocr
from app.domain.errors import TooLarge, UnreadableFile
from tests.documents.pdfs import KILN, SHOP, Sheet, lines, pdf, row, rule, scan_of, text

SENTENCE = "The lease of the workshop costs 7,400 pounds a year."
TYPED = [text(60, 100, "The signed lease follows.")]
LEASE = [text(60, 100, SENTENCE, 12)]

needs_tesseract = pytest.mark.skipif(not shutil.which("tesseract"), reason="apt install tesseract-ocr")


@pytest.fixture
def no_tesseract(monkeypatch):
    monkeypatch.setenv("PATH", "")


@pytest.fixture(scope="module")
def scan():
    return scan_of(LEASE)


def saved(picture, kind, **options):
    buffer = io.BytesIO()
    picture.save(buffer, kind, **options)
    return buffer.getvalue()


def messages(content):
    return [warning.message for warning in content.warnings]


def test_without_tesseract_each_unread_page_is_named(no_tesseract, scan):
    scanned, stamped = Sheet([], picture=scan), Sheet([text(500, 820, "No. 0042")], picture=scan)
    content = read_file("a.pdf", pdf(TYPED, scanned, scanned, stamped, [], [text(60, 100, SENTENCE, font="unmapped")]))
    assert content.text == "The signed lease follows.\n\nNo. 0042"
    assert len(content.page_starts) == 6
    assert messages(content) == [
        "a.pdf: pages 2-4: not read: it is scanned, and Tesseract is not installed",
        "a.pdf: page 6: not read: its font has no map to characters, and Tesseract is not installed",
    ]


def test_without_tesseract_a_scan_or_an_image_is_refused_with_the_cure(no_tesseract, scan):
    for name, data in (("a.pdf", pdf(Sheet([], picture=scan))), ("a.png", saved(scan, "PNG"))):
        with pytest.raises(UnreadableFile, match=f"{name}.*Tesseract is not installed"):
            read_file(name, data)


def test_a_few_signs_with_no_map_are_shown_as_unknown(no_tesseract):
    content = read_file(
        "a.pdf", pdf([*LEASE, text(60, 140, "5"), text(66, 140, "*", font="unmapped"), text(71, 140, "3")])
    )
    assert content.text.endswith("\n5\ufffd3")
    assert "page 1: some signs have no map" in messages(content)[0]


def test_text_that_a_scanner_recognised_is_marked_too(no_tesseract, scan):
    content = read_file("a.pdf", pdf(Sheet([text(60, 100, SENTENCE, 12, state="3 Tr")], picture=scan)))
    assert content.text == f"[OCR] {SENTENCE}"
    assert [warning.code for warning in content.warnings] == ["read_by_ocr"]


@needs_tesseract
def test_scanned_pages_are_read_and_marked_up_to_the_limit(scan, monkeypatch):
    monkeypatch.setattr(ocr, "MAX_OCR_PAGES", 1)
    content = read_file("a.pdf", pdf(TYPED, Sheet([], picture=scan), Sheet([], picture=scan)))
    assert content.text == f"The signed lease follows.\n\n[OCR] {SENTENCE}"
    assert content.text[content.page_starts[1] :].startswith("[OCR]")
    assert [message.split(": ")[1] for message in messages(content)] == ["page 2", "page 3"]
    assert "read by OCR" in messages(content)[0]
    assert "limited" in messages(content)[1]


@needs_tesseract
def test_a_reader_out_of_time_gives_the_typed_pages_and_names_the_rest(scan):
    with hurried(0):
        content = read_file("a.pdf", pdf(TYPED, Sheet([], picture=scan)))
    assert content.text == "The signed lease follows."
    assert messages(content) == ["a.pdf: page 2: not read: it is scanned, and the time for OCR ran out"]


@needs_tesseract
def test_a_crooked_photograph_of_a_table_keeps_its_columns():
    rows = [
        ("Supplier", "Debit", "Credit"),
        ("Clay and sand", "880", ""),
        ("Summer fair", "", "2,406"),
        ("Glaze", "197", ""),
    ]
    drawn = [*LEASE, *(each for number, cells in enumerate(rows) for each in row(140 + 18 * number, *cells))]
    drawn += [
        *(rule(55, 450, 128 + 18 * number) for number in range(5)),
        *(f"{x} 642 0.6 72 re f" for x in (55, 300, 366, 450)),
    ]
    picture = scan_of(drawn, 200).crop((0, 150, 1600, 700)).rotate(1.2, Image.Resampling.BICUBIC, fillcolor=255)
    found = read_file("a.jpg", saved(picture, "JPEG")).text
    assert found.splitlines() == [
        f"[OCR] {SENTENCE}",
        "",
        "| [OCR] Supplier | Debit | Credit |",
        *(f"| {' | '.join(cells)} |" for cells in rows[1:]),
    ]


@needs_tesseract
def test_scanned_columns_are_read_in_turn():
    left, right = lines(60, 100, KILN + SHOP), lines(270, 104, SHOP + KILN)
    found = read_file("a.png", saved(scan_of([*left, *right], 200).crop((100, 200, 1400, 600)), "PNG")).text
    assert found.replace("[OCR] ", "").split() == " ".join(KILN + SHOP + SHOP + KILN).split()


def test_a_large_picture_on_a_page_of_text_is_named(no_tesseract, scan):
    half = Sheet(lines(60, 100, KILN * 3), picture=scan, picture_height=400)
    assert messages(read_file("a.pdf", pdf(half))) == ["a.pdf: page 1: a large picture was not read"]


@needs_tesseract
def test_every_page_of_a_tiff_is_read_whichever_way_up(scan):
    strip = scan.crop((0, 100, 900, 300))
    pages = [strip.rotate(180), Image.new("L", (200, 200), 255)]
    content = read_file("a.tiff", saved(strip, "TIFF", save_all=True, append_images=pages))
    assert content.text == f"[OCR] {SENTENCE}\n\n[OCR] {SENTENCE}"
    assert messages(content)[1] == "a.tiff: page 3: OCR found no legible text"


@needs_tesseract
def test_a_bad_image_is_refused_with_its_cause(scan):
    with pytest.raises(UnreadableFile, match="damaged"):
        read_file("a.png", saved(scan, "PNG")[:300])
    with pytest.raises(TooLarge, match="million pixels"):
        read_file("a.png", saved(Image.new("1", (10_000, 9_000)), "PNG"))


def test_a_tesseract_that_fails_costs_only_the_scanned_page(scan, tmp_path, monkeypatch):
    program = tmp_path / "tesseract"
    program.write_text('#!/bin/sh\n[ "$1" = --list-langs ] && printf "Languages:\\neng\\n"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    content = read_file("a.pdf", pdf(TYPED, Sheet([], picture=scan)))
    assert content.text == "The signed lease follows."
    assert messages(content) == ["a.pdf: page 2: not read: it is scanned, and Tesseract failed"]
