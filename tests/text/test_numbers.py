import pytest
from babel.numbers import format_compact_decimal
from hypothesis import given, settings
from hypothesis import strategies as st

from app.text.figures import parse_figures
from app.text.numbers import holds_number, missing_numbers
from app.text.support import is_supported


@pytest.mark.parametrize(
    ("claim", "evidence"),
    [
        ("It has 1,234,567 users.", "Tem 1.234.567 usuários."),
        ("It has 1234567 users.", "Il compte 1\u202f234\u202f567 utilisateurs."),
        ("Inflation was 4.5%.", "La inflación fue del 4,5 por ciento."),
        ("It has 3.2 million people.", "该市有320万人。"),
        ("该市有三百二十万人。", "A cidade tem 3,2 milhões de habitantes."),
        ("Sales were $1.5bn.", "Las ventas fueron de 1.500 millones de dólares."),
        ("产值1亿2000万元。", "Output was 120 million yuan."),
        ("Twenty-five teams came.", "Vieram 25 equipes."),
        ("Some 235 teams came.", "Vieram duzentas e trinta e cinco equipes."),
        ("Growth was 30%.", "增长了百分之三十。"),
        ("It has 3.2 million people.", "It has 3,187,402 people."),
        ("About 300 came.", "287 came."),
        ("It holds over 260,000 books.", "It holds 267,113 books."),
        ("Costs run from 3 million to 5 million.", "Costs are 3–5 million."),
        ("Revenue was $4,200 million.", "| Year | Revenue (in millions) |\n| 2023 | 4,200 |"),
        ("It needs Python 3.11.", "Tested on 3.11.7."),
        ("It opened on March 5, 2021.", "Abriu em 5 de março de 2021."),
        ("它于2021年3月5日开业。", "Opened: 2021-03-05"),
        ("It opened on 5 March 2021.", "Opened 03/05/2021."),
        ("It closed in the 1980s.", "It closed in 1984."),
        ("It won in 2007.", "It won the 2006-07 season."),
        ("One of two approaches is used, and three reasons follow.", "There are several approaches."),
        ("É uma das duas opções; um caso.", "Há várias opções."),
        ("这是一个十分重要的问题，千万不要用百度。", "问题很重要。"),
        ("1. It emits CO2.", "It emits carbon dioxide."),
        ("Sales fell 11%, and by $4.8 billion.", "| Sales | (11)% | $(4.8)\nbillion |"),
        ("It lost 655,000 lines.", "| Net additions (‘000): | |\n| Phones | (655) |"),
        ("It is worth $1.4 billion.", "| Debt | Value | (dollars in millions) At risk |\n| Long-term | 1,420 | 90 |"),
        ("Since 15.19, it is off.", "We run version 13 or 15."),
        ("It grows as n^2.", "It grows as n²."),
        ("It lost 50%.", "It lost half of them."),
        ("It takes 300 seconds.", "It takes five minutes."),
        ("Rates rose 0.25 percentage points.", "Rates rose 25 basis points."),
        ("Sales rose 30%.", "Der Umsatz stieg um 30 Prozent."),
        ("It owes $0.1bn.", "It owes $118 million."),
        ("It holds 7 million litres.", "It holds 7 × 10⁶ litres."),
        (r"It holds \(7 \times 10^{6}\) litres.", "It holds 7,000,000 litres."),
        ("The dose is 0.002 g.", "The dose is 2 × 10⁻³ g."),
        ("It has 5,200 homes and 10 shops.", "It has 5,200¹ homes and 10² shops."),
        ("It cost 3 million.", "It cost 3 million⁴."),
        ("It cost 250 million rupees.", "It cost Rs 25 crores."),
        ("It cost 1.3 trillion yen.", "費用は1兆3,000億円です。"),
        ("It cost 3.5 trillion won.", "비용은 3조 5천억 원이다."),
        ("It cost 980, and then 222.", "Cost 980 222"),
    ],
)
def test_a_figure_that_the_evidence_gives_in_any_form_raises_no_alarm(claim, evidence):
    assert missing_numbers(claim, [evidence]) == []


