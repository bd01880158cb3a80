"""Slides, mail, books, data and archives."""

import json
import struct
from datetime import date
from email.message import EmailMessage

import compressed_rtf
import pptx
import pytest
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from app.documents.files import read_file
from tests.documents.fuzzing import fuzz
from tests.documents.making import compound, saved, zipped


def messages(content):
    return [each.message for each in content.warnings]


def test_slides_are_pages_with_their_tables_charts_and_notes():
    deck = pptx.Presentation()
    first, hidden, last = (deck.slides.add_slide(deck.slide_layouts[layout]) for layout in (1, 5, 5))
    first.shapes.title.text, hidden.shapes.title.text = "Catch", "Draft"
    hidden.element.set("show", "0")
    body = first.placeholders[1].text_frame
    body.text = "Up 10"
    raised = body.paragraphs[0].add_run()
    raised.text = "3"
    raised.font._element.set("baseline", "30000")
    inner = body.add_paragraph()
    inner.text, inner.level = "Mostly cod", 1
    first.notes_slide.notes_text_frame.text = "Say it slowly."
    for cell, text in zip(last.shapes.add_table(2, 2, 0, 0, 9, 9).table.iter_cells(), ["a", "b", "", "2"], strict=True):
        cell.text = text
    figures = CategoryChartData(number_format="0%")
    figures.categories = ["May", "June"]
    figures.add_series("Share", [0.25, 0.5])
    last.shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, 9, 9, figures)
    content = read_file("a.pptx", saved(deck))
    assert (
        content.text[: content.page_starts[1]]
        == "# Slide 1: Catch\n- Up 10³\n  - Mostly cod\nNotes: Say it slowly.\n\n"
    )
    assert content.text[content.page_starts[2] :] == (
        "# Slide 3\n\n| a | b |\n|  | 2 |\n\nChart\n\n|  | Share |\n| May | 25% |\n| June | 50% |"
    )
    assert messages(content) == ["a.pptx: hidden slides were left out: 2"]
    fuzz("a.pptx", saved(deck), rounds=15)


def test_an_email_gives_its_fields_its_richest_text_and_its_attachments():
    earlier, mail = EmailMessage(), EmailMessage()
    earlier["Subject"] = "Earlier"
    earlier.set_content("Cena: 5 zł", charset="iso-8859-2")
    mail["Subject"], mail["From"], mail["Date"] = "Größe", "Ann <ann@sea.example>", "Mon, 3 Feb 2031 09:00:00 +0100"
    mail.set_content("It is 103.")
    mail.add_alternative("<p>It is 10<sup>3</sup>.</p>", subtype="html")
    mail.add_attachment("a,b\n1,2", subtype="csv", filename="sums.csv")
    mail.add_attachment(b"\0", "application", "octet-stream", filename="plan.dwg")
    mail.add_attachment(earlier, filename="old.eml")
    content = read_file("a.eml", mail.as_bytes())
    assert (content.title, content.published_at) == ("Größe", date(2031, 2, 3))
    assert content.text == (
        "Subject: Größe\nFrom: Ann <ann@sea.example>\nDate: 2031-02-03 09:00+01:00\n"
        "Attachments: sums.csv, plan.dwg, old.eml\n\nIt is 10³.\n\n# Attachment: sums.csv\n| a | b |\n| 1 | 2 |\n\n"
        "# Attachment: old.eml\nSubject: Earlier\n\nCena: 5 zł"
    )
    assert messages(content) == ["a.eml: plan.dwg cannot be read: .dwg files are not supported"]
    fuzz("a.eml", mail.as_bytes(), rounds=15)


