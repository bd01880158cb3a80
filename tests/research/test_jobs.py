"""What any job gets from being a run, shown on one that only repeats its input."""

import pytest
from langgraph.graph import START

from app.domain.errors import InvalidInput
from app.domain.report import Report
from app.domain.request import ResearchRequest
from app.domain.thread import Outcome, Task
from app.research.advance import WORKFLOWS
from app.research.nodes import add_steps
from app.research.state import RunState
from app.research.upgrades import VERSION
from app.research.workflow import Workflow

REQUEST = ResearchRequest(query="Repeat it")


async def echo(state, services):
    job = services.job
    lists = {name: [] for name in ("sections", "claims", "evidence", "sources", "facts", "conflicts", "coverage")}
    report = Report(title=f"{job.task.input['text']} {job.retries}", language="en", markdown="", **lists)
    state.outcome = Outcome(status="completed" if job.retries else "incomplete", stop_reason="budget", report=report)


def build(graph):
    add_steps(graph, echo)
    graph.add_edge(START, "echo")


@pytest.fixture(autouse=True)
def _echo(monkeypatch):
    workflow = Workflow(RunState, build, lambda job: RunState(version=VERSION, run_id=job.run_id))
    monkeypatch.setitem(WORKFLOWS, "echo", workflow)


async def ended(lab, started):
    return await lab.threads.get("default", (await started).thread_id, wait=60)


async def test_a_job_gets_its_own_input_and_starts_afresh_when_retried(lab):
    thread = await ended(lab, lab.threads.start("default", REQUEST, task=Task(kind="echo", input={"text": "Hi"})))
    assert (thread.kind, thread.status, thread.report.title) == ("echo", "incomplete", "Hi 0")

    thread = await lab.retry(thread)
    assert (thread.status, thread.report.title) == ("completed", "Hi 1")


async def test_an_aside_leaves_the_threads_report_in_place(lab):
    first, aside = await lab.research(), Task(kind="echo", input={"text": "Hi"}, is_aside=True)

    thread = await ended(lab, lab.threads.follow_up("default", first.thread_id, REQUEST, task=aside))

    assert thread.report.title == "Hi 0"
    assert await lab.threads.report("default", thread.thread_id) == first.report


async def test_an_idempotency_key_covers_the_jobs_input(lab):
    await lab.threads.start("default", REQUEST, "key", task=Task(kind="echo", input={"text": "Hi"}))
    with pytest.raises(InvalidInput, match="another request"):
        await lab.threads.start("default", REQUEST, "key", task=Task(kind="echo", input={"text": "Ho"}))


async def test_a_job_that_this_release_lacks_can_be_retried_later(lab):
    thread = await ended(lab, lab.threads.start("default", REQUEST, task=Task(kind="future")))
    assert (thread.error.code, thread.error.retryable) == ("newer_version", True)