@pytest.mark.parametrize(
    ("claim", "evidence", "missing"),
    [
        ("It has 3.2 billion people.", "It has 3.2 million people.", "3.2 billion"),
        ("该市有330万人。", "It has 3.2 million people.", "330万"),
        ("Inflation was 4.6%.", "Inflation was 4.5%.", "4.6%"),
        (
            "The weight of the box is 1.234 kg.",
            "The box that is on the shelf in the hall has a weight of 1,234 kg.",
            "1.234",
        ),
        ("It opened in 2020.", "It opened in 2021.", "2020"),
        ("It opened on March 6, 2021.", "It opened on March 5, 2021 with 6 staff.", "March 6, 2021"),
        ("It opened on 5 April 2021.", "It opened on 5 March 2021.", "5 April 2021"),
        ("Forty teams came.", "30 teams came.", "Forty"),
        ("It has seven engineers.", "It has five engineers.", "seven"),
        ("Over 300 came.", "287 came.", "300"),
        ("It has 2,000 rooms.", "It opened in 2010.", "2,000"),
        ("The strain is H5N2.", "The strain is H5N1.", "2"),
        ("It has 25% of the market.", "Its headquarters are in Oslo, and the fourth quarter of 2020 was good.", "25%"),
        ("It has 50 shops.", "She spoke on behalf of its shops in the first half.", "50"),
        ("Sales rose 27%.", "On 27 May, 27 shops opened.", "27%"),
        ("It has 50 shops.", "Half of its shops are new.", "50"),
        ("They release 45 prisoners.", "They free some.", "45"),
        ("It turns at 300 RPM.", "It turns fast.", "300"),
        ("It grows as n^3.", "It grows as n².", "3"),
        ("It is 3% slower.", "Version: 3.13\nIt is 8% slower.", "3%"),
        ("It cost $27.", "It rose 27%.", "27"),
        ("It cost $5B.", "It cost $5M.", "5B"),
        ("It costs $3–5 billion.", "It costs $5 billion, in 3 parts.", "3"),
        ("It takes 300 minutes.", "It takes 300 seconds.", "300"),
        ("It holds 10⁵ litres.", "It holds 10⁶ litres.", "10⁵"),
        ("It has 52,001 homes.", "It has 5,200¹ homes.", "52,001"),
        ("It gave Orla 250 orders.", "Orla had 240 orders.", "250"),
        ("Sales 450, costs 300.", "Sales were 440, and costs 300.", "450"),
        ("In step 3, 40 workers start.", "Workers start.", "40"),
        ("It holds 300 TEU.", "It holds 200 TEU.", "300"),
        ("It cost USD 450.", "It cost USD 440.", "450"),
        ("It won the 2016 final.", "It won the final of 2017.", "2016"),
        ("In FY2024 it grew.", "It grew in 2023.", "2024"),
        ("Die Stadt hat im Hafen 250 Kräne, die sie nicht braucht.", "Es sind 240.", "250"),
        ("Sales rose 25%.", "Sales went from 120 to 150.", "25%"),
        ("It pays $5.00 a share.", "It pays $5.06 a share.", "5.00"),
        ("It paid 10,440 in all.", "It paid 10,443 in all.", "10,440"),
        ("It has 116 billion staff.", "(in millions)\nCash 5,240\nIt has 116,000 employees.", "116 billion"),
        ("It has 30 staff.", "One has 120 desks, the other 150.", "30"),
    ],
)
def test_a_figure_that_the_evidence_lacks_is_named_as_written(claim, evidence, missing):
    assert missing_numbers(claim, [evidence]) == [missing]


@pytest.mark.parametrize(
    "claim",
    [
        "It follows PEP 803, and PEPs 793, 697 and 820.",
        "Read the notes for version 14 or 15.",
        "The F-35 and the 737 MAX are in its 10-K, as are the 777X and its 401(k).",
        "Publish cp314t and abi3 for x86_64.",
        "See step 6, steps 1–4, §31.6, p. 47 and Table 12.",
        "It needs Python 3.13, and 3.14t or 3.16 is better.",
        "It came in 2.4.11.",
        "Python 3.13 was the first.",
        "我们使用Python 3.13和iOS 17。",
        "先看第3步和第十二章。",
        "Veja o passo 7.",
        "Set `max_wal_senders = 24`.",
        "2 | Orla | Covered",
        "It ranks 3rd here.",
        "He wrote the 2017 film.",
    ],
)
def test_a_name_a_version_or_a_place_in_a_list_is_left_to_the_checker(claim):
    assert missing_numbers(claim, ["Nothing here has a figure."]) == []


TABLES = [
    "(Dollars in millions, except per share data)\nCash flow $ 5,240 $ 4,100\nDiluted 4.25 3.10\nMargin 12.4 % 9.9 %",
    "| $m | 2031 |\n|---|---|\n| Cash flow | 5,240 |\n| Earnings per share | 4.25 |\n| Margin | 12.4% |",
    "| Year | Cash flow (US$ millions) | EPS | Margin (%) |\n|---|---|---|---|\n| 2031 | 5,240 | 4.25 | 12.4 |",
    "| Cash flow | 5,240 |\n| Dividend per share | 4.25 |\n| Margin | 12.4% |\n\nAmounts are in millions.",
    "单位：百万元\n| 现金流 | 5,240 |\n| 每股收益 | 4.25 |\n| 利润率 | 12.4% |",
]


