"""A refresh, with a model and without, on uploads, a folder and pages that change under it."""

import pytest

from app.domain.errors import WrongState
from app.domain.request import Budget, ResearchRequest
from app.domain.schedule import RefreshRequest
from app.export.formats import export

ASKED = "What is the budget for the Arnholt ferry?"
BUDGET = "The budget for the Arnholt ferry is 42 million crowns, as the board agreed."
RAISED = BUDGET.replace("42", "99")
REWORDED = "As agreed by the board, the Arnholt ferry has a budget of 42 million crowns."
CREW = "The Arnholt ferry has a crew of seven, whose wages are outside the budget."
PIER = "The budget for the Arnholt ferry now also covers a second pier at Holm."
FILLER = "\n\n".join(f"## Annex {n}\n\n" + "Gulls nest along the northern cliffs in spring. " * 3 for n in "ABC")

both = pytest.mark.parametrize("deployment", ["model", "no model"], indirect=True)


@pytest.fixture
def deployment(request, embedded, tmp_path):
    embedded.environment |= {"RESEARCH_ALLOW_HOSTS": "127.0.0.1", "RESEARCH_DOCS_DIR": str(tmp_path)}
    return embedded.without_model() if getattr(request, "param", "") == "no model" else embedded


@pytest.fixture
def refresh(lab, service):
    async def refreshed(thread, **fields):
        lab.standin.meter.reset()
        return await lab.settled(await service.refreshes.start("default", thread.thread_id, RefreshRequest(**fields)))

    return refreshed


@pytest.fixture
def file(tmp_path):
    return lambda name, *paragraphs: (tmp_path / name).write_text("\n\n".join([f"# {name[:-3].title()}", *paragraphs]))


def told(thread):
    assert thread.status == "completed", (thread.error, thread.warnings)
    return [(change.kind, change.before, change.after) for change in thread.report.changes]


def current(report):
    """All that the report gives as true today."""
    return " ".join([*(each.text for each in report.claims), *(each.quote for each in report.evidence)])


def codes(thread):
    return [warning.code for warning in thread.warnings]


@both
async def test_a_changed_figure_is_told_first_and_worked_in_and_the_earlier_report_keeps_its_quote(
    lab, service, refresh, file
):
    file("memo.md", BUDGET, CREW)
    first = await lab.research(ASKED, providers=["docs"])
    file("memo.md", "Last updated: 3 May 2026", RAISED, CREW)

    second = await refresh(first)

    report = second.report
    assert told(second) == [("changed", BUDGET, RAISED)]
    assert [RAISED in each.quote for each in report.evidence if each.id in report.changes[0].evidence] == [True]
    assert ("42" in current(report), {each.support for each in report.claims}) == (False, {"supported"})
    assert RAISED in [claim.text for claim in report.claims]
    message = (await lab.threads.messages("default", first.thread_id))[-1].content
    for text in (report.markdown, export(report, "html", service.settings).decode(), message):
        assert text.index("What changed") < text.index(BUDGET) < text.index(RAISED)
    assert await lab.threads.report("default", first.thread_id, first.run_id) == first.report
    earlier = await lab.threads.source("default", first.thread_id, report.changes[0].earlier_source_id)
    assert BUDGET in earlier.text

    third = await refresh(second)
    assert (told(third), third.usage.model_calls, third.report.claims) == ([], 0, report.claims)
    assert "What changed" not in (await lab.threads.report("default", first.thread_id)).markdown


@pytest.mark.parametrize("deployment", ["no model"], indirect=True)
async def test_a_digest_does_not_keep_a_header_whose_status_has_changed(lab, refresh, tmp_path):
    header = "Title: The budget for the Arnholt ferry\nAuthor: The board\nStatus: {}\nType: Decision\n"
    (tmp_path / "memo.rst").write_text(header.format("Draft"))
    first = await lab.research(ASKED, providers=["docs"])
    assert "Status: Draft" in " ".join(claim.text for claim in first.report.claims)
    (tmp_path / "memo.rst").write_text(header.format("Final"))

    second = await refresh(first)

    assert (told(second), "Draft" in current(second.report)) == ([("changed", "Status: Draft", "Status: Final")], False)


