from bisect import bisect_right

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.domain.sources import Span
from app.text.outline import WHOLE_CHARS, Outline

PROSE = "The harbour was dredged in the spring, and the work went on for longer than anyone had planned. " * 9
PARTS = [
    "Lock\n",
    "Wait. ",
    "\n",
    "\n\n",
    "# Locks\n",
    "| a | 1 |\n",
    "- item\n",
    "```\n",
    "it:\n",
    "锁。",
    "x" * 900,
    " ",
]


def passages(text, page_starts=()):
    return [text[start:end] for start, end in Outline(text, page_starts).passages]


def heading_at(text, words, page_starts=()):
    outline = Outline(text, page_starts)
    return outline.heading(next(span for span in outline.passages if words in text[span.start : span.end]))


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PARTS), max_size=40).map("".join) | st.text(), st.integers(0, 9), st.integers(0, 2_000))
def test_passages_hold_all_the_text_once_and_each_is_bounded_and_on_one_page(text, lines_a_page, size):
    line_starts = [0, *(at + 1 for at, character in enumerate(text) if character == "\n")]
    pages = line_starts[::lines_a_page] if lines_a_page and "```" not in text else []
    outline = Outline(text, pages)
    for spans in (outline.passages, outline.cut_to(0, size)):
        assert "".join("".join(text[start:end] for start, end in spans).split()) == "".join(text.split())
        assert all(0 < end - start <= WHOLE_CHARS for start, end in spans)
        assert all(bisect_right(pages, start) == bisect_right(pages, end - 1) for start, end in spans)
        assert all(outline.section(span) in {"", *(each.title for each in outline.sections)} for span in spans)


@pytest.mark.parametrize(
    "unit",
    [
        "## Results\n\nTable 3. Sales.\n(In millions)\n\n| Port | 2025 |" + "\n| Arnholt | 4,812 |" * 99,
        "Three things are not copied:\n" + "\n- Sequences keep their first value, which must be set anew." * 29,
        "Start it so:\n```sh\n# as root\nferry start\n\n# then wait\nferry status\n```",
        "Cash flows\n(Millions) 2025 2024\nNet income 453 397\nChanges in stock\nFuel (12) 7\nDividends (176) (158)",
    ],
    ids=["table", "list", "code", "table without bars"],
)  # fmt: skip
def test_a_unit_stays_whole_with_what_introduces_it(unit):
    assert unit in passages(f"# Report\n{PROSE}\n\n{unit}\n\n# Next\n{PROSE}")


def test_a_comment_in_code_is_no_heading():
    text = f"# Setup\n{PROSE}\n```\n# install first\nmake\n```\n\n    # an older block\n    make\n\n{PROSE}Then rest."
    assert heading_at(text, "Then rest.") == "Setup"


def test_a_block_of_code_that_a_service_made_one_line_of_is_no_heading():
    code = '# runs it on the next turn loop.call_soon(print, "Hello")'
    text = f"Loops\n1.1 Callbacks\n{PROSE}\n{code}\n{PROSE}\n{code}\n{PROSE}Then rest."
    assert heading_at(text, "Then rest.") == "1.1 Callbacks"


def test_a_piece_of_a_long_list_repeats_its_headings_and_lead_in():
    items = "".join(f"- Change {n} removes a setting that few people used.\n" for n in range(200))
    text = f"# Release 15\n{PROSE}\n## Migration\nObserve these incompatibilities:\n{items}"
    assert heading_at(text, "Change 150 ") == "Release 15 > Migration\nObserve these incompatibilities:"


def test_a_table_that_runs_over_a_page_is_cut_there_and_repeats_every_header_row():
    first = "In tonnes\n|  | Cargo | Cargo |\n|  | 2025 | 2024 |\n| Oak | 12 | 14 |\n\n"
    text = f"{first}| Salt | 7 | 9 |"
    assert passages(text, [0, len(first)]) == [first.strip(), "| Salt | 7 | 9 |"]
    assert heading_at(text, "Salt", [0, len(first)]) == "\nIn tonnes\n|  | Cargo | Cargo |\n|  | 2025 | 2024 |"


def test_a_new_table_on_the_next_page_does_not_get_the_last_ones_header():
    first = "| Cargo | 2025 |\n| Oak | 12 |\n\n"
    assert heading_at(f"{first}| Crew | 2025 |\n| Mates | 3 |", "Mates", [0, len(first)]) == ""


def test_a_sentence_in_bold_does_not_head_the_pages_that_follow():
    text = "# Risks\n## Storms may close the harbour.\nThey did twice.\n" + f"{PROSE}\n" * 8 + "\nFuel may cost more."
    outline = Outline(text, [0, text.index("Fuel")])
    assert [outline.section(outline.passages[at]) for at in (1, -1)] == ["Storms may close the harbour.", "Risks"]


def test_a_plain_list_of_contents_opens_no_section():
    text = f"2. Ports\n2.1. Dues\n2.2. Pilots\n{PROSE}\n2.1. Dues\nThey are low. {PROSE}\n2.2. Pilots\nTwo serve."
    outline = Outline(text)
    assert [(each.title, text[each.start :].count("\n")) for each in outline.sections] == [
        ("2.1. Dues", 3),
        ("2.2. Pilots", 1),
    ]
    assert [outline.is_contents(span) for span in outline.passages if "2.2." in text[slice(*span)]] == [True, False]


def test_plain_text_gets_its_sections_from_numbers_and_its_terms_from_short_lines():
    text = f"20.11. Defaults\n20.11.1. Statements\nlock_timeout (integer)\n{PROSE}\nThe default is zero. {PROSE}"
    assert heading_at(text, "The default") == "20.11. Defaults > 20.11.1. Statements > lock_timeout (integer)"
    assert Outline(text).section(Span(len(text) - 9, len(text))) == "20.11.1. Statements"