@pytest.mark.parametrize("table", TABLES)
def test_a_tables_unit_applies_to_its_amounts_and_not_to_shares_or_percentages(table):
    assert missing_numbers("It was $5,240 million, or $5.2 billion: $4.25 a share, and 12.4%.", [table]) == []
    assert missing_numbers("5,240", [table]) == missing_numbers("Orla | 5.2 | 12.4", [table]) == []
    for wrong in ("5,240 billion", "5.2 million", "5.3 billion", "4.25 million", "12.4 million"):
        assert missing_numbers(f"It was ${wrong}.", [table]) == [wrong]


def test_each_table_keeps_its_own_unit():
    tables = "(in millions)\nCash 5,240 4,100\n\n(in thousands)\nShares 8,460 8,300"
    assert missing_numbers("It has $5.2 billion and 8.46 million shares.", [tables]) == []
    assert missing_numbers("It has $5.2 million and 8.46 billion shares.", [tables]) == ["5.2 million", "8.46 billion"]


def test_a_cell_may_restate_an_amount_in_its_own_tables_unit():
    assert missing_numbers("~11,700", ["Debt was $11.7 billion."]) == []
    assert missing_numbers("117.0", ["Debt was $11.7 billion."]) == []  # in 亿
    assert missing_numbers("11,760", ["Debt was $11.7 billion."]) == ["11,760"]
    assert missing_numbers("Debt was $11,700 in all.", ["Debt was $11.7 billion."]) == ["11,700"]
    assert missing_numbers("Debt ($bn): 5,240", [TABLES[0]]) == ["5,240"]


LOCALES = (
    "en es pt pt_PT fr de it nl sv da nb fi pl cs sk ro hu tr id vi ru uk bg sr hr el ar fa he hi bn ta th ko ja zh"
)
# In these, the word for a million millions is the English word for a thousand millions; "bin" is English too.
AMBIGUOUS = {("fr", 12), ("tr", 3)}


@pytest.mark.parametrize("locale", LOCALES.split())
def test_scales_are_known_as_the_unicode_locale_data_spells_them(locale):
    for power in (3, 6, 9, 12):
        for count in (2, 35) if (locale, power) not in AMBIGUOUS else ():
            written = format_compact_decimal(count * 10**power, format_type="long", locale=locale, fraction_digits=4)
            assert missing_numbers(f"It is {count * 10**power:,} in all.", [written]) == [], written


FRAGMENTS = [*"0123456789.,-/% 万亿十三点月年日成²٣İı", "million", "two", " and ", "May ", "2020", "9" * 400, "rose "]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=14).map("".join) | st.text(max_size=30))
def test_any_text_holds_its_own_numbers(text):
    assert missing_numbers(text, [text]) == []


def test_a_calculation_input_must_be_stated_exactly():
    text = "Sales were 3.2 million, up 40%."
    assert all(holds_number(text, value) for value in (3_200_000, 3.2, 40, 0.4))
    assert not any(holds_number(text, value) for value in (3, 3_300_000, 41))


def test_a_column_is_read_as_values_and_units():
    cells = ["$3.2 million", "$900k", "-4.5%", "12 m", "3–5", "n/a", "320万元"]
    expected = [(3.2e6, "$"), (9e5, "$"), (-4.5, "%"), (12, "m"), None, None, (3.2e6, "元")]
    assert parse_figures(cells, "en") == expected


def test_a_column_settles_its_own_separators_before_its_language_does():
    assert parse_figures(["1.234"], "pt") == [(1234, "")]
    assert parse_figures(["1.234", "2.5"], "pt") == [(1.234, ""), (2.5, "")]


@pytest.mark.parametrize(
    ("claim", "supported"),
    [
        ("The harbour bridge, designed by Ana Reis, opened in 1932.", True),
        ("The harbour bridge, designed by Ana Reis, opened in 1934.", False),
        ("Ferries are cheap.", False),
        ("The bridge was designed by Tomas Lind and Olga Berg.", False),
    ],
)
def test_the_model_free_check_needs_the_claims_words_names_and_numbers(claim, supported):
    assert is_supported(claim, ["Ana Reis designed the bridge.", "It opened over the harbour in 1932."]) is supported