def test_an_outlook_message_gives_the_same():
    def storage(fixed, streams):
        texts = {f"__substg1.0_{tag}001F": text.encode("utf-16-le") for tag, text in streams.items() if len(tag) == 4}
        return {"__properties_version1.0": fixed} | texts | {tag: each for tag, each in streams.items() if len(tag) > 4}

    sent = struct.pack("<IIQ", 0x00390040, 0, (date(2031, 2, 3) - date(1601, 1, 1)).days * 864 * 10**9)
    inner = storage(bytes(24), {"0037": "Earlier", "1000": "Plain words."})
    streams = {
        **{"0037": "Größe", "0C1A": "Ann", "5D01": "ann@sea.example", "1000": "It is 103."},
        "__substg1.0_10090102": compressed_rtf.compress(rb"{\rtf1 It is 10{\super 3}.}"),
        "__attach_version1.0_#00000000": storage(bytes(8), {"3707": "a.txt", "__substg1.0_37010102": b"Attached."}),
        "__attach_version1.0_#00000001": storage(bytes(8), {"3001": "Old", "__substg1.0_3701000D": inner}),
    }
    data = compound(storage(bytes(32) + sent, streams))
    assert read_file("a.msg", data).text == (
        "Subject: Größe\nFrom: Ann <ann@sea.example>\nDate: 2031-02-03 00:00+00:00\nAttachments: a.txt, Old\n\n"
        "It is 10³.\n\n# Attachment: a.txt\nAttached.\n\n# Attachment: Old\nSubject: Earlier\n\nPlain words."
    )
    fuzz("a.msg", data)


def test_a_book_gives_its_chapters_in_reading_order():
    items = '<item id="a" href="a.xhtml"/><item id="b" href="b%201.xhtml"/><item id="s" href="s.css"/>'
    book = {
        "META-INF/container.xml": '<c><rootfiles><rootfile full-path="text/book.opf"/></rootfiles></c>',
        "text/book.opf": f"<p><metadata><title>Tides</title></metadata><manifest>{items}</manifest>"
        '<spine><itemref idref="b"/><itemref idref="a"/></spine></p>',
        "text/s.css": ".up { vertical-align: super }",
        "text/a.xhtml": "<h1>Flood</h1><p>10<span class='up'>3</span></p>",
        "text/b 1.xhtml": '<?xml version="1.0"?><html><head><title/></head><body><h1>Ebb</h1></body></html>',
    }
    content = read_file("a.epub", zipped(book))
    assert (content.title, content.text) == ("Tides", "# Ebb\n\n# Flood\n10³")


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (
            '{"port": {"fee": 1.10, "open": true, "tags": ["a", "b"]}}',
            "port.fee: 1.10\nport.open: true\nport.tags: a, b",
        ),
        ('{"boats": [{"n": "Ann", "m": {"t": 4}}, {"m": {"t": 5}}]}', "boats\n\n| n | m.t |\n| Ann | 4 |\n|  | 5 |"),
        ('{"n": 12345678901234567890}\n{"n": null}\n', "| n |\n| 12345678901234567890 |\n| null |"),
        ('[{"n": "a", "in": [{"x": 1}]}, 2]', "[1].n: a\n\n[1].in[1].x: 1\n\n[2]: 2"),
    ],
)
def test_json_keeps_each_value_as_written_under_its_name(source, text):
    assert read_file("a.json", source.encode()).text == text
    fuzz("a.json", source.encode(), rounds=10)


def test_a_notebook_gives_its_text_code_and_output_and_names_its_pictures():
    outputs = [{"text": ["4", "2\n"]}, {"data": {"image/png": "AAAA", "text/plain": "<Figure>"}}]
    cells = [
        {"cell_type": "markdown", "source": "# Sums"},
        {"cell_type": "code", "source": ["# add\n", "go()"], "outputs": outputs},
    ]
    content = read_file("a.ipynb", json.dumps({"cells": cells}).encode())
    fuzz("a.ipynb", json.dumps({"cells": cells}).encode(), rounds=15)
    assert content.text == "# Sums\n\n```\n# add\ngo()\n```\nOutput:\n```\n42\n```"
    assert messages(content) == ["a.ipynb: pictures were not read in cells 2"]


def test_an_archive_gives_each_file_under_its_path_and_names_the_rest():
    inner = zipped({"b.log": "one\ntwo", "c.pdf": "?"})
    content = read_file("a.zip", zipped({"q1/a.md": "# A\n```\n# b\n```", "__MACOSX/._a.md": "?", "in.zip": inner}))
    assert content.text == "# q1/a.md\n## A\n```\n# b\n```\n\n# in.zip\n## b.log\none\ntwo"
    assert messages(content) == ["a.zip: in.zip: c.pdf cannot be read: it is damaged, or is not a PDF"]
