"""HTML, Markdown, reStructuredText and plain text all come out in one form."""

import json
from datetime import date
from textwrap import dedent

import pytest

from app.documents.files import read_file
from app.providers.pages.html import read_html


def text_of(name, source):
    return read_file(name, dedent(source).encode()).text


@pytest.mark.parametrize(
    ("html", "shown"),
    [
        ("3 × 10<sup>−4</sup> g of CO<sub>2</sub> on the 1<sup>st</sup>", "3 × 10⁻⁴ g of CO₂ on the 1st"),
        ("9,100<sup><a href=#n>2</a></sup> boats, 2<sup>1/3</sup>", "9,100² boats, 2^(1/3)"),
        ("10<sup>6</sup><sup><a href=#n>1</a></sup> boats", "10⁶ ¹ boats"),
        ("<h2>Area in m<sup>2</sup></h2>", "## Area in m²"),
        ("<style>.c1{vertical-align:super}</style>10<span class=c1>9</span>", "10⁹"),
        ("<style>.c1{font-size:.6em; position: relative; top: -0.33em}</style>10<span class=c1>9</span>", "10⁹"),
        ("<font face='Symbol, serif'>\uf0b1</font>5 <span style='font-family:Symbol'>m</span>g", "±5 µg"),
        ("Pay <s>7</s><ins>9</ins><span style='text-decoration: line-through'>5</span> now", "Pay 9 now"),
        ("<p>Open all of the year.<span style='display:none'>Shut.</span><b hidden>No.</b>", "Open all of the year."),
        ("<style>@media print{.a{display:none}}</style><p>Open all year <b class=a>now</b>", "Open all year now"),
        ("1<math><mfrac><mn>2</mn><mn>3</mn></mfrac></math> of <math><msup><mn>2</mn><mn>8</mn></msup>", "1 2/3 of 2⁸"),
        ("<input type=checkbox>Yes <input type=checkbox checked>No", "☐ Yes ☒ No"),
        ("<p># of boats</p><p>| a", " # of boats\n | a"),
        (
            "<ol start=7><li>Pay<ol type=a><li>now<li>later</ol><li value=9>End</ol>",
            "7. Pay\n  a. now\n  b. later\n9. End",
        ),
        ("<ul><li><p>Run:<pre>if a:\n    # b\n\n\n    c</pre></ul>", "- Run:\n```\nif a:\n    # b\n\n\n    c\n```"),
        (
            "<dl><dt>ebb<dt>reflux<dd><p>It falls.<dt>flood<dd>It rises.</dl>",
            "ebb\nreflux\nIt falls.\n\nflood\nIt rises.",
        ),
        (
            "<table><tr><th colspan=2>Name<th>Post<tr><td>Ann<td>Lee<td>Pilot<tr><td>Bo<td>Ek<td>Mate</table>",
            "| Name | Name | Post |\n| Ann | Lee | Pilot |\n| Bo | Ek | Mate |",
        ),
        ("<div class=note><h3 class=title>Note</h3><p>Mind the gap.</div>", "Note: Mind the gap."),
        (
            "<nav><a href=/>Home</a></nav><p>The tide turns at noon.<div class=site-footer>Legal</div>",
            "The tide turns at noon.",
        ),
        (
            "<table><caption>Fares</caption><tr><td colspan=3>(in euros)<tr><th rowspan=2>Trip<th colspan=2>2031"
            "<tr><th>Adult<th>Child<tr><td rowspan=2>Day<td><s>3</s><td>2<tr><td colspan=2>free</table>",
            "Fares\n(in euros)\n\n| Trip | 2031 Adult | 2031 Child |\n| Day |  | 2 |\n| Day | free | free |",
        ),
    ],
    ids=lambda text: ascii(text[:25]),
)
def test_a_page_reads_as_a_browser_shows_it_whether_saved_or_fetched(html, shown):
    assert text_of("a.html", html) == shown
    assert read_html("https://sea.example/", "text/html; charset=utf-8", html.encode()).text == shown


def fetched(html):
    return read_html("https://sea.example/news/tides", "text/html", html.encode())


def test_a_fetched_page_loses_what_the_site_puts_round_it_and_nothing_of_its_article():
    links = "".join(f"<li><a href=/{number}>Another story, the one with number {number}</a>" for number in range(25))
    prose = [f"The tide turns {times} times a day along this coast, as all who sail here know. " * 4 for times in "23"]
    page = fetched(f"""<html><body><div class=x><ul>{links}</ul></div><article>
        <div><h2>Tides</h2></div><p class=date>Published on 4 March 2021</p><p>{prose[0]}</p>
        <p>It moves 10<sup>6</sup> tonnes at <s>4</s>5 knots, says <a href=/port>the port</a>.</p>
        <div><table><tr><th>Day<th>High<th>Low<tr><td><a href=/1>Monday</a><td><td>2</table></div>
        <div><pre>if ebb:\n    wait()</pre></div><p>{prose[1]}</p></article>
        <div id=comments><p>What a fine article this is, and how well the author writes.</p></div>""")
    assert page.text.replace("Published on 4 March 2021\n", "") == (
        f"## Tides\n{prose[0].strip()}\nIt moves 10⁶ tonnes at 5 knots, says the port.\n\n"
        f"| Day | High | Low |\n| Monday |  | 2 |\n\n```\nif ebb:\n    wait()\n```\n{prose[1].strip()}"
    )
    assert [link.label for link in page.links] == ["the port", "Monday"]
    assert page.published_at == date(2021, 3, 4)


