import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from app.domain.report import Block, Section, Working
from app.text.inline import parse_inline
from app.text.markdown import to_markdown
from tests.export.reports import chinese, claim, english, part, quoted, report_of, row, runbook, saying, source, table

RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
FRAGMENTS = [
    *"[]()<>!*_`~#|\\&$:-+=. \na1汉。",
    *("**", "```", r"\(", r"\)", "1. ", "---", "&lt;", "[7]", "[x](y)", "![x](y)", "<b>", "[1]: ", "    "),
    *("https://evil.example/a", "www.evil.example", "me@evil.example", "+me@evil.example"),
]
awkward = st.lists(st.sampled_from(FRAGMENTS), max_size=10).map("".join)


def inline_tokens(markdown):
    return [child for token in RENDERER.parse(markdown) for child in token.children or []]


def test_citations_pages_and_marks_follow_their_sentences():
    assert (
        "The **North plant** made the most power. [1] Harbour is the smallest. [2] (p. 4) *(partly supported)* "
        "Output will double. *(unsupported)* Set `lock_timeout` first. [1] *(unchecked)* The rest gives the detail.\n"
    ) in to_markdown(english())


def test_only_cited_sources_are_listed_in_order_and_only_web_pages_are_links():
    assert to_markdown(english()).endswith(
        "## Sources\n\n"
        "1. [Annual figures](https://example.org/wind?year=2024), 2025-03-01\n"
        "2. Harbour audit, `audit.pdf`\n"
    )


def test_a_table_is_followed_by_its_chart_and_a_calculation_by_its_code():
    markdown = to_markdown(english())
    assert "| Harbour | 45.5 GWh | [2] (p. 4) |\n\n```mermaid\nxychart-beta horizontal\n" in markdown
    assert "bar [120, 80, 45.5]" in markdown
    assert "```python\noutputs = [120, 80, 45.5]\n" in markdown


def test_sentences_that_cite_the_same_places_share_a_citation_and_a_marked_one_gives_its_reason():
    assert to_markdown(runbook()).startswith(
        "# Wind power on the coast\n\n"
        "Service the North plant first. Its turbines are the oldest. [1] It makes 60% of the power [2] (p. 4). "
        "It never stops. [1] *(partly supported: The manual says \\*rarely\\*.)*\n"
    )


def test_a_marked_sentence_shares_its_citation_with_no_other():
    sentences = [claim("A.", "e1"), claim("B.", "e1", support="unchecked"), claim("C.", "e1")]
    assert "A. [1] B. [1] *(unchecked)* C. [1]\n" in to_markdown(saying(*sentences))


def test_citations_with_pages_get_a_column_and_figures_are_aligned_right():
    assert (
        " | Sources |\n| --- | --: | --: | --- | --- |\n"
        "| North | 120 | 1.50 | Oldest | [2] (p. 4–5, 9) |\n"
        "| South | 80 | none | Rebuilt | [2] (p. 5) [3] |\n"
        "| Harbour | (4.5) | 0.06 | Idle | *(unsupported: No source gives 4.5.)* |\n"
    ) in to_markdown(runbook())


@pytest.mark.parametrize(
    ("cells", "rule"),
    [
        (["$2.5bn", "-€1 200,50", "**US$ 3 million**"], "--:"),
        (["2.62x → 2.03x", "5–8%", "No payout", "—"], "--:"),
        (["约12亿元", "6.7 GB/s", "$9.4bn (estimated)"], "--:"),
        (["2024-10-07", "2025-10-07"], "---"),
        (["12", "14", "Not stated in any of the filings"], "---"),
        (["3 plants were closed", "PEP 703"], "---"),
        (["", ""], "---"),
    ],
)
def test_a_column_is_one_of_figures_however_they_are_written(cells, rule):
    block = Block(type="table", columns=["A", "B"], sentences=[row("2024", cell) for cell in cells])
    assert f"| --- | {rule} |" in to_markdown(report_of(Section(heading="H", blocks=[block])))


def test_a_row_with_too_few_or_too_many_cells_loses_nothing():
    block = Block(type="table", columns=["A", "B"], sentences=[row(part("a", "e1")), row("a", "b", part("c", "e1"))])
    assert "| a [1] |  |\n| a | b \\| c [1] |" in to_markdown(report_of(Section(heading="H", blocks=[block])))