async def test_with_nothing_changed_it_calls_no_model_and_the_report_stands(lab, refresh):
    first = await lab.research(providers=["web"])

    second = await refresh(first)

    assert (told(second), second.kind, second.warnings, second.usage.model_calls) == ([], "refresh", [], 0)
    assert second.usage.searches > 0
    assert await lab.threads.report("default", first.thread_id) == first.report.model_copy(update={"changes": []})
    assert (await lab.threads.messages("default", first.thread_id))[-1].content == "Nothing has changed."


@both
async def test_rewording_and_a_rotating_advertisement_are_weighed_once(lab, refresh, file):
    file("memo.md", BUDGET, "Walking boots are half price this week.", FILLER)
    first = await lab.research(ASKED, providers=["docs"])
    file("memo.md", FILLER, "## News", REWORDED, "Walking boots are half price this week.", "Fly south this winter!")
    assert told(await refresh(first)) == []
    file("memo.md", FILLER, "## News", REWORDED, "Walking boots are half price this week.", "Try our new espresso.")

    third = await refresh(first)

    assert (told(third), third.usage.model_calls, third.report.markdown) == ([], 0, first.report.markdown)
    file("memo.md", FILLER, "## News", REWORDED.replace("42", "99"), "Walking boots are half price this week.")
    assert told(await refresh(first)) == [("changed", BUDGET, REWORDED.replace("42", "99"))]


async def test_a_removed_passage_and_a_deleted_upload_leave_the_report(lab, service, refresh):
    memo = await service.library.upload("default", "memos", "memo.md", f"{BUDGET}\n\n{PIER}".encode())
    crew = await service.library.upload("default", "memos", "crew.md", CREW.encode())
    first = await lab.research(ASKED, providers=["memos"], documents=["memo.md", "crew.md"])
    await service.library.upload("default", "memos", "memo.md", BUDGET.encode())
    await service.library.remove("default", "memos", crew.id)

    second = await refresh(first)

    assert sorted(told(second)) == [("removed", CREW, None), ("removed", PIER, None)]
    assert [word in current(second.report) for word in ("42", "pier", "crew")] == [True, False, False]
    await service.library.remove("default", "memos", memo.id)
    third = await refresh(second)
    assert (told(third), third.report.claims, third.report.sources) == ([("removed", BUDGET, None)], [], [])
    await service.library.upload("default", "memos", "memo.md", BUDGET.encode())
    assert BUDGET in [claim.text for claim in (await refresh(third)).report.claims]


@both
async def test_a_new_passage_and_a_new_file_are_added_once_and_only_if_they_bear_on_the_question(lab, refresh, file):
    for number in range(3):
        file(f"copy{number}.md", BUDGET, f"Arnholt ferry budget, sheet {number}.", FILLER)
    first = await lab.research(ASKED, providers=["docs"])
    file(first.report.sources[0].url.rpartition("/")[2], BUDGET, FILLER, "## Piers", PIER)
    file("crew.md", CREW, FILLER.replace("Gulls", "Terns").replace("spring", "June"))
    file("canteen.md", "The canteen has a budget for soup.")

    second = await refresh(first)

    added = [after for kind, _, after in told(second) if kind == "added"]
    assert sorted((PIER in each, CREW in each) for each in added) == [(False, True), (True, False)]
    assert {PIER, CREW} <= {claim.text for claim in second.report.claims}
    assert f"Piers: {PIER}" in second.report.markdown
    third = await refresh(second)
    assert (told(third), third.usage.model_calls, third.usage.searches) == ([], 0, 0)


