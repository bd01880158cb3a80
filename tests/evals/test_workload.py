"""The benchmark's figures count only while the responder keeps to the workload. Nothing here is timed."""

import json

import pytest

from app.domain.request import ResearchRequest
from evals.responder import WORKLOAD_QUERY
from evals.workload.calls import distinct_chars_read
from evals.workload.pages import generated_corpus
from evals.workload.stage import OwnServer


@pytest.fixture
def deployment(embedded):
    return embedded


async def test_the_workload_is_played_in_full_within_its_tokens(service, standin):
    standin.corpus = generated_corpus()
    started = await service.threads.start("default", ResearchRequest(query=WORKLOAD_QUERY))
    thread = await service.threads.get("default", started.thread_id, wait=120)

    calls = OwnServer(standin).calls()
    replies = [call.response["choices"][0]["message"]["content"] for call in standin.meter.calls("chat")]
    notes = [json.loads(reply) for reply in replies if '"reflection":' in reply]
    assert (thread.status, thread.usage.searches, len(thread.brief)) == ("completed", 16, 4 * 150)
    assert [(len(each["reflection"]), len(each["facts"])) for each in notes] == [(4 * 120, 9)] * 8
    assert sum(len(claim.text) + 1 for claim in thread.report.claims) == pytest.approx(4 * 4_250, rel=0.03)
    assert distinct_chars_read(calls) >= 80_000
    assert sum(call.input_tokens + call.output_tokens for call in calls) <= 110_000
