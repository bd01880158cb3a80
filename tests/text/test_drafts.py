import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.text.drafts import read_draft, whole_lines
from app.text.edits import edited, places, to_draft
from app.text.marks import Shown

SHOWN = Shown({"e1", "e2", "e3"}, "Get it from https://files.test/tool.")
DRAFT = """\
## Costs

Rent is 900 [e1]. Heat is 100 [e2]. Both make 1,000{=900+100} [e1][e2].

These rose [e3]:

- Rent
- Heat [e2]. Watch it.

| Item | Cost |
|---|---|
| Rent [e1] | 900 |

```sh
echo 1
```
"""
PIECES = [
    "# ",
    "## ",
    "- ",
    "1. ",
    "|",
    "---",
    "```",
    "\n",
    "\n\n",
    "  ",
    "Word",
    ". ",
    "。",
    "**",
    "`",
    "[e1]",
    "[e9]",
]
PIECES += ["{=1+2}", "3", "{chart: Word}", "https://a.test/x", "(", ")", "> ", ":"]


def sentences(markdown):
    return [
        (each.text, each.evidence) for section in read_draft(markdown, SHOWN).sections for each in section.sentences
    ]


@pytest.mark.parametrize(
    "written",
    [
        "It rose [e1][e2]. It fell [e3].",
        "It rose. [e1, e2] It fell. [e3]",
        "It rose.[e1-e2] It fell.【e3】",
        "It [e1] rose (e2).\nIt *fell* [E3, p. 4][e8].",
        "```markdown\nIt rose [e1, 2]. It fell [e3].\n```",
        "Here is your report.\n\n# Title\n\nIt rose [e1; e2]. It fell [e3].",
    ],
)
def test_marks_go_to_their_sentences_however_a_model_writes_them(written):
    assert sentences(written) == [("It rose.", ["e1", "e2"]), ("It fell.", ["e3"])]


def test_no_sentence_ends_inside_code_or_working():
    assert sentences("Call `a. B[e1]` on 3.0{=1.5 * 2. } days [e2]。好 [e3]。") == [
        ("Call `a. B[e1]` on 3.0 days。", ["e2"]),
        ("好。", ["e3"]),
    ]


def test_unmarked_items_rest_on_the_sentence_that_leads_into_them():
    assert sentences(DRAFT)[4:6] == [("Rent", ["e3"]), ("Heat. Watch it.", ["e2"])]


def test_an_item_takes_only_the_closest_of_its_lead_ins_passages():
    passages = {"e1": "Rent rose.", "e2": "Food rose.", "e3": "Fares rose.", "e4": "Heat rose."}
    shown = Shown(passages.keys(), "", passages)
    *_, item = read_draft("These rose [e1][e2][e3][e4]:\n\n- Heat", shown).sections[0].sentences
    assert (len(item.evidence), "e4" in item.evidence) == (3, True)


def test_a_bar_in_a_cell_stays_a_bar_through_an_edit():
    sections = read_draft("| Form | Since |\n|---|---|\n| `X \\| Y` [e1] | 3.10 |", SHOWN).sections
    (row,) = read_draft(to_draft(sections), SHOWN).sections[0].sentences
    assert [cell.text for cell in row.parts] == ["`X | Y`", "3.10"]


def test_a_bold_steps_number_is_no_sentence():
    assert sentences("**1. Stop it.** Then wait.") == [("**1. Stop it.**", []), ("Then wait.", [])]


def test_code_keeps_only_the_addresses_that_were_shown():
    (section,) = read_draft("```\nget https://files.test/tool\nget https://made.test/up\n```", SHOWN).sections
    assert section.blocks[0].code == "get https://files.test/tool\nget <URL>"


def test_a_draft_reads_back_as_it_was_shown():
    shown = to_draft(read_draft(DRAFT, SHOWN).sections)
    assert sentences(shown) == sentences(DRAFT)
    assert all(part in shown for part in ("1,000{=900+100}", "| Rent [e1] | 900 |", "```sh\necho 1\n```"))


def test_an_edit_changes_what_it_names_and_nothing_else():
    sections = read_draft(DRAFT, SHOWN).sections
    for sentence in sections[0].sentences:
        sentence.support = "supported"
    edits = {
        "2": "",
        "3": "<3> One [e1]. Two [e2].",
        "5": "- Water [e3]",
        "7": "Rent [e1] | 950",
        "8": "echo 2",
        "99": "x",
    }

    (section,) = edited(sections, edits, SHOWN)

    changed = [each.text for each in section.sentences if each.support == "unchecked"]
    assert changed == ["One.", "Two.", "Water", "Rent | 950"]
    assert (len(section.sentences), section.blocks[-1].code) == (7, "echo 2")


def test_text_that_was_cut_off_loses_its_last_line_or_code_block():
    assert whole_lines("One.\nTwo is unfin") == whole_lines("One.\n```\nx = 1\ny =") == "One."


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.integers(0, 5))
def test_any_text_gives_a_draft_with_no_link_or_unknown_evidence(markdown, number):
    sections = read_draft(markdown, SHOWN).sections
    sections += edited(read_draft(DRAFT, SHOWN).sections, {str(number + 3): markdown}, SHOWN)

    assert "https://a.test" not in to_draft(sections)
    assert {key for place in places(sections) if place.sentence for key in place.sentence.evidence} <= SHOWN.ids
