"""Verification over HTTP: a text or a file in, and its claims with their verdicts out."""

import io
import json

import docx
import pypdfium2
import pytest
import typst
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn

from tests.serving import Server

TRUE = "The lock_timeout setting aborts any statement that waits longer than the given time for a lock"
FALSE = "A value without a unit is not read as milliseconds"
QUOTE = "A value without a unit is read as milliseconds, and zero turns the limit off."


@pytest.fixture(scope="module")
def server(deploy, shared_standin):
    with (
        deploy("embedded", shared_standin) as deployment,
        Server(deployment.settings(allow_hosts="127.0.0.1", rate_limit=0)) as served,
    ):
        yield served


@pytest.fixture
def outside(shared_standin):
    return shared_standin


def verified(api, **request):
    response = api.post("/verify", **request)
    assert response.status_code == 202, response.text
    return api.settled(response.headers["Location"]), response.headers["Location"]


def test_each_claim_gets_a_verdict_at_its_offsets_and_every_export_marks_it(api, outside):
    page = f"{outside.url}/page/postgres-timeouts.html"
    text = (
        f"# Timeouts 🙂\r\n\r\n{TRUE} ([manual]({page})). {FALSE}.[^1] I think that is neat.\r\n\r\n"
        f"Zebras gallop across <b>Patagonia</b> each spring.\r\n\r\n"
        f"Quokkas hibernate underwater [for months]({outside.url}/page/gone).\r\n\r\n[^1]: {page}\r\n"
    )

    thread, path = verified(api, json={"text": text})

    report = thread["report"]
    assert (thread["kind"], thread["status"], report["text"]) == ("verify", "completed", text)
    assert [claim["verdict"] for claim in report["claims"]] == ["supported", "contradicted", "not_found", "dead_link"]
    assert all(text[claim["start"] : claim["end"]] == claim["text"] for claim in report["claims"])
    against, quotes = report["claims"][1], {each["id"]: each["quote"] for each in report["evidence"]}
    assert quotes[against["evidence"][0]] == QUOTE
    assert QUOTE in against["reason"]

    def exported(format):
        return api.get(f"{path}/report", params={"format": format}).content

    for shown in (
        exported("markdown").decode(),
        exported("html").decode(),
        " ".join(each.text for each in docx.Document(io.BytesIO(exported("docx"))).paragraphs),
        " ".join(each.get_textpage().get_text_range() for each in pypdfium2.PdfDocument(exported("pdf"))),
    ):
        marked = " ".join(shown.split()).partition("The lock")[2]
        assert all(mark in marked for mark in ("supported", "contradicted", "not found", "dead link", "neat"))


def as_word(page):
    document, file = docx.Document(), io.BytesIO()
    for sentence in (TRUE, FALSE):
        paragraph, link = document.add_paragraph(f"{sentence}, says "), OxmlElement("w:hyperlink")
        link.set(qn("r:id"), document.part.relate_to(page, RELATIONSHIP_TYPE.HYPERLINK, is_external=True))
        link.append(paragraph.add_run("the manual")._r)
        paragraph._p.append(link)
        paragraph.add_run(".")
    document.save(file)
    return file.getvalue()


def as_pdf(page):
    return typst.compile(f'{TRUE}, says #link("{page}")[the manual].\n\n{FALSE}.#footnote[{page}]'.encode())


def as_html(page):
    return f'<p>{TRUE}, says <a href="{page}">the manual</a>.<p>{FALSE} <a href="{page}">[1]</a>.'.encode()


def as_text(page):
    return f"{TRUE} [1].\n{FALSE} [1].\n\nReferences\n1. {page}".encode("utf-16")


@pytest.mark.parametrize(("suffix", "saved"), {"docx": as_word, "pdf": as_pdf, "html": as_html, "TXT": as_text}.items())
def test_a_file_keeps_its_links_and_footnotes(api, outside, suffix, saved):
    page = f"{outside.url}/page/postgres-timeouts.html"

    thread, _ = verified(api, files={"file": (f"draft.{suffix}", saved(page))}, data={"request": '{"providers": []}'})

    claims = thread["report"]["claims"]
    assert [(each["verdict"], each["cites"]) for each in claims] == [("supported", [page]), ("contradicted", [page])]
    assert thread["usage"]["searches"] == 0


@pytest.mark.parametrize(
    ("request_", "status", "cause"),
    [
        ({"json": {"text": "# Only a heading"}}, 422, "no sentence"),
        ({"json": {"text": "It is so. " * 20_001}}, 413, "200,000"),
        ({"json": {"text": "It is so, they say.", "providers": []}}, 422, "only links"),
        ({"json": {"text": "It is so, they say.", "providers": ["nope"]}}, 422, "nope"),
        ({"files": {"file": ("a.docx", b"PK\x03\x04 cut short")}}, 422, "a.docx"),
        ({"files": {"draft": ("a.md", b"It is so.")}}, 422, "`file`"),
        ({"files": {"file": ("a.md", b"It is so.")}, "data": {"budget": "[]"}}, 422, "JSON object"),
        ({"files": {"file": ("a.md", b"It is so.")}, "data": {"request": json.dumps({"depht": 1})}}, 422, "depht"),
    ],
)
def test_what_cannot_be_verified_is_refused_with_the_cause(api, request_, status, cause):
    response = api.post("/verify", **request_)

    assert (response.status_code, cause in response.json()["detail"]) == (status, True), response.text
    assert api.get("/threads").json()["threads"] == []