def test_steps_hold_their_code_and_lists_and_go_on_counting():
    markdown = to_markdown(runbook())
    html = re.sub(r"</?p>|\n(?=<)|(?<=>)\n", "", RENDERER.render(markdown))
    assert (
        "<h2>Runbook</h2><h3>On the day</h3><ol><li>Stop it. Wait. [1] Then look."
        '<pre><code class="language-sh">turbine stop --all\n\nturbine status</code></pre></li>'
        "<li>Check these:<ul><li>Blades [1]</li><li>Brakes [1]</li></ul></li><li>Start it"
    ) in html
    assert "\n3. Start it" in markdown
    assert "### Afterwards\n\n```\nall clear\n```" in markdown


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.tuples(st.sampled_from(["paragraph", "bullets", "ranking", "code"]), st.integers(0, 2)), max_size=6))
def test_a_block_is_as_deep_as_it_asks_where_a_list_is_open(shapes):
    blocks, expected, open_lists = [], [], 0
    for place, (kind, depth) in enumerate(shapes):
        content = {"sentences": [], "code": "x"} if kind == "code" else {"sentences": [claim("x")], "type": kind}
        blocks.append(Block(depth=depth, start=1 + place % 2 * 9, **content))
        open_lists = min(depth, open_lists) + (kind in ("bullets", "ranking"))
        expected.append(open_lists)
    tokens = RENDERER.parse(to_markdown(report_of(Section(heading="", blocks=blocks), title="", sources=[])))
    assert [token.level // 2 for token in tokens if token.content.strip() == "x"] == expected


@pytest.mark.parametrize("language", ["mermaid", "sh\n```\n<b>", "a`b"])
def test_a_language_cannot_make_code_anything_but_code(language):
    block = Block(sentences=[], code="x", code_language=language)
    assert "\n```\nx\n```\n" in to_markdown(report_of(Section(heading="H", blocks=[block])))


def test_sources_name_their_files_and_sections():
    assert to_markdown(runbook()).endswith(
        "1. Turbine manual, `turbine manual.html` — Stopping; Servicing\n"
        "2. AUDIT_2024.pdf, 2025-02-01\n"
        "3. [South reopens](https://example.org/south) — History\n"
    )


def test_working_is_listed_where_the_report_does_not_give_its_figures():
    margin = claim("The margin is 25%.", "e1", working=[Working(figure="25%", formula="(1775-1331)/1775")])
    cover = claim("6,132 covers 3,016 2.03 times.", "e1", working=[Working(figure="2.03", formula="6132/3016")])
    assert to_markdown(saying(margin, cover)).endswith("## Working\n\n- 25% = (1775 − 1331) ÷ 1775\n")


def test_letters_do_not_run_out():
    quotes = [quoted(f"e{n}", "s1", "Yes.", n, section=f"Part {n}") for n in range(25)]
    markdown = to_markdown(saying(*(claim("Yes.", quote.id) for quote in quotes), evidence=quotes))
    assert "Yes. [1]ᶻ Yes. [1]ᵃᵃ Yes. [1]ᵃᵇ\n" in markdown
    assert "ᵃᵇ Part 24\n" in markdown


def test_chinese_joins_without_spaces_and_keeps_its_bold_and_labels():
    markdown = to_markdown(chinese())
    assert "发电量最高。[1]下面是详情。港口电厂规模最小。[2] (第4页) *(部分支持)*" in markdown
    assert "<strong>北方电厂：</strong>" in RENDERER.render(markdown)


@pytest.mark.parametrize(
    "text",
    [
        "Set lock_timeout to 5s (see R&D), not -1!",
        "It costs $5, or $10-$12 with tax.",
        "Custa R$ 20 ou US$ 4.",
        "Node.js and C# need ~3 GB, and 2 * 3 < 7 > 4.",
        r"It is in C:\Users\me, at 50% or <5%.",
        "3.2 million people use it.",
        "-5 is the least.",
    ],
)
def test_ordinary_sentences_appear_verbatim(text):
    assert f"\n{text} [1]\n" in to_markdown(saying(claim(text, "e1")))


def test_text_cannot_fake_a_citation():
    assert re.findall(r"\[\d+\]", to_markdown(saying(claim("As shown [7].", "e1")))) == ["[1]"]


@pytest.mark.parametrize(
    ("url", "links"),
    [
        ("javascript:alert(1)", []),
        ("https://a.example/x) ![i](https://b.example", ["https://a.example/x)%20!%5Bi%5D(https://b.example"]),
    ],
)
def test_a_source_gives_at_most_its_own_link(url, links):
    markdown = to_markdown(saying(claim("Yes."), sources=[source("s1", 1, url, "A](https://c.example) [B")]))
    assert [token.attrs["href"] for token in inline_tokens(markdown) if token.type == "link_open"] == links


def test_code_and_chart_labels_cannot_leave_their_fences():
    blocks = [table(["A", "B"], [('x"]\n```\n<b>', 1, "e1")]), Block(sentences=[], code="```\n<b>")]
    tokens = RENDERER.parse(to_markdown(report_of(Section(heading="H", blocks=blocks))))
    chart, code = (token.content for token in tokens if token.type == "fence")
    assert """x-axis ["x') ''' ‹b›"]""" in chart
    assert code == "```\n<b>\n"


@settings(derandomize=True, deadline=None, max_examples=300)
@given(awkward, awkward, st.sampled_from(["paragraph", "bullets", "table"]), st.sampled_from([[], ["e1"], ["e2"]]))
def test_no_text_adds_a_link_an_image_html_or_a_block(first, second, kind, evidence):
    def written(one, other):
        working = [Working(figure=one, formula=other)]
        sentences = [claim(one, *evidence), claim(other, support="partial", reason=one, working=working)]
        section = Section(heading=one, blocks=[Block(type=kind, columns=[other, "B"], sentences=sentences)])
        quotes = [quoted(f"e{n}", f"s{n}", "Yes.", section=one) for n in (1, 2)]
        sources = [source(f"s{n}", n, "docs://a", other) for n in (1, 2)]
        return to_markdown(report_of(section, evidence=quotes, sources=sources))

    def blocks(markdown):
        return [token.type for token in RENDERER.parse(markdown)]

    markdown = written(first + "z", second + "z")
    assert blocks(markdown) == blocks(written("a", "b"))
    for token in inline_tokens(markdown):
        assert token.type in ("text", "code_inline", "strong_open", "strong_close", "em_open", "em_close")
        assert token.type == "code_inline" or not re.search(r"https://|www\.|[a-z+]@evil", token.content)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(awkward)
def test_a_renderer_shows_every_character_of_the_text(text):
    pieces = parse_inline(text)
    meant = "".join(f"${piece.text}$" if piece.kind == "math" else piece.text for piece in pieces)
    shown = "".join(token.content for token in inline_tokens(to_markdown(saying(claim(text), title="T", sources=[]))))
    assert shown.removeprefix("TSummary").replace(" ", "") == meant.replace(" ", "")
