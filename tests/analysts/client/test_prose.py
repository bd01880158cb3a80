import asyncio
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.analysts.client import ModelClient, Room, connection
from app.analysts.client.reply import read_prose
from app.domain.errors import ContentRefused, LeaseLost, ModelError, ModelUnusable
from evals.standin import Chunk, chunks, completion

REPORT = "# Locks\n\nA lock is held until the transaction ends [e1]. A second one waits for it [e2].\n"


class Shown(list):
    async def __call__(self, text):
        self.append(text)


def says(text, seconds=0):
    return Chunk({"choices": [{"delta": {"content": text}}]}, seconds)


@pytest.fixture(autouse=True)
def _report(connect, standin, monkeypatch):
    standin.respond = lambda request: REPORT
    monkeypatch.setattr(connection, "STREAM_PAUSE_SECONDS", 0.02)


async def test_text_is_passed_on_as_it_grows_and_is_metered(caller, standin):
    standin.time_scale, shown = 1, Shown()
    written = await caller.write(shown)
    assert (written.text, written.shown, written.cut_off) == (REPORT, 1, False)
    assert 1 < len(shown) < len(REPORT) / 4
    assert all(later.startswith(earlier) for earlier, later in pairwise(shown))
    assert shown[-1] == REPORT
    assert "response_format" not in caller.requests[0]
    assert (caller.meter.usage().output_tokens, caller.meter.usage().estimated) == (23, False)


async def test_reasoning_is_never_passed_on(caller, standin):
    standin.time_scale, shown = 1, Shown()
    standin.respond = lambda request: f"<think>Let me see.</think>\n\n{REPORT}"
    assert (await caller.write(shown)).text == REPORT
    assert all(REPORT.startswith(text) for text in shown)


@pytest.mark.parametrize("before", ["", "<think>Hm.</think>", "Hm, a < b.\n</think>\n\n", "[THINK]Hm.[/THINK]\n"])
def test_a_report_may_speak_of_think_tags(before):
    report = "It writes `<think>`, reasons, and ends with\n</think>\nand then answers."
    assert read_prose(before + report) == report


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text("ab <>[/\n"), st.text("ab <>\n"), st.data())
def test_no_start_of_a_reply_shows_its_reasoning(thought, prose, data):
    reply = f"<think>{thought}</think>A{prose}"
    assert f"A{prose}".startswith(read_prose(reply[: data.draw(st.integers(0, len(reply)))]))


async def test_a_cut_off_text_is_returned_as_it_is(connect, standin):
    standin.respond = lambda request: REPORT * 20
    written = await connect(max_output_tokens=128).write(accept=lambda text: "never asked")
    assert (written.text, written.cut_off) == ((REPORT * 20)[:512], True)


async def test_a_reply_that_was_all_reasoning_gets_more_room(caller, standin):
    standin.respond = lambda request: f"<think>{'Hm. ' * 2000}</think>{REPORT}"
    assert (await caller.write()).text == REPORT


async def test_a_complaint_is_passed_on(caller, standin):
    standin.script("chat", stream=chunks(completion("No marks.")), times=1)
    assert (await caller.write(accept=lambda text: None if "[e1]" in text else "Cite it.")).text == REPORT
    assert "Cite it." in caller.requests[1]["messages"][-1]["content"]


@pytest.mark.parametrize(("refused", "requests"), [("stream_options", 3), ("stream", 4)])
async def test_a_refusal_to_stream_is_remembered(caller, refused, requests):
    caller.refuse(400, "Invalid request", match=lambda call: call.request.get(refused))
    shown = Shown()
    assert [(await caller.write(shown)).text, (await caller.write()).text, shown[-1]] == [REPORT] * 3
    assert len(caller.requests) == requests


async def test_a_stream_that_is_answered_whole_is_not_asked_for_again(caller):
    caller.reply(REPORT)
    assert [(await caller.write()).text, (await caller.write()).text] == [REPORT] * 2
    assert [request["stream"] for request in caller.requests] == [True, False]


@pytest.mark.parametrize(
    "ending",
    [
        [],
        [Chunk(None)],
        [Chunk("{")],
        [Chunk({"error": {"message": "Overloaded", "type": "server_error"}})],
        [Chunk({"choices": [{"error": {"code": 502, "message": "Gone"}, "finish_reason": "error"}]}), Chunk("[DONE]")],
        [Chunk({"choices": [{"delta": {}, "finish_reason": "error"}]}), Chunk("[DONE]")],
    ],
)
async def test_a_broken_stream_starts_again_and_counts_as_spent(caller, standin, ending):
    standin.script("chat", stream=[says("A false start"), *ending], times=1)
    assert (await caller.write()).text == REPORT
    assert (caller.meter.usage().model_calls, caller.meter.usage().estimated) == (2, True)


async def test_a_stream_that_loses_only_its_usage_is_kept(caller, standin):
    standin.script("chat", stream=[*chunks(completion("Whole."))[:-2], Chunk(None)])
    assert (await caller.write()).text == "Whole."


@pytest.mark.parametrize(
    ("last", "raised"),
    [
        ({"error": {"message": "Insufficient credits", "code": 402}}, ModelUnusable),
        ({"choices": [{"delta": {}, "finish_reason": "content_filter"}]}, ContentRefused),
    ],
)
async def test_an_error_inside_a_stream_is_diagnosed(caller, standin, last, raised):
    standin.script("chat", stream=[says("So"), Chunk(last)])
    with pytest.raises(raised):
        await caller.write()
    assert len(caller.requests) == 1


async def test_only_silence_times_a_stream_out(connect, standin):
    standin.time_scale, caller = 1, connect(timeout=0.8)
    standin.script("chat", stream=[*(says("word ", at / 10) for at in range(12)), Chunk("[DONE]")], times=1)
    assert (await caller.write()).text == "word " * 12
    standin.script("chat", stream=[says("word"), *(Chunk({"choices": []}, at / 10) for at in range(50))], times=1)
    standin.script("chat", stream=chunks(completion("Again.")))
    assert (await asyncio.wait_for(caller.write(), 4)).text == "Again."


async def test_the_fallback_writes_when_the_model_keeps_failing(connect):
    caller = connect(fallback={"model": "spare"})
    caller.refuse(503, "Down", match="stand-in")
    assert (await caller.write()).text == REPORT


@pytest.mark.parametrize("error", [LeaseLost(), ValueError(), ModelError("its own")])
async def test_what_the_listener_raises_is_no_fault_of_the_endpoint(caller, standin, error):
    async def fail(text):
        raise error

    standin.time_scale = 1
    with pytest.raises(type(error)):
        await caller.write(fail)
    assert len(caller.requests) == 1


async def test_the_room_is_what_was_set_or_learned(connect, passages):
    caller = connect(max_output_tokens=4000)
    client = ModelClient(caller.models, caller.meter)
    assert await client.room("writer") == Room(128_000, 4000)
    caller.refuse(400, "This model's maximum context length is 6000 tokens.", times=1)
    await caller.write(items=passages)
    assert await client.room("writer") == Room(6000, 3000)