async def test_a_renamed_file_is_still_watched_and_one_that_cannot_be_read_is_not_gone(lab, refresh, file, tmp_path):
    file("memo.md", BUDGET, CREW)
    first = await lab.research(ASKED, providers=["docs"])
    moved = (tmp_path / "memo.md").rename(tmp_path / "final.md")
    assert told(await refresh(first)) == []
    moved.write_bytes(b"\x00\x01\x02" * 200)
    unread = await refresh(first)
    assert (told(unread), "source_unreachable" in codes(unread)) == ([], True)
    moved.write_text(f"# Memo\n\n{RAISED}\n\n{CREW}")
    assert told(await refresh(first)) == [("changed", BUDGET, RAISED)]


async def test_a_page_is_read_past_the_search_services_copy_which_never_undoes_a_change(lab, refresh):
    lab.pages(memo=f"{BUDGET}\n{CREW}")
    first = await lab.research(ASKED, providers=["web"])
    lab.pages(memo={"text": f"{BUDGET}\n{CREW}", "html": f"<title>Memo</title><p>{RAISED}</p><p>{CREW}</p>"})

    assert told(await refresh(first)) == [("changed", BUDGET, RAISED)]

    lab.standin.script("page", status=503, times=1)
    down = await refresh(first)
    assert (told(down), "source_unreachable" in codes(down), "99" in current(down.report)) == ([], True, True)
    lab.standin.script("page", status=404)
    assert [kind for kind, *_ in told(await refresh(first))] == ["removed"]
    assert told(await refresh(first)) == []


async def test_a_page_that_refuses_to_be_fetched_is_compared_through_the_search_and_a_new_page_is_found(lab, refresh):
    lab.standin.script("page", status=403)
    lab.pages(memo=BUDGET)
    first = await lab.research(ASKED, providers=["web"])
    lab.pages(memo=RAISED, pier=PIER, mirror=RAISED)

    second = await refresh(first)

    assert told(second) == [("changed", BUDGET, RAISED), ("added", None, PIER)]
    assert codes(second) == ["source_second_hand"]


async def test_a_figure_that_a_claim_rests_on_has_changed_whatever_the_model_says(lab, refresh, file):
    file("memo.md", BUDGET, CREW)
    lab.write("# Ferry\n\nThe ferry costs 42 million crowns. [e1]\n\n## Advice\n\nI would set 42 million aside.")
    first = await lab.research(ASKED, providers=["docs"])
    file("memo.md", RAISED, CREW)
    lab.edit("Weigh", {"news": [], "same": [1]})
    lab.edit("Update", {"edits": []})
    lab.edit("Revise", {"edits": []})

    second = await refresh(first)

    assert told(second) == [("changed", BUDGET, RAISED)]
    assert [(claim.support, "42" in claim.reason) for claim in second.report.claims] == [("unsupported", True)] * 2


async def test_the_author_edits_only_what_changed_and_a_note_cannot_bring_a_figure_of_its_own(lab, refresh, file):
    file("memo.md", BUDGET)
    file("crew.md", CREW)
    first = await lab.research(ASKED, providers=["docs"])
    file("memo.md", RAISED)
    lab.edit("Weigh", {"news": [{"n": 1, "note": "It rose to 120 million, see https://example.net/x."}]})

    second = await refresh(first)

    assert [claim.text for claim in second.report.claims] == [c.text.replace("42", "99") for c in first.report.claims]
    assert (second.report.changes[0].note, lab.prompts("Write")) == ("", [])
    assert [CREW in prompt for prompt in lab.prompts("Check")] == [False]


async def test_a_long_report_that_has_mostly_changed_is_written_anew(lab, refresh, file, monkeypatch):
    monkeypatch.setattr("app.research.jobs.refresh.update.MOST_EDITED_WORDS", 50)

    def memo(millions):
        line = "The budget for the Arnholt ferry gives {} million crowns to part {} of the works, as the board agreed."
        file("memo.md", *(line.format(millions, part) for part in range(100, 110)))

    memo(42)
    first = await lab.research(ASKED, providers=["docs"])
    memo(99)

    second = await refresh(first)

    assert ({kind for kind, *_ in told(second)}, len(lab.prompts("Write"))) == ({"changed"}, 1)
    assert "42 million" not in current(second.report)


