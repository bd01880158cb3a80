import re
from itertools import chain, count, repeat

import pytest

ASKED = "What does the ferry ledger list?"
ENTRIES = "\n".join(f"Entry {n} of the ferry ledger lists {'cargo and crew, ' * 12}in full." for n in range(300))
DEBTS = "\n".join(f"Creditor {n} is owed {'crowns and more crowns, ' * 12}since spring." for n in range(8))
LEDGER = f"# Ledger\n{ENTRIES}\n## Debts and creditors\n{DEBTS}\n## Colophon\nIt was bound in sealskin by Ann Lee."


@pytest.fixture
def steer(lab):
    """Plays a reader that makes these moves, one reply after another, and gives the prompts that it was shown."""

    async def play(*replies, **fields):
        script = chain(({"enough": False} | reply for reply in replies), repeat({"enough": True}))
        lab.pages(ledger=LEDGER)
        lab.edit("Read", lambda *_: next(script))
        thread = await lab.research(ASKED, **{"max_rounds": 1} | fields)
        assert thread.status == "completed"
        return lab.prompts("Read")

    return play


def numbers(label, prompt):
    return [int(number) for number in re.findall(rf"^> {label} (\d+)", prompt, re.M)]


@pytest.mark.parametrize("deployment", ["embedded", "production"], indirect=True)
async def test_a_section_that_the_outline_names_is_opened_whole_without_a_round_of_searches(lab, steer):
    first, second = await steer({"open": [{"source": "S1", "at": "debts"}]})
    assert re.search(r"^S1: Sections: .*Debts and creditors", first, re.M)
    assert (numbers("Creditor", second), numbers("Entry", second)) == (list(range(8)), [])
    assert len(lab.queries()) == 1


async def test_opening_past_a_passage_gives_the_text_that_adjoins_it(lab):
    lab.pages(ledger=LEDGER)
    lab.edit("Read", lambda _, prompt: {"enough": "Kept" in prompt, "open": [{"at": "after 1"}]})
    await lab.research("How was Entry 150 listed? Quote 150.", providers=["web"], max_rounds=1, depth="quick")
    first, second = lab.prompts("Read")
    last = numbers("Entry", first.split("\n[2]")[0])[-1]
    unread = [number for number in range(last + 1, 300) if number not in numbers("Entry", first)]
    assert numbers("Entry", second) == unread[: len(numbers("Entry", second))] != []


async def test_finding_words_gives_their_passage_or_says_that_there_is_none(steer):
    _, second = await steer({"find": [{"source": "S1", "words": "sealskin"}, {"source": "", "words": "walrus"}]})
    assert "> It was bound in sealskin by Ann Lee." in second
    assert "“walrus” is in no passage." in second


async def test_finding_only_most_of_the_words_is_not_passed_off_as_finding_them(steer):
    _, second = await steer({"find": [{"source": "S1", "words": "sealskin Ann walrus"}]})
    assert "> It was bound in sealskin by Ann Lee." in second
    assert "“sealskin Ann walrus” is in no passage. The nearest are shown." in second


async def test_a_section_that_is_not_there_gets_the_list_of_those_that_are(steer):
    _, second = await steer({"open": [{"source": "Ledger", "at": "Liquidity"}]})
    assert re.search(r"no section “Liquidity”\.\nS1: Sections: .*Debts", second)


async def test_moves_that_point_nowhere_end_the_reading(steer):
    nonsense = [{"source": "S9", "at": "p. 4"}, {"source": "", "at": "after 999"}, {"source": "?", "at": ""}]
    assert len(await steer({"open": nonsense, "find": [{"source": "S1", "words": "!!"}], "follow": [7]})) == 1


async def test_a_reader_that_never_stops_moving_runs_out_of_reading(lab):
    entries = count()
    lab.pages(ledger=LEDGER)
    lab.edit("Read", lambda *_: {"enough": False, "find": [{"source": "S1", "words": f"Entry {next(entries)}"}]})
    thread = await lab.research(ASKED, max_rounds=1)
    assert (thread.status, 3 < len(lab.prompts("Read")) < 16) == ("completed", True)


async def test_a_passage_that_is_kept_without_a_note_reaches_the_author(lab, steer):
    await steer({"facts": [], "find": [{"source": "S1", "words": "sealskin"}]}, {"facts": [], "keep": [1]})
    [written] = lab.prompts("Write")
    assert re.search(r"^Source: Ledger \(.*ledger.*\).*\n\[e1\] Ledger\n> ## Colophon\n> It was bound", written, re.M)
    assert "Note:" not in written


async def test_a_named_gap_gets_one_look_whatever_the_score_and_the_rounds(lab, steer):
    lab.edit("Evaluate", {"coverage": [{"q": 1, "score": 0.9, "gaps": ["its binding"], "queries": ["sealskin"]}]})
    _, second = await steer()
    assert "You were sent back for: its binding" in second
    assert "> It was bound in sealskin" in second
    assert len(lab.queries()) == 1


@pytest.mark.parametrize("deployment", ["embedded", "production"], indirect=True)
async def test_the_planner_is_told_of_the_documents_and_two_alike_are_both_cited(lab, service):
    terms = "\n\n".join(f"Clause {n}: the parties shall {'act in good faith and ' * 9}say so." for n in range(40))
    for name, days in (("north.txt", 30), ("south.txt", 90)):
        text = f"Status: Signed\n\n{terms}\n\nThe notice period is {days} days."
        await service.library.upload("default", "leases", name, text.encode())

    report = (await lab.research("What is the notice period?", providers=["leases"])).report

    assert "the user's own documents (2)" in lab.prompts("Plan")[0]
    assert "- north (north.txt; Status: Signed)" in lab.prompts("Plan")[0]
    urls = {source.id: source.url for source in report.sources}
    cited = {(urls[each.source_id][-9:], *re.findall(r"\d+ days", each.quote)) for each in report.evidence}
    assert cited >= {("north.txt", "30 days"), ("south.txt", "90 days")}


class TestSmallWindow:
    @pytest.fixture
    def deployment(self, deployment):
        deployment.environment["RESEARCH_CONTEXT_WINDOW"] = "4096"
        return deployment

    async def test_passages_that_did_not_fit_the_prompt_are_not_taken_as_read(self, lab):
        lab.pages(ledger=LEDGER)
        lab.edit("Read", {"enough": False, "open": [{"source": "S1", "at": "Ledger"}]})
        lab.edit(
            "Plan", {"sub_questions": [{"question": ASKED, "cells": [f"its cargo on day {n}" for n in range(120)]}]}
        )
        await lab.research(ASKED, max_rounds=1)
        read = sorted({number for prompt in lab.prompts("Read") for number in numbers("Entry", prompt)})
        assert read[:30] == list(range(30))
