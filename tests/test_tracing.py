"""OpenTelemetry traces, at a loopback collector."""

import json
import subprocess
import sys

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from app.domain.request import ResearchRequest
from evals.harness import ROOT
from evals.harness.service import running
from evals.standin import StandIn

QUESTION = "Which setting aborts a statement that waits too long for a lock?"


@pytest.fixture
def traced(embedded, monkeypatch):
    """Runs the question, and gives the thread and what the collector got."""

    async def run(**variables):
        with StandIn() as collector:
            received = collector.script("other", match="/v1/traces", status=200, body="")
            for name, value in ({"EXPORTER_OTLP_ENDPOINT": collector.url} | variables).items():
                monkeypatch.setenv(f"OTEL_{name}", value)
            async with running(embedded.settings()) as service:
                thread = await service.threads.start("acme", ResearchRequest(query=QUESTION, depth="quick"))
                thread = await service.threads.get("acme", thread.thread_id, wait=60)
        return thread, [
            each for call in received.taken for each in ExportTraceServiceRequest.FromString(call.body).resource_spans
        ]

    return run


def spans_of(batches):
    return [span for batch in batches for scope in batch.scope_spans for span in scope.spans]


def attributes(span):
    return {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in span.attributes}


async def test_a_run_is_one_trace_with_a_span_for_each_step_call_and_search_and_no_text(traced):
    thread, batches = await traced(SERVICE_NAME="research-eu")
    spans = spans_of(batches)
    [root] = [span for span in spans if not span.parent_span_id]
    calls, searches = ([span for span in spans if span.name == name] for name in ("chat stand-in", "retrieval web"))
    steps = {span.span_id: span.name for span in spans if span.name.startswith("step ")}

    assert attributes(batches[0].resource)["service.name"] == "research-eu"
    assert attributes(root)["gen_ai.conversation.id"] == thread.thread_id
    assert {span.trace_id for span in spans} == {root.trace_id}
    assert {"step scope", "step plan", "step assemble"} <= set(steps.values())
    assert all(span.parent_span_id in steps for span in calls + searches)
    assert (len(calls), len(searches)) == (thread.usage.model_calls, thread.usage.searches)
    assert sum(attributes(span)["gen_ai.usage.input_tokens"] for span in calls) == thread.usage.input_tokens
    assert "aborts" not in str(batches)


async def test_text_is_sent_when_asked_for_and_a_refused_call_is_an_error(traced, standin):
    standin.script("chat", status=500, times=1)
    _, batches = await traced(INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT="true")
    refused, answered, *_ = (span for span in spans_of(batches) if span.name.startswith("chat"))
    assert (refused.status.code, answered.status.code) == (refused.status.STATUS_CODE_ERROR, 0)
    assert QUESTION in json.loads(attributes(answered)["gen_ai.input.messages"])[-1]["parts"][0]["content"]
    assert any("gen_ai.retrieval.query.text" in attributes(span) for span in spans_of(batches))


@pytest.mark.parametrize("variables", [{"SDK_DISABLED": "true"}, {"EXPORTER_OTLP_PROTOCOL": "grpc"}])
async def test_when_it_is_off_or_cannot_be_followed_nothing_is_sent_and_runs_go_on(traced, variables):
    thread, batches = await traced(**variables)
    assert (thread.status, batches) == ("completed", [])


def test_with_no_variable_set_nothing_of_it_is_loaded():
    program = """
import asyncio, sys
from app.tracing import open_tracing, span
async def main():
    async with open_tracing():
        with span("step", {}):
            assert "opentelemetry" not in sys.modules
asyncio.run(main())
"""
    assert subprocess.run([sys.executable, "-c", program], cwd=ROOT).returncode == 0
