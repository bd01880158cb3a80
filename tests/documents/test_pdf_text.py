"""The words of a PDF come out as a reader sees them."""

import random
import textwrap
from itertools import zip_longest

import pytest
import typst

from app.documents.files import read_file
from app.documents.readers.pdf import MAX_PAGES
from app.documents.readers.pdf import read as read_pdf
from app.domain.errors import TooLarge, UnreadableFile
from tests.documents.pdfs import KILN, SHOP, Sheet, annotation, lines, pdf, row, rule, spans, text


def read(*pages, **options):
    return read_file("a.pdf", pdf(*pages, **options))


def typeset(source):
    return read_file("a.pdf", typst.compile(source.encode(), ignore_system_fonts=True))


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (["A firing takes 3 × 10", ("7", 4, 7), " joules."], "A firing takes 3 × 10⁷ joules."),
        (["It shrinks by 10", ("-3", 4, 7), " a degree."], "It shrinks by 10⁻³ a degree."),
        (["We asked 62", ("2", 3, 6), " potters."], "We asked 62² potters."),
        (["Sales were 1,200", ("(a)", 3, 6), "."], "Sales were 1,200⁽ᵃ⁾."),
        ([("2", 3, 6), " One had retired."], "² One had retired."),
        (["It gives off CO", ("2", -2, 7), " by the 21", ("st", 4, 7), " hour."], "It gives off CO₂ by the 21st hour."),
    ],
)
def test_raised_and_lowered_text_does_not_run_into_a_figure(parts, expected):
    assert read([spans(60, 100, *parts)]).text == expected


def test_a_typesetters_notes_and_exponents_are_raised():
    found = typeset("We fired 48#footnote[Two cracked.] pots at $10^3$ degrees.").text
    assert found.splitlines() == ["We fired 48¹ pots at 10³ degrees.", "¹Two cracked."]


def test_a_fraction_keeps_its_bar_and_a_tall_formula_is_warned_of():
    assert typeset("About $2/3$ of the pots sell.").text == "About 2/3 of the pots sell."
    content = typeset("The loss is $ L = (41 + 7)/250 $ and in all $ sum_(k=1)^9 k $")
    assert "= (41 + 7)/250" in content.text
    assert "page 1: formulas" in content.warnings[0].message


@pytest.mark.parametrize("by_rows", [True, False])
def test_columns_are_read_in_turn_however_they_are_drawn(by_rows):
    left, right = lines(60, 100, KILN), lines(310, 100, SHOP)
    drawn = [each for pair in zip(left, right, strict=True) for each in pair] if by_rows else [*left, *right]
    table = [*row(190, "Line", "Made", "Sold"), *row(204, "Mugs", "40", "31")]
    assert read([text(200, 70, "News from the pottery yard", 16), *drawn, *table]).text.splitlines() == [
        "# News from the pottery yard",
        " ".join(KILN),
        " ".join(SHOP),
        "",
        "| Line | Made | Sold |",
        "| Mugs | 40 | 31 |",
    ]


@pytest.mark.parametrize("columns", [1, 2, 3])
def test_justified_and_hyphenated_columns_give_back_their_paragraphs(columns):
    words = "temperature earthenware porcelain the of a kiln workshop apprentice and decoration is fired slowly"
    chance = random.Random(columns)
    paragraphs = [
        " ".join(chance.choices(words.split(), k=chance.randint(30, 120))).capitalize() + "." for _ in range(14)
    ]
    style = f'#set page(columns: {columns}, height: 14cm, numbering: "1")\n#set par(justify: true)\n'
    found = typeset(style + "\n\n".join(paragraphs)).text
    assert [line for line in found.splitlines() if line] == paragraphs


