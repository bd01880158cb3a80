import re
import sys
import zipfile
from io import BytesIO
from pathlib import Path

import pypdfium2
import pytest
import typst
from lxml import etree
from selectolax.lexbor import LexborHTMLParser

from app.domain.errors import ExportError, InvalidInput
from app.domain.report import Block, Section, Working
from app.export import fonts
from app.export.formats import FORMATS, export
from app.settings.export import ExportSettings
from tests.export.reports import (
    chinese,
    claim,
    english,
    hide_system_fonts,
    quoted,
    report_of,
    runbook,
    saying,
    source,
    table,
)

DOCUMENTS = ["html", "pdf", "docx"]
MARKUP = '<script>a()</script> <img src=x> #read("/x") #link("https://evil.example") $x$ [7] {{ 1 }} &amp;'
FORMULAS = [
    r"\left(\frac{a+b}{c}\right)^2 \le \sqrt[3]{x}",
    r"\binom{n}{k} p^k",
    r"\lim_{x\to 0} \frac{\sin x}{x}",
    r"\mathbf{A}=\begin{pmatrix}1&2\\3&4\end{pmatrix}",
    r"\begin{cases}1 & x>0\\0\end{cases}",
    r"\hat{\beta}\,\overline{AB} \underbrace{x}_{y} \sum\limits_0^9 x_{}",
    r"\text{<script>a()</script>}",
]


def exported(report, format, **settings):
    return export(report, format, ExportSettings(**settings))


def word_part(content, name="word/document.xml"):
    return zipfile.ZipFile(BytesIO(content)).read(name).decode()


def text_of(report, format):
    content = exported(report, format)
    if format == "pdf":
        text = " ".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(content))
    elif format == "docx":
        text = "".join(etree.fromstring(word_part(content).encode()).itertext())
    else:
        text = LexborHTMLParser(content).body.text()
    return re.sub(r"[\s\u2060]", "", text)


def web_links(report, format):
    content = exported(report, format)
    if format == "pdf":
        return {url.decode() for url in re.findall(rb"/URI ?\((.*?)\)", content)}
    if format == "docx":
        return set(
            re.findall(r'Target="([^"]*)" TargetMode="External"', word_part(content, "word/_rels/document.xml.rels"))
        )
    return {link.attrs["href"] for link in LexborHTMLParser(content).css("[href]:not([href^='#'])")}


@pytest.fixture
def no_system_fonts(monkeypatch):
    hide_system_fonts(monkeypatch)


@pytest.mark.parametrize("format", DOCUMENTS)
def test_a_document_holds_citations_marks_tables_code_and_quotes(format):
    text = text_of(english(), format)
    for expected in ("mostpower.[1]", "smallest.[2,p.4]", "45.5GWh[2,p.4]", "sum(outputs)/len(outputs)", "2025-03-01"):
        assert expected in text
    assert "OutputattheHarbourplantreached45.5GWh." in text
    assert re.findall("partlysupported|unsupported|unchecked", text) == ["partlysupported", "unsupported", "unchecked"]
    assert "Nevercited" not in text


@pytest.mark.parametrize("format", DOCUMENTS)
def test_a_chinese_document_uses_the_reports_own_labels(format):
    text = text_of(chinese(), format)
    assert all(label in text for label in ("来源", "引文", "第4页", "部分支持"))


@pytest.mark.parametrize("format", DOCUMENTS)
def test_text_stays_text_and_only_web_sources_are_links(format):
    working = [Working(figure="1", formula=MARKUP)]
    doubted = claim(MARKUP + "\x0b\x01", "e1", "e2", support="partial", reason=MARKUP, working=working)
    quotes = [quoted(f"e{n}", f"s{n}", "Yes.", section=MARKUP) for n in (1, 2)]
    blocks = [
        Block(sentences=[doubted], code=MARKUP, code_language=MARKUP),
        table([MARKUP, r"$\x$"], [(MARKUP, 1, "e1")]),
    ]
    sources = [source("s1", 1, "https://example.org/a", MARKUP), source("s2", 2, "javascript:a()", "B")]
    report = report_of(Section(heading="H", blocks=blocks), title=MARKUP, sources=sources, evidence=quotes)
    assert text_of(report, format).count(MARKUP.replace(" ", "")) >= 7
    assert web_links(report, format) == {"https://example.org/a"}


def test_html_needs_no_other_file_and_each_link_has_its_target():
    page = LexborHTMLParser(exported(english(), "html"))
    assert not page.css("script, link, [style]")
    assert all(page.css_first(link.attrs["href"]) for link in page.css("a[href^='#']"))
    assert page.css_first("a.citation").attrs["data-evidence"] == "e1 e3"
    assert not page.css("[src]")


def test_in_word_each_link_has_its_bookmark_and_each_ranking_starts_at_one():
    content = exported(english(), "docx")
    body = word_part(content)
    anchors = set(re.findall(r'w:anchor="(\w+)"', body))
    assert {"quote_1", "source_1"} <= anchors <= set(re.findall(r'w:name="(\w+)"', body))
    assert len(set(re.findall(r'<w:numId w:val="(\d+)"', body))) == 2
    assert word_part(content, "word/numbering.xml").count("<w:startOverride") == 2


