import pytest

from evals.responder import WORKLOAD_QUERY

TWO = "Which setting limits a lock wait? How does asyncio cancel a task?"


def codes(thread):
    return [warning.code for warning in thread.warnings]


async def test_finding_nothing_fails_and_a_retry_searches_again(lab):
    empty = lab.standin.script("search", body={"results": []})
    failed = await lab.research()
    assert (failed.status, failed.error.code, failed.report, lab.prompts("Write")) == (
        "failed",
        "no_evidence",
        None,
        [],
    )

    empty.release()

    assert (await lab.retry(failed)).status == "completed"
    assert len(lab.prompts("Plan")) == 1


async def test_searches_that_all_fail_are_told_apart_from_finding_nothing(lab):
    lab.standin.script("search", status=401)
    failed = await lab.research()
    assert (failed.status, failed.error.code, lab.prompts("Read")) == ("failed", "search_failed", [])
    assert "TAVILY_API_KEY" in failed.error.message


async def test_one_failing_researcher_leaves_an_incomplete_report_that_names_it(lab):
    lab.edit("Read", lambda _, prompt: {"facts": "no"} if "Sub-question: How does asyncio" in prompt else None)

    thread = await lab.research(TWO)

    assert (thread.status, codes(thread)[0]) == ("incomplete", "researcher_failed")
    assert "How does asyncio cancel a task?" in thread.warnings[0].message
    assert [row.score for row in thread.report.coverage] == [0.9, 0]


async def test_a_reader_that_always_fails_fails_the_run_with_the_models_fault(lab):
    lab.edit("Read", {"facts": "no"})
    assert (await lab.research()).error.code == "model_failed"


async def test_research_is_not_lost_to_an_evaluator_that_makes_no_sense(lab):
    lab.edit("Evaluate", {"coverage": "no"})
    thread = await lab.research()
    assert (thread.status, codes(thread)[0]) == ("incomplete", "evaluator_failed")


async def test_a_report_that_cannot_be_written_becomes_a_digest_that_says_so(lab):
    lab.write("I would rather not cite anything.")

    thread = await lab.research(TWO)

    assert (thread.status, codes(thread)) == ("incomplete", ["writer_failed"])
    assert "digest" in thread.report.sections[0].sentences[-1].text
    assert {claim.support for claim in thread.report.claims} == {"supported"}


async def test_a_page_that_a_content_filter_refuses_is_left_out_with_a_warning(lab):
    lab.pages(fine="The ferry was built of oak in the old yard.", banned="The ferry was built with FORBIDDEN things.")
    lab.standin.script(
        "chat", match="FORBIDDEN", status=400, body={"error": {"code": "content_filter", "message": "No"}}
    )

    thread = await lab.research("How was the ferry built?")

    assert (thread.status, codes(thread)) == ("completed", ["content_filtered"])
    assert [source.title for source in thread.report.sources] == ["Fine"]


@pytest.mark.parametrize("tokens", [10_000, 15_000, 30_000])
async def test_a_small_token_budget_holds_and_still_pays_for_a_written_report(lab, tokens):
    thread = await lab.research(WORKLOAD_QUERY, budget={"max_tokens": tokens})

    totals = lab.standin.meter.totals()
    assert (thread.status, thread.stop_reason) == ("incomplete", "budget")
    assert totals.input_tokens + totals.output_tokens <= tokens
    assert lab.prompts("Write")
    assert any(claim.support == "supported" for claim in thread.report.claims)


async def test_a_search_budget_holds_across_researchers(lab):
    thread = await lab.research(WORKLOAD_QUERY, budget={"max_searches": 3})
    assert (thread.status, thread.stop_reason, len(lab.queries())) == ("incomplete", "budget", 3)


async def test_a_budget_that_suffices_changes_nothing(lab):
    thread = await lab.research(budget={"max_tokens": 100_000, "max_searches": 1, "max_seconds": 600})
    assert (thread.status, thread.stop_reason, thread.warnings) == ("completed", "sufficient", [])


async def test_a_reader_that_hangs_past_the_deadline_still_leaves_a_report(lab):
    lab.standin.script("chat", match="You are a researcher", hang=True)
    thread = await lab.research(budget={"max_seconds": 6})
    assert (thread.status, thread.stop_reason) == ("incomplete", "deadline")
    assert "lock_timeout" in thread.report.markdown