@pytest.mark.parametrize(
    ("end", "start", "whole"),
    [
        ("20-", "25 days", "20-25 days"),
        ("GL-", "208 only", "GL-208 only"),
        ("well-", "made pots", "well-made pots"),
        ("wood-", "based fuel", "wood-based fuel"),
        ("Anglo-", "Dutch ware", "Anglo-Dutch ware"),
        ("kiln-", "dried oak", "kiln-dried oak"),
        ("infor-", "mation", "information"),
        ("equip-", "ment", "equipment"),
        ("salt-", "glazed, not salt-glazed", "salt-glazed, not"),
        ("over-", "time, as overtime", "overtime, as"),
        ("pre-", "and post-firing", "pre- and post-firing"),
    ],
)
def test_a_hyphen_at_the_end_of_a_line_stays_only_if_it_belongs(end, start, whole):
    assert whole in read(lines(60, 100, [f"The order that came in from the hotel asks for {end}", f"{start}."])).text


def test_an_accent_drawn_over_a_letter_is_part_of_it():
    def accented(accent, letter, back):
        return f"<{accent.encode('cp1252').hex()}> {back} ({letter})"

    shown = f"[(T) -110 {accented('¨', 'o', 443)} (pfer, caf) -110 {accented('´', 'e', 443)} ( and x^2)] TJ"
    assert read([f"BT /plain 10 Tf 60 700 Td {shown} ET"]).text == "Töpfer, café and x^2"


@pytest.mark.parametrize(
    ("language", "sentence"),
    [
        ("ar", "باع المصنع 1,350 إناء إلى الأسواق (خلال الصيف) في عام 2031."),
        ("ar", "اشترت شركة Blue Kiln ثلاثة أفران لا غير."),
        ("he", "בית המלאכה מכר 420 כדים בשנת 2031."),
        ("en", "The sign over the door says ברוכים הבאים in blue."),
    ],
)
def test_right_to_left_text_is_in_reading_order(language, sentence):
    assert typeset(f'#set text(font: "DejaVu Sans Mono", lang: "{language}")\n{sentence}').text == sentence


def test_a_few_words_from_right_to_left_do_not_disturb_the_rest_of_their_page():
    sign, label = "The sign says ברוכים הבאים in blue.", "Mugs and the northern coastal jugs"
    cells = f"[Line], [Made], [Sold], [Cups], [9], [8], [{label}], [40], [31], [Pots], [7], [6]"
    found = typeset(f'#set text(font: "DejaVu Sans Mono")\n{sign}\n#table(columns: (2.4cm, 3cm, 3cm), {cells})').text
    assert found.startswith(sign)
    assert f"| {label} | 40 | 31 |" in found


def test_a_form_is_read_with_its_answers():
    fields = [
        annotation("Widget", 160, 88, 360, 104, "/FT/Tx/T(a)/V(Blue teapot)"),
        annotation("Widget", 160, 108, 360, 124, "/FT/Ch/Ff 131072/T(b)/Opt[[(x)(By post)][(y)(By van)]]/V(y)"),
        annotation("Widget", 160, 128, 360, 144, "/FT/Tx/Ff 8192/T(c)/V(secret)"),
        annotation("Widget", 60, 151, 70, 161, "/FT/Btn/T(d)/V/Yes/AS/Yes/AP<</N<</Yes<<>>>>>>"),
        annotation("Widget", 60, 171, 70, 181, "/FT/Btn/T(e)/V/Off/AS/Off"),
        annotation("Text", 400, 90, 420, 110, "/Contents(Lid is chipped)"),
    ]
    labels = [*lines(60, 100, ["Ordered:", "Delivery:", "Password:"], 20), *lines(75, 160, ["Wrapped", "Insured"], 20)]
    assert read(Sheet(labels, fields)).text.splitlines() == [
        "Ordered: Blue teapot",
        "Delivery: By van",
        "Password:",
        "☒ Wrapped",
        "☐ Insured",
        "[Comment: Lid is chipped]",
    ]