def test_a_pdf_draws_the_chart_and_links_its_citations():
    assert "Outputin2024(GWh)" in text_of(english(), "pdf")
    cited, uncited = (exported(saying(claim("Yes.", *evidence)), "pdf") for evidence in (["e1"], []))
    assert cited.count(b"/Dest") > uncited.count(b"/Dest")


def test_formulas_are_set_as_formulas_in_every_document():
    report = saying(*(claim(rf"\({latex}\)") for latex in FORMULAS))
    page = LexborHTMLParser(exported(report, "html"))
    assert (len(page.css("math")), page.css("script")) == (len(FORMULAS), [])
    assert word_part(exported(report, "docx")).count("<m:oMath") == len(FORMULAS)
    assert "\\" not in text_of(report, "pdf")


@pytest.mark.parametrize("latex", [r"\frac{1}", r"\nosuch{x}", "x^", r"\sqrt{" * 40 + "x" + "}" * 40, "x+" * 600])
def test_a_formula_that_cannot_be_set_is_shown_as_written(latex):
    page = LexborHTMLParser(exported(saying(claim(rf"\({latex}\)")), "html"))
    assert page.css_first("p code").text() == latex


def test_arabic_runs_from_right_to_left():
    report = saying(claim("طاقة الرياح"), title="طاقة", language="ar")
    assert LexborHTMLParser(exported(report, "html")).css_first("article").attrs["dir"] == "rtl"
    assert "<w:bidi/>" in word_part(exported(report, "docx"))
    page = pypdfium2.PdfDocument(exported(report, "pdf"))[0]
    assert page.get_textpage().get_charbox(0)[0] > page.get_width() / 2


def test_a_chinese_pdf_embeds_a_font_that_has_its_characters():
    assert re.search(rb"/BaseFont ?/\w+\+\w*(WenQuanYi|CJK)", exported(chinese(), "pdf"))


def test_a_missing_font_is_an_error_that_names_the_cure(no_system_fonts):
    with pytest.raises(ExportError, match=r"CJK characters.*fonts-noto-cjk.*RESEARCH_FONT_DIR"):
        exported(chinese(), "pdf")


@pytest.mark.parametrize("format", ["html", "docx"])
def test_html_and_word_need_neither_fonts_nor_the_pdf_extra(monkeypatch, format):
    monkeypatch.setitem(sys.modules, "typst", None)
    assert "沿海风力发电" in text_of(chinese(), format)


def test_greek_cyrillic_arabic_and_hebrew_need_no_installed_font(no_system_fonts):
    assert "U+" not in text_of(saying(claim("άνεμος ветер الرياح רוח")), "pdf")


def test_a_stray_character_with_no_font_is_spelled_out_and_named_and_its_link_still_works(no_system_fonts):
    sources = [source("s1", 1, "https://example.org/风", "沿海风力发电"), source("s2", 2, "docs://a.pdf", "A")]
    report = saying(claim("Good 🦩\ue001 for 𠮷.", "e1"), sources=sources)
    text = text_of(report, "pdf")
    assert all(part in text for part in ("Good(U+1F9A9)for(U+20BB7).", "(U+6CBFU+6D77U+98CE…)", "U+1F9A9FLAMINGO"))
    assert web_links(report, "pdf") == {"https://example.org/%E9%A3%8E"}
    assert "Nofont" not in text_of(english(), "pdf")


@pytest.mark.parametrize(
    ("language", "text"), [("en", "沿海风力发电增长很快"), ("zh", "Set lock_timeout or statement_timeout 来限制")]
)
def test_prose_or_a_language_with_no_font_is_not_spelled_out(no_system_fonts, language, text):
    with pytest.raises(ExportError, match="CJK characters"):
        exported(saying(claim(text), language=language), "pdf")


def test_the_font_check_names_missing_scripts_until_a_folder_has_them(request, tmp_path):
    font = next(Path(font.path) for font in typst.Fonts().fonts() if re.search("WenQuanYi|CJK", font.family))
    (tmp_path / font.name).write_bytes(font.read_bytes())
    request.getfixturevalue("no_system_fonts")
    assert "Chinese" in fonts.check_fonts(ExportSettings())
    assert "Chinese" not in fonts.check_fonts(ExportSettings(font_dir=tmp_path))
    assert exported(chinese(), "pdf", font_dir=tmp_path).startswith(b"%PDF")


def test_a_pdf_without_its_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "typst", None)
    with pytest.raises(ExportError, match=r"\[pdf\]"):
        exported(english(), "pdf")