def test_an_article_that_a_script_would_draw_is_read_from_the_pages_data():
    article = "The tide turns twice a day along this coast, as all who sail here know. " * 5
    data = json.dumps({"@type": "NewsArticle", "articleBody": article})
    page = fetched(f'<html><head><script type="application/ld+json">{data}</script></head><body><div id=app></div>')
    assert page.text == article.strip()


@pytest.mark.parametrize("declaration", ["<meta charset=iso-8859-2>", '<?xml version="1.0" encoding="iso-8859-2"?>'])
def test_a_saved_page_is_read_in_the_encoding_that_it_declares(declaration):
    assert read_file("a.html", f"{declaration}<p>5 zł".encode("iso-8859-2")).text == "5 zł"


@pytest.mark.parametrize(
    ("name", "source", "title"),
    [
        ("a.html", "<title>Tides</title><h1>Ebb</h1>", "Tides"),
        ("a.html", "<h1>Ebb</h1>", ""),
        ("a.md", "---\ntitle: 'Tides'\n---\n# Ebb", "Tides"),
        ("a.md", "# Ebb", ""),
        ("a.rst", "PEP: 1\nTitle: Tides\n\nEbb\n===", "Tides"),
        ("a.txt", "Ebb\n===\nIt falls.", ""),
    ],
)
def test_only_a_declared_title_is_given(name, source, title):
    assert read_file(name, source.encode()).title == title


def test_markdown_keeps_its_front_matter_notes_and_code():
    source = """\
        ---
        date: 2024-03-01
        tags:
          - sea
          - moon
        ---
        # Tides

        They **turn** ~~once~~
        [twice](http://x) for 40[^1] <port> users.

        ```sh
        # a[^1]
        ```

        [^1]: Or so.
        """
    assert read_file("a.md", dedent(source).encode()).published_at == date(2024, 3, 1)
    assert text_of("a.md", source) == (
        "Date: 2024-03-01\nTags: sea, moon\n\n# Tides\nThey turn twice for 40¹ <port> users.\n"
        "```\n# a[^1]\n```\n¹ Or so."
    )


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("PEP: 9\nAuthor: Ann,\n        Bo\nStatus: Final\n\nText.", "PEP: 9\nAuthor: Ann, Bo\nStatus: Final\n\nText."),
        ("~~~\nSea\n~~~\n\nEbb\n~~~\n\nLow\n===\n\nFlood\n~~~~~", "# Sea\n## Ebb\n### Low\n## Flood"),
        (
            ":pep:`703`, :func:`~a.b`, `a site <http://x>`_, ``*x*`` and\n**10**\\ :sup:`6`",
            "PEP 703, b, a site, *x* and 10⁶",
        ),
        (
            "See sea_ [#a]_, not from_.\n\n.. _sea: http://x\n.. [#a] Wet.\n.. a comment",
            "See sea [1], not from_.\n[1] Wet.",
        ),
        ("Run::\n\n    # a\n    if b:\n        c\n\nDone.", "Run:\n```\n# a\nif b:\n    c\n```\nDone."),
        (".. code-block:: sh\n   :linenos:\n\n   # a\n   ===", "```\n# a\n===\n```"),
        (".. note:: Mind\n   the gap.\n\n.. versionadded:: 3.1", "Note: Mind the gap.\nNew in version 3.1"),
        ("* a\n  b\n\n  #. c\n  #. d\n* e", "- a b\n  1. c\n  2. d\n- e"),
        ("So.\n\nebb\n   It falls.", "So.\n\nebb\nIt falls."),
        (
            "+---+----+\n| a | 北 |\n+===+====+\n| 1 | 2  |\n|   +----+\n|   | x  |\n|   | y  |\n+---+----+",
            "| a | 北 |\n| 1 | 2 |\n| 1 | x y |",
        ),
        ("== == ==\na  b  c\n== == ==\n1     3\n      x\n== == ==", "| a | b | c |\n| 1 |  | 3 x |"),
        (".. list-table:: Fares\n\n   * - a\n     - b\n   * -\n     - ``2``", "Fares\n\n| a | b |\n|  | 2 |"),
        ('.. csv-table::\n   :header: a, b\n\n   "1, 5", 2', "| a | b |\n| 1, 5 | 2 |"),
    ],
    ids=lambda text: ascii(text[:25]),
)
def test_restructured_text_reads_as_it_would_be_shown(source, shown):
    assert text_of("a.rst", source) == shown


def test_plain_text_keeps_its_columns_and_its_records():
    columns = "Name     In     Out\nAnn      12\nBo              7"
    log = "\n".join(
        f"2031-02-0{day} 10:00:00 the pump was started by the night shift, as it is each day" for day in "12"
    )
    assert text_of("a.txt", f"It was so.\n\n{columns}\n\n{log}") == f"It was so.\n```\n{columns}\n```\n{log}"


def test_a_log_with_colour_codes_is_text():
    assert text_of("a.txt", "\x1b[31mERROR\x1b[0m \x1b[1mpump 4\x1b[0m") == "ERROR pump 4"
