import re
from itertools import count

import pytest

TWO = "Which setting limits a lock wait? How does asyncio cancel a task?"
FERRY = "\n".join(
    f"The Arnholt ferry made {n * 37} crossings on route {n}, which the harbour office recorded in its ledger."
    for n in range(1, 14)
)


def score(q, value, **fields):
    return {"q": q, "score": value, **fields}


async def test_a_reader_that_never_has_enough_stops_at_max_rounds(lab):
    topics = iter(["asyncio task cancellation", "notify listen channel", "isolation snapshot"])
    lab.edit("Read", lambda *_: {"enough": False, "queries": [next(topics)]})
    lab.edit("Evaluate", {"coverage": [score(1, 0.4, queries=["still more"])]})

    thread = await lab.research(max_rounds=2)

    assert (thread.status, thread.stop_reason, len(lab.queries())) == ("completed", "max_rounds", 2)


async def test_a_repeated_query_is_not_searched_again(lab):
    lab.edit("Plan", {"sub_questions": [{"question": "Which setting?", "queries": ["lock timeout"]}]})
    lab.edit("Read", {"enough": False, "queries": ["Timeout LOCK"]})
    await lab.research()
    assert lab.queries() == ["lock timeout"]


async def test_a_supervisor_that_keeps_adding_sub_questions_is_stopped(lab):
    numbers = count()
    lab.edit("Evaluate", lambda *_: {"new_sub_questions": [{"question": f"Lock matter {next(numbers)}?"}]})
    thread = await lab.research()
    assert (thread.status, len(thread.plan.sub_questions)) == ("completed", 3)


async def test_only_the_weakest_sub_question_goes_out_again_and_skips_only_what_it_has_read(lab):
    verdicts = iter([0.3, 0.9])
    lab.edit(
        "Evaluate",
        lambda *_: {
            "coverage": [score(1, 0.9, queries=["x"]), score(2, next(verdicts), queries=["asyncio lock timeout"])]
        },
    )

    thread = await lab.research(TWO)

    assert (thread.stop_reason, lab.queries()[2:]) == ("sufficient", ["asyncio lock timeout"])
    prompts = sorted(lab.prompts("Read"), key=lambda each: ("Other researchers" in each, "Sub-question: How" in each))
    other, own, again = [set(re.findall(r"^> (.{60,})", each, re.M)) for each in prompts]
    assert (bool(again & other), again & own) == (True, set())
    assert "Other researchers found:\n- Which setting limits a lock wait?" in prompts[2]


async def test_a_dry_line_changes_strategy_once_and_is_then_stuck(lab):
    lab.pages(ferry="The Arnholt ferry was built of oak by the harbour's own shipwrights.")
    numbers = count()
    lab.edit("Read", lambda *_: {"enough": False, "queries": [f"ferry reader{next(numbers)}"]})
    lab.edit(
        "Evaluate", lambda *_: {"coverage": [score(1, 0.3, gaps=["its cost"], queries=[f"ferry lead{next(numbers)}"])]}
    )

    thread = await lab.research("What did the Arnholt ferry cost?", max_rounds=10)

    assert (thread.status, thread.stop_reason) == ("completed", "stuck")
    assert ["lead" in query for query in lab.queries()] == [False, False, False, True]
    assert "Dry." in lab.prompts("Evaluate")[0]
    assert [warning.code for warning in thread.warnings] == ["low_coverage"]
    assert "Not found: its cost" in lab.prompts("Write")[0]
    assert "30%" not in thread.report.markdown


async def test_a_grid_is_covered_cell_by_cell(lab):
    cells = ["default", "unit", "scope", "version"]
    lab.edit("Plan", {"sub_questions": [{"question": "What of lock_timeout?", "cells": cells}]})
    lab.edit("Evaluate", {"coverage": [score(1, 1, filled_cells=[1, 2, 3])]})

    (row,) = (await lab.research()).report.coverage

    assert (row.score, row.gaps, row.cells["unit"]) == (0.75, ["version"], True)


async def test_max_sources_holds_across_researchers(lab):
    thread = await lab.research(TWO, max_sources=2)
    assert len(thread.report.sources) == 2
    assert all(row.score > 0 for row in thread.report.coverage)


async def test_a_mirror_counts_once_and_an_independent_source_raises_confidence(lab):
    same = {"triple": "The Arnholt ferry | is recorded in | the harbour ledger"}
    lab.edit(
        "Read",
        lambda _, prompt: {"facts": [same | {"cite": [int(n) for n in re.findall(r"Source S.*\n\[(\d+)\]", prompt)]}]},
    )
    original = {"text": FERRY, "url": "https://harbour.example/ferry"}
    lab.pages(ferry=original, mirror={"text": f"Home\n{FERRY}", "url": "https://mirror.example/copy"})
    mirrored = (await lab.research("Where are the Arnholt ferry's crossings recorded?")).report
    lab.pages(
        ferry=original, other={"text": "Harbour ledgers record each Arnholt ferry trip.", "url": "https://b.example/"}
    )
    confirmed = (await lab.research("Where are the Arnholt ferry's crossings recorded?")).report

    assert (len(mirrored.sources), len(confirmed.sources)) == (1, 2)
    assert 0 < mirrored.facts[0].confidence < confirmed.facts[0].confidence < 1


async def test_a_required_source_type_that_was_not_found_is_named(lab):
    thread = await lab.research(required_source_types=["academic_paper"])
    assert (thread.status, [warning.code for warning in thread.warnings]) == ("completed", ["source_type_missing"])
    assert "academic_paper" in thread.report.markdown


class TestGivenPages:
    @pytest.fixture
    def deployment(self, deployment):
        deployment.environment["RESEARCH_ALLOW_HOSTS"] = "127.0.0.1"
        return deployment

    async def test_with_no_providers_only_the_urls_are_read(self, lab):
        url = f"{lab.standin.url}/page/postgres-timeouts.html"
        thread = await lab.research(providers=[], urls=[url, f"{lab.standin.url}/page/gone.html"])

        assert ([source.url for source in thread.report.sources], lab.queries()) == ([url], [])
        assert "gone.html" in thread.warnings[0].message

    async def test_a_run_whose_pages_cannot_be_read_says_so(self, lab):
        thread = await lab.research(providers=[], urls=[f"{lab.standin.url}/page/gone.html"])
        assert (thread.status, thread.error.code) == ("failed", "fetch_failed")

    async def test_a_reader_can_follow_a_link(self, lab):
        link = "<p>The cost is given in the <a href='/page/accounts'>ferry cost accounts</a> of the harbour.</p>"
        html = f"<html><title>Ferry</title><body><article><p>{FERRY}</p>{link}</article></body></html>"
        lab.pages(ferry={"text": FERRY, "html": html}, accounts="The vessel cost 900 crowns, paid to the yard. " * 9)
        lab.standin.script("search", body={"results": []})
        lab.edit("Read", {"enough": False, "follow": [1]})

        thread = await lab.research("What did the ferry cost?", urls=[f"{lab.standin.url}/page/ferry"], max_rounds=2)

        assert any("900 crowns" in evidence.quote for evidence in thread.report.evidence)
