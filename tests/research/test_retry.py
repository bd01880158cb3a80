"""A retry finishes what was cut short, and pays only for that."""

from collections import Counter

import pytest

from app.analysts.client import attempts
from app.domain.request import Budget
from app.providers.services import endpoint
from evals.responder import WORKLOAD_QUERY

TWO = "Which setting limits a lock wait? How does asyncio cancel a task?"


@pytest.fixture(autouse=True)
def _short_backoff(monkeypatch):
    monkeypatch.setattr(attempts, "BACKOFF", lambda state: 0.001)
    monkeypatch.setattr(endpoint, "_FIRST_BACKOFF_SECONDS", 0.001)


async def retried(lab, thread, **budget):
    """The thread after a retry, and the calls that it made, by step."""
    lab.standin.meter.reset()
    made = len((await lab.threads.calls("default", thread.thread_id, None, None, 200)).calls)
    queued = await lab.threads.retry("default", thread.thread_id, Budget(**budget) if budget else None)
    assert queued.report == thread.report
    thread = await lab.threads.get("default", thread.thread_id, wait=60)
    steps = [call.step for call in (await lab.threads.calls("default", thread.thread_id, None, None, 200)).calls[made:]]
    return thread, Counter(steps + ["search"] * len(lab.queries()))


def reads_about(word):
    return lambda call: call.mentions("ReadReply") and call.mentions(f"Sub-question: {word}")


async def test_a_round_that_was_not_read_is_read_without_searching_again(lab):
    whole = await lab.research(TWO)
    outage = lab.standin.script("chat", match=reads_about("How does asyncio"), status=503)
    cut = await lab.research(TWO)
    assert (cut.status, cut.warnings[0].code) == ("incomplete", "researcher_failed")
    outage.release()
    thread, calls = await retried(lab, cut)
    assert (thread.status, thread.warnings) == ("completed", [])
    assert (calls["read"], calls["search"], calls["plan"], calls["write"]) == (1, 0, 0, 1)
    assert {each.quote for each in thread.report.evidence} == {each.quote for each in whole.report.evidence}


async def test_a_failed_run_also_reads_the_round_that_its_outage_took(lab):
    outage = lab.standin.script("chat", skip=3, status=503)
    failed = await lab.research(TWO)
    assert failed.status == "failed"
    outage.release()
    thread, calls = await retried(lab, failed)
    assert (thread.status, thread.warnings, calls["read"], calls["search"]) == ("completed", [], 1, 0)


async def test_searches_that_failed_are_made_and_a_report_with_nothing_new_is_kept(lab):
    outage = lab.standin.script("search", match="asyncio", status=503)
    cut = await lab.research(TWO)
    same, calls = await retried(lab, cut)
    assert (same.status, same.warnings, same.report.claims) == ("incomplete", cut.warnings, cut.report.claims)
    assert set(calls) == {"search", "evaluate"}
    outage.release()
    thread, calls = await retried(lab, same)
    assert (thread.status, thread.warnings) == ("completed", [])
    assert all("asyncio" in query for query in lab.queries())


@pytest.mark.parametrize(
    ("match", "steps"),
    [("CheckReply", {"check"}), ("include_usage", {"write", "check"})],
    ids=["unchecked", "unwritten"],
)
async def test_only_the_missing_part_of_reporting_is_paid_for(lab, match, steps):
    whole = await lab.research()
    outage = lab.standin.script("chat", match=lambda call: call.mentions(match), status=503)
    cut = await lab.research()
    assert cut.status == "incomplete"
    outage.release()
    thread, calls = await retried(lab, cut)
    assert (thread.status, thread.warnings, set(calls) - {"revise"}) == ("completed", [], steps)
    assert thread.report.claims == whole.report.claims
    assert (await lab.events(thread, "section"))[-1]["blocks"] == (await lab.events(whole, "section"))[-1]["blocks"]


@pytest.mark.parametrize("ceiling", [{"max_tokens": 15_000}, {"max_searches": 3}])
async def test_a_spent_budget_keeps_the_report_and_a_new_one_finishes_it(lab, ceiling):
    cut = await lab.research(WORKLOAD_QUERY, budget=ceiling)
    searched = set(lab.queries())
    same, calls = await retried(lab, cut)
    assert (same.status, same.report.claims, calls) == ("incomplete", cut.report.claims, {})
    thread, calls = await retried(lab, same, max_tokens=500_000)
    assert (thread.status, thread.stop_reason, thread.warnings) == ("completed", "sufficient", [])
    assert len(thread.report.claims) > len(cut.report.claims)
    assert calls["plan"] == 0
    assert searched.isdisjoint(lab.queries())
