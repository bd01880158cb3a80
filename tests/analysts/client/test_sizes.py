import asyncio

import pytest

from app.domain.errors import BudgetSpent, ModelError


def text_of(request):
    return "".join(message["content"] for message in request["messages"])


def longer_than(tokens):
    return lambda call: len(text_of(call.request)) / 4 + call.request["max_tokens"] > tokens


async def test_items_are_dropped_from_the_end_to_fit_the_window(connect, passages):
    caller = connect(context_window=4096)
    shown = (await caller.ask(items=passages)).shown
    assert 8 < shown < 18
    assert text_of(caller.requests[0]).endswith(f"{passages[shown - 1]}\n\nGo.")
    assert caller.meter.usage().input_tokens + caller.requests[0]["max_tokens"] <= 4096


async def test_chinese_counts_a_token_for_each_character(connect):
    caller = connect(context_window=4096)
    await caller.ask(items=["锁会一直保持到事务结束。" * 20] * 100)
    assert 1500 < len(text_of(caller.requests[0])) + caller.requests[0]["max_tokens"] <= 4096


async def test_a_huge_head_or_item_is_shortened_as_a_last_resort(connect):
    caller = connect(context_window=4096)
    answer = await caller.ask(head="question " * 5000, items=["passage " * 5000, "second"])
    assert answer.shown == 1
    assert all(word in text_of(caller.requests[0]) for word in ("question", "passage", "Go."))
    assert caller.meter.usage().input_tokens + caller.requests[0]["max_tokens"] <= 4096


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (400, "This model's maximum context length is 6000 tokens. However, your messages resulted in 23000 tokens."),
        (400, "request (23000 tokens) exceeds the available context size (6000 tokens), try increasing it"),
        (400, "prompt is too long: 23000 tokens > 6000 maximum"),
        (429, "Request too large for the model on tokens per min (TPM): Limit 6000, Requested 23000."),
    ],
)
async def test_a_stated_window_is_met_at_once_and_remembered(caller, passages, status, message):
    caller.refuse(status, message, match=longer_than(6000))
    assert 10 < (await caller.ask(items=passages)).shown == (await caller.ask(items=passages)).shown
    assert len(caller.requests) == 3


async def test_an_unstated_window_is_found_by_shrinking(caller, passages):
    caller.refuse(413, "Too big", match=longer_than(6000))
    assert 10 < (await caller.ask(items=passages)).shown < 26


async def test_a_prompt_that_can_never_fit_names_the_setting(caller):
    caller.refuse(400, "This model's maximum context length is 2048 tokens.")
    with pytest.raises(ModelError, match="RESEARCH_CONTEXT_WINDOW"):
        await caller.ask(system="Rules. " * 3000)
    assert len(caller.requests) < 8


async def test_a_prompt_that_the_server_cut_in_silence_is_sent_again_smaller(caller, passages):
    usage = {"prompt_tokens": 4096, "completion_tokens": 9}
    caller.reply('{"summary": "Blind."}', usage=usage, match=longer_than(4096))
    assert await caller.summary(items=passages) == "Done."


async def test_usage_and_cost_are_the_endpoints_own_and_kept_by_role(connect):
    caller = connect(input_price=2, output_price=10)
    caller.reply(usage={"prompt_tokens": 1000, "completion_tokens": 50, "total_tokens": 1100})
    await caller.ask(role="writer")
    usage = caller.meter.usage()
    assert (usage.input_tokens, usage.output_tokens, usage.estimated) == (1000, 100, False)
    assert usage.roles["writer"].cost_usd == pytest.approx(0.003)


async def test_an_unknown_price_is_null(caller):
    await caller.ask()
    assert caller.meter.usage().cost_usd is None


@pytest.mark.parametrize("usage", [None, {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}])
async def test_missing_usage_is_estimated_high_and_the_budget_holds(connect, passages, usage):
    caller = connect(budget={"max_tokens": 15_000})
    caller.reply(usage=usage)
    results = await asyncio.gather(*(caller.ask(items=passages[:10]) for _ in range(9)), return_exceptions=True)
    assert isinstance(results[-1], BudgetSpent)
    assert caller.meter.usage().estimated
    assert sum(len(text_of(request)) / 4 for request in caller.requests) < caller.meter.usage().input_tokens < 15_000


async def test_a_tight_budget_drops_items_and_asks_for_modest_headroom(connect, passages):
    caller = connect(model="gpt-6-luna", budget={"max_tokens": 15_000})
    await caller.ask(stage="planning")
    assert 200 < caller.requests[0]["max_tokens"] < 2000
    assert 20 < (await caller.ask(stage="research", items=passages)).shown < 40
    assert caller.meter.usage().input_tokens + caller.requests[1]["max_tokens"] <= 9000


async def test_a_call_that_waited_for_budget_is_sized_again_for_what_is_left(connect, passages):
    caller = connect(budget={"max_tokens": 15_000})
    first, second = await asyncio.gather(caller.ask(items=passages[:40]), caller.ask(items=passages[:40]))
    assert 0 < second.shown < first.shown == 40


async def test_the_output_limit_sent_is_what_the_dollars_can_pay_for(connect):
    caller = connect(input_price=0, output_price=1000, budget={"max_cost_usd": 0.5}, extra_body={"max_tokens": 9999})
    await caller.ask(output_tokens=380)
    assert caller.requests[0]["max_tokens"] == 500