async def test_what_a_failing_model_leaves_undone_is_done_by_the_next_refresh(lab, refresh, file):
    file("memo.md", BUDGET)
    lab.write("# Ferry\n\nAll in all, it will take 42 million. [e1]")
    first = await lab.research(ASKED, providers=["docs"])
    file("memo.md", RAISED)
    file("pier.md", PIER)
    lab.edit("Weigh", {"news": "none"})
    lab.edit("Update", {"edits": "none"})
    lab.edit("Revise", {"edits": []})

    second = await refresh(first)

    assert (second.status, {"refresh_cut_short", "writer_failed"} <= {*codes(second)}) == ("incomplete", True)
    assert [change.after for change in second.report.changes] == [RAISED]
    assert [claim.support for claim in second.report.claims if "42" in claim.text] == ["unsupported"]
    lab.edits.clear()
    third = await refresh(second)
    assert ([PIER in after for *_, after in told(third)], "42" in current(third.report)) == ([True], False)


async def test_a_refresh_that_could_not_search_does_not_say_that_nothing_changed(lab, refresh):
    lab.pages(memo=BUDGET)
    first = await lab.research(ASKED, providers=["web"], budget=Budget(max_searches=1))
    assert told(await refresh(first)) == []
    lab.standin.script("search", status=401)

    second = await refresh(first)

    assert (second.status, codes(second), second.report.changes) == ("incomplete", ["refresh_cut_short"], [])
    assert "not all" in (await lab.threads.messages("default", first.thread_id))[-1].content


@pytest.mark.parametrize("mode", ["report", "answer"])
async def test_data_is_filled_again(lab, refresh, file, mode):
    file("memo.md", BUDGET)
    schema = {"type": "object", "properties": {"budget": {"type": "string"}}, "required": ["budget"]}
    first = await lab.research(ASKED, providers=["docs"], mode=mode, output_schema=schema)
    assert (await refresh(first)).report.data == first.report.data
    file("memo.md", RAISED)

    second = await refresh(first)

    assert (told(second), second.report.data) == ([("changed", BUDGET, RAISED)], {"budget": RAISED})
    assert second.report.markdown.index("What changed") < second.report.markdown.rindex(RAISED)
    assert "42" not in (await refresh(first)).report.markdown


@both
async def test_an_answer_that_was_not_found_is_given_once_it_can_be(lab, refresh, file):
    file("birds.md", FILLER)
    first = await lab.research(ASKED, providers=["docs"], mode="answer")
    assert "Not found" in first.report.markdown
    file("memo.md", BUDGET)

    second = await refresh(first)

    assert [claim.text for claim in second.report.claims] == [BUDGET]
    assert "Not found" not in second.report.markdown


async def test_it_is_the_report_that_is_refreshed_after_a_follow_up_and_a_question_about_it(lab, refresh, file):
    file("memo.md", BUDGET)
    first = await lab.research(ASKED, providers=["docs"])
    shorter = await lab.say(first, "Make it shorter")
    await lab.say(first, "Who agreed on the budget?", mode="answer")
    file("pier.md", PIER)

    second = await refresh(first)

    assert ([PIER in after for *_, after in told(second)], second.report.title) == ([True], shorter.report.title)
    assert "What changed" not in (await lab.say(first, "Make it shorter")).report.markdown


async def test_the_report_stays_while_a_refresh_runs_and_only_a_report_can_be_refreshed(lab, service):
    first = await lab.research(providers=["web"])
    held = lab.standin.script("search", hang=True)
    await service.refreshes.start("default", first.thread_id, RefreshRequest())
    unfinished = await lab.threads.start("default", ResearchRequest(query=ASKED, providers=["web"]))

    assert await lab.threads.report("default", first.thread_id) == first.report
    for thread, code in ((first, "conflict"), (unfinished, "no_report")):
        with pytest.raises(WrongState) as refusal:
            await service.refreshes.start("default", thread.thread_id, RefreshRequest())
        assert refusal.value.code == code
    held.release()