def test_bullets_and_boxes_that_are_drawn_as_shapes_are_read():
    boxes = ["60 740 9 9 re S 120 740 9 9 re S 120 740 m 129 749 l S", text(74, 101, "Gloss"), text(134, 101, "Matt")]
    bullets = ["60 703 3 3 re f 60 690 3 3 re f", *lines(72, 140, ["Sieve it", "Stir it"])]
    assert read([*boxes, *bullets]).text == "☐ Gloss ☒ Matt\n- Sieve it\n- Stir it"


def test_signs_of_the_symbol_font_are_read_as_shown():
    page = [text(60, 100, "Dry it at"), text(100, 100, "³", font="signs"), text(106.7, 100, "40")]
    assert read(page).text == "Dry it at ≥40"


def test_a_wide_space_in_running_text_makes_no_table():
    page = [text(60, 100, "The glaze is mixed on a Friday."), text(212, 100, "It then stands in a pail until")]
    page += [text(60, 112, "the water is clear, which takes most of the weekend in winter")]
    page += [text(60, 124, "and a night in summer."), text(176, 124, "Then it is sieved.")]
    assert read(page).text == (
        "The glaze is mixed on a Friday. It then stands in a pail until the water is clear, "
        "which takes most of the weekend in winter and a night in summer. Then it is sieved."
    )


def test_struck_out_text_is_left_out_with_a_warning():
    content = typeset("A class costs #strike[35] 42 pounds, #underline[paid ahead].")
    assert content.text == "A class costs 42 pounds, paid ahead."
    assert [each.message for each in content.warnings] == ["a.pdf: page 1: struck-out text was left out"]
    assert typeset("It costs #strike[35]42 pounds.").text == "It costs 42 pounds."
    assert read([text(60, 100, "$2.6"), rule(65, 74, 97)]).text == "$2.6"
    marked = Sheet([text(60, 100, "35"), text(75, 100, "42 pounds")], [annotation("StrikeOut", 60, 92, 71, 102, "")])
    assert read(marked).text == "42 pounds"
    assert read([text(200, 100, "A label on a chart"), rule(60, 500, 97)]).text == "A label on a chart"


def test_text_that_cannot_be_seen_is_not_read():
    unseen = [text(60, 120, "White", state="1 g"), text(60, 140, "Inkless", state="3 Tr"), text(-300, 100, "Outside")]
    banner = ["0 g 50 630 200 30 re f", text(60, 200, "White on black.", state="1 g")]
    assert read([text(60, 100, "Plain."), *unseen, *banner]).text == "Plain.\nWhite on black."


def test_headings_lists_and_code_are_marked():
    prose, listing = " ".join(KILN), "```\nif hot:\n    wait()\n```"
    source = f"= Firing\n{prose}\n== Packing\n{prose}\n- Shelves\n- Props\n{listing}\n= Selling\n{prose}"
    assert typeset(source).text == source.replace("=", "#")


def test_a_bookmark_makes_a_heading_of_plain_type():
    source = f'#show heading: set text(size: 11pt, weight: "regular")\n= Firing\n{KILN[0]}.\n== Packing\n{KILN[0]}.'
    assert [line for line in typeset(source).text.splitlines() if line[0] == "#"] == ["# Firing", "## Packing"]


def test_emphasis_is_not_a_heading():
    page = [text(60, 60, "Safety", font="bold"), *lines(60, 80, KILN)]
    page += [text(60, 150, "Never open the door of the kiln while it is still hot.", font="bold")]
    page += [text(60, 175, "(All figures in degrees)", font="bold"), *lines(60, 200, SHOP)]
    assert [line for line in read(page).text.splitlines() if line[0] == "#"] == ["# Safety"]


def test_running_headers_and_footers_neither_split_a_paragraph_nor_head_one():
    bodies = [KILN[:2], [*KILN[2:]], SHOP[:2], SHOP[2:]]
    pages = [
        [text(60, 40, "Pottery Handbook", font="bold"), *lines(60, 100, body), text(280, 810, f"Page {number} of 4")]
        for number, body in enumerate(bodies, 1)
    ]
    content = read(*pages)
    assert content.text == f"Pottery Handbook\n{' '.join(KILN)}\n\n{' '.join(SHOP)}"
    assert content.page_starts == [0, *(content.text.index(body[0]) for body in bodies[1:])]