@pytest.mark.parametrize("format", FORMATS)
def test_empty_parts_and_odd_figures_still_export(format):
    blocks = [
        *(Block(type=kind, sentences=[]) for kind in ("paragraph", "bullets", "ranking", "table")),
        Block(type="table", columns=["", "B"], sentences=[claim(""), claim("a | b | c", "e1")]),
        table(["A", "B"], [("a", -1e18, "e1"), ("a", 0, "e1"), ("", 1e-9, "e1")]),
        table(["A", "B"], [("a", 0, "e1")], "line"),
        table(["A", "B"], [("0001", 1, "e1"), ("9999", 1, "e1")], "line"),
        Block(type="ranking", sentences=[claim("a")], depth=3, start=-1),
    ]
    assert exported(report_of(Section(heading="", blocks=blocks), title="x" * 300, language="zh-Hant-TW"), format)


@pytest.mark.parametrize("format", DOCUMENTS)
def test_a_document_cites_by_cell_and_section_and_gives_reasons_and_working(format):
    text = text_of(runbook(), format)
    assert re.search(r"North\[2,p\.4–5,9\]120.*South80\[2,p\.5\]noneRebuilt\[3\]", text)
    assert re.search(r"stops\.\[1a,b\]\(?partlysupported:?Themanualsays\*rarely\*\.", text)
    assert re.search(r"Idle\(?unsupported:?Nosourcegives4\.5\.", text)
    assert re.search(r"turbinemanual\.html\(?a\)?Stopping·\(?b\)?Servicing", text)
    assert "60%=120÷(120+80)×100" in text
    assert "3days" not in text


@pytest.mark.parametrize("format", ["pdf", "docx"])
def test_in_print_sentences_share_a_citation_and_the_working_is_listed_once(format):
    text = text_of(runbook(), format)
    assert "first.Itsturbinesaretheoldest.[1b]" in text
    assert "Stopit.Wait.[1a]Thenlook." in text
    assert (text.count("60%="), "North:1.50=120÷80" in text) == (1, True)


def test_in_html_steps_hold_their_code_and_lists_and_figures_are_aligned():
    page = LexborHTMLParser(exported(runbook(), "html"))
    assert [each.text() for each in page.css("h3")] == ["On the day", "Afterwards"]
    assert [each.attrs["start"] for each in page.css("h3 ~ ol")] == ["1", "2", "3"]
    assert page.css_first("ol[start='1'] > li > pre").text() == "turbine stop --all\n\nturbine status"
    assert len(page.css("ol[start='2'] > li > ul > li")) == 2
    assert [each.text() for each in page.css("th.figures")] == ["GWh", "Ratio"]


def test_in_html_each_derived_figure_opens_its_own_working():
    working = [
        Working(figure="5", formula="2+3"),
        Working(figure="5", formula="10/2"),
        Working(figure="9", formula="3*3"),
    ]
    page = LexborHTMLParser(exported(saying(claim("Of 15 or 5.5, **$5** is 5%.", working=working)), "html"))
    shown = [
        (each.text(), page.css_first(f"#{each.attrs['popovertarget']} bdi").text()) for each in page.css(".derived")
    ]
    assert shown == [("$5", "5 = 2 + 3"), ("5%", "5 = 10 ÷ 2"), ("(=)", "9 = 3 × 3")]


def test_in_a_pdf_and_in_word_steps_go_on_counting():
    assert re.search(r"1\.Stopit.*turbinestatus2\.Checkthese:•Blades.*3\.Startit", text_of(runbook(), "pdf"))
    content = exported(runbook(), "docx")
    assert re.findall(r'startOverride w:val="(\d)"', word_part(content, "word/numbering.xml")) == ["1", "2", "3"]
    assert all(f'"{style}"' in word_part(content) for style in ("Heading2", "ListBullet2", "right"))


def test_bars_are_in_proportion_from_zero_and_years_keep_their_distances():
    bars = table(["A", "B"], [("a", 30, "e1"), ("b", -10, "e1")])
    line = table(["A", "B"], [("2024", 1, "e1"), ("2020", 3, "e1"), ("2021", 2, "e1")], "line")
    report = report_of(Section(heading="H", blocks=[bars, line]))
    page = LexborHTMLParser(exported(report, "html"))
    (gain_start, gain), (loss_start, loss) = [(float(r.attrs["x"]), float(r.attrs["width"])) for r in page.css("rect")]
    assert (gain, gain_start) == pytest.approx((3 * loss, loss_start + loss), abs=0.5)
    first, second, last = (float(point.attrs["cx"]) for point in page.css("circle"))
    assert last - first == pytest.approx(4 * (second - first), abs=0.5)
    charts = [etree.fromstring(word_part(exported(report, "docx"), f"word/charts/chart{n}.xml")) for n in (1, 2)]
    points = [[(each.get("idx"), each[0].text) for each in chart.iterfind(".//{*}val//{*}pt")] for chart in charts]
    assert points == [[("0", "30.0"), ("1", "-10.0")], [("0", "3.0"), ("1", "2.0"), ("4", "1.0")]]


def test_an_unknown_format_names_the_known_ones():
    with pytest.raises(InvalidInput, match="markdown, html, pdf, docx"):
        exported(english(), "odt")
