"""What particular services are documented or known to do."""

import asyncio

import pytest

from app.domain.errors import ContentRefused, ModelUnusable
from app.settings.models import DEFAULT_MODEL
from evals.standin import TokenQuota

GROQ = {"message": "Failed to generate JSON.", "code": "json_validate_failed"}


def size_of(call):
    return sum(len(message["content"]) for message in call.request["messages"]) // 4


async def test_cached_input_is_billed_at_its_own_prices(connect):
    caller = connect(model=DEFAULT_MODEL)
    cache = {"cached_tokens": 2000, "cache_write_tokens": 4000}
    caller.reply(usage={"prompt_tokens": 7000, "completion_tokens": 100, "prompt_tokens_details": cache})
    await caller.ask()
    price = caller.models.price("reader")
    assert price.cache_write == pytest.approx(1.25 * price.input)
    millionths = 1000 * price.input + 2000 * price.cache_read + 4000 * price.cache_write + 100 * price.output
    assert caller.meter.usage().cost_usd == pytest.approx(millionths / 1e6)


async def test_a_dollar_budget_holds_when_the_whole_prompt_is_written_to_the_cache(connect, passages):
    caller = connect(model=DEFAULT_MODEL, budget={"max_cost_usd": 0.05})
    await caller.ask(items=passages)
    price, limit = caller.models.price("reader"), caller.requests[0]["max_tokens"]
    assert (caller.meter.usage().input_tokens * price.cache_write + limit * price.output) / 1e6 <= 0.05


@pytest.mark.parametrize(
    "error",
    [
        {"message": "Could not finish the message because max_tokens or model output limit was reached."},
        GROQ | {"failed_generation": "max completion tokens reached before generating a valid document"},
        GROQ | {"failed_generation": ""},
        GROQ | {"failed_generation": '{"summary": "Half a sen'},
    ],
)
async def test_a_cut_off_that_comes_as_a_400_gets_more_room_in_the_same_format(caller, standin, error):
    standin.script("chat", status=400, body={"error": error}, times=1)
    assert await caller.summary() == "Done."
    first, second = caller.requests
    assert second["max_tokens"] > first["max_tokens"]
    assert second["response_format"] == first["response_format"]
    assert caller.meter.usage().model_calls == 2


@pytest.mark.parametrize(("window", "read"), [(4096, 2050), (8192, 4098), (4096, 4096), (2048, 2048)])
async def test_ollamas_window_is_learned_from_how_much_it_read(connect, passages, window, read):
    caller = connect(model="gpt-oss:20b")
    usage = {"prompt_tokens": read, "completion_tokens": 9}
    caller.reply('{"summary": "Blind."}', usage=usage, match=lambda call: size_of(call) > window)
    assert await caller.summary(items=passages) == "Done."
    assert caller.models.primary["reader"].dialect.window == window


async def test_vllms_complaint_teaches_the_window_and_keeps_the_output_limit(connect):
    caller = connect(model="qwen3")
    message = "max_tokens=8542 cannot be greater than max_model_len=max_total_tokens=8192. Request fewer."
    caller.refuse(400, message, match=lambda call: call.request["max_tokens"] > 8192)
    await caller.ask()
    await caller.ask()
    assert [request["max_tokens"] <= 8192 for request in caller.requests] == [False, True, True]


async def test_a_402_that_names_a_wait_passes(caller):
    caller.refuse(402, "Insufficient credits for the requests in flight", headers={"Retry-After": "0.01"}, times=2)
    assert await caller.summary() == "Done."


async def test_an_outage_inside_a_choice_is_retried_and_its_text_discarded(caller, standin):
    choice = {"message": {"content": '{"summary": "Half."}'}, "error": {"code": 502, "message": "Disconnected"}}
    standin.script("chat", body={"choices": [choice]}, times=4)
    assert await caller.summary() == "Done."


@pytest.mark.parametrize(
    ("status", "message", "code"),
    [
        (403, "Key limit exceeded (monthly limit)", 403),
        (403, "Budget limit exceeded", 403),
        (422, "Budget has been exceeded! Current cost: 11, Max budget: 10", None),
        (429, "The user is over the cap for this model", "budget_exceeded"),
    ],
)
async def test_a_spending_cap_is_named_at_once(caller, status, message, code):
    caller.refuse(status, message, code)
    with pytest.raises(ModelUnusable, match="spending cap"):
        await caller.ask()
    assert len(caller.requests) == 1


async def test_geminis_filter_needs_no_message(caller, standin):
    standin.script("chat", body={"choices": [{"index": 0, "finish_reason": "content_filter: PROHIBITED_CONTENT"}]})
    with pytest.raises(ContentRefused):
        await caller.ask()
    assert len(caller.requests) == 1


async def test_calls_keep_within_a_quota_that_headers_tell_of(caller, standin):
    standin.quota = TokenQuota(per_minute=600_000, left=500)
    await caller.ask()
    await asyncio.gather(*(caller.ask() for _ in range(20)))
    assert sum(call.status == 429 for call in standin.meter.calls("chat")) <= 2


async def test_room_to_think_follows_what_each_step_has_needed(connect):
    caller = connect(model="gpt-6-luna")
    for step, thought, calls in (("read", 300, 15), ("evaluate", 6000, 2)):
        caller.standin.clear_rules()
        details = {"completion_tokens_details": {"reasoning_tokens": thought}}
        caller.reply(usage={"prompt_tokens": 99, "completion_tokens": thought + 10} | details)
        for _ in range(calls):
            await caller.ask(step=step)
    limits = [request["max_tokens"] for request in caller.requests]
    assert limits[0] > 8000 > 2000 > limits[14] > 1000
    assert limits[16] > 12_000