def test_a_note_at_the_foot_of_a_page_does_not_split_a_paragraph():
    found = read([*lines(60, 100, KILN[:2]), text(60, 700, "* Or gas.", 7)], lines(60, 100, KILN[2:])).text
    assert found == f"* Or gas.\n{' '.join(KILN)}"


def test_what_pages_merely_have_in_common_is_not_a_running_header():
    bodies = [
        [f"Invoice {700 + number}", "Ware: mugs", f"Total: {number * 13} pounds", "Paid: yes"] for number in range(4)
    ]
    pages = [[text(60, 50, body[0]), *lines(60, 130, body[1:], step=30)] for body in bodies]
    assert read(*pages).text == "\n\n".join(map("\n".join, bodies))


def test_three_uneven_columns_drawn_line_by_line_are_read_in_turn():
    texts = [
        " ".join(KILN),
        " ".join(SHOP),
        "Am Montag beginnt im Hof der Markt für Töpfe und Krüge. Er dauert drei Tage.",
    ]
    columns = [
        lines(x, 100, textwrap.wrap(each, width))
        for each, x, width in zip(texts, (30, 270, 440), (45, 30, 24), strict=True)
    ]
    assert read([each for line in zip_longest(*columns) for each in line if each]).text.splitlines() == texts


@pytest.mark.parametrize(
    ("declared", "title"),
    [("A Year of Pots", "A Year of Pots"), ("draft_3.docx", "Annual Review"), ("0000123-31-000042", "Annual Review")],
)
def test_the_title_is_the_declared_one_only_if_that_is_real(declared, title):
    page = [text(60, 60, "Annual Review", 20), *lines(60, 100, KILN)]
    content = read(page, info=f"/Title({declared})/CreationDate(D:20310405)")
    assert (content.title, content.published_at) == (title, None)


def test_too_many_pages_are_refused():
    with pytest.raises(TooLarge, match="10,001 pages"):
        read(*[[]] * (MAX_PAGES + 1))


def scattered(chance):
    words = [
        "1,200",
        "(3",
        ")",
        "$",
        "%",
        "2031",
        "•",
        "a",
        "Kiln",
        "pre-",
        "¨",
        "—",
        "1.",
        "Total:",
        "|",
        "# x",
        *KILN,
    ]
    for _ in range(chance.randint(0, 60)):
        x, y = chance.choice([60, 72, 310, 400, chance.uniform(-50, 600)]), 100 + chance.randint(0, 40) * 6.5
        size, font = chance.choice([10, 10, 10, 6, 18, 0, -4, 900]), chance.choice(["plain", "plain", "bold", "fixed"])
        yield text(x, y, chance.choice(words), size, font)
        if chance.random() < 0.1:
            yield rule(x, x + chance.uniform(0, 300), y + chance.uniform(-5, 5))
        if chance.random() < 0.01:
            yield " ".join(str(chance.choice([0, 1, -1, 0.5, 40])) for _ in range(6)) + " cm"


@pytest.mark.parametrize("seed", range(4))
def test_any_arrangement_or_damage_gives_text_or_a_clear_refusal(seed, monkeypatch):
    monkeypatch.setenv("PATH", "")
    chance, read_whole = random.Random(seed), 0
    for _ in range(40):
        data = bytearray(pdf(*(list(scattered(chance)) for _ in range(3))))
        for _ in range(chance.choice([0, 0, 8])):
            data[chance.randrange(len(data))] = chance.randrange(256)
        try:
            content = read_pdf(bytes(data))  # read_file would report a crash as damage
        except UnreadableFile:
            continue
        read_whole += 1
        assert content.page_starts == sorted(content.page_starts)
        assert content.page_starts[-1] <= len(content.text)
        assert all(line.isprintable() for line in content.text.split("\n"))
    assert read_whole > 25
