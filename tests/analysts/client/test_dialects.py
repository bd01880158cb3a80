import asyncio

import pytest

from app.analysts.client import dialect
from app.domain.errors import ModelError


def form_of(request):
    return request.get("response_format", {}).get("type") or ("tools" if "tools" in request else "prompt")


def sends(name):
    return lambda call: name in call.request


async def test_the_schema_is_strict_and_bare(caller):
    await caller.ask()
    point = {
        "type": "object",
        "properties": {"title": {"type": "string"}, "evidence": {"type": "array", "items": {"type": "integer"}}},
        "required": ["title", "evidence"],
        "additionalProperties": False,
    }
    fields = {
        "summary": {"type": "string"},
        "points": {"type": "array", "items": point, "maxItems": 3},
        "question": {"anyOf": [{"type": "string"}, {"type": "null"}]},
    }
    schema = {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}
    assert caller.requests[0]["response_format"]["json_schema"] == {"name": "Notes", "strict": True, "schema": schema}
    assert [message["content"] for message in caller.requests[0]["messages"]] == [
        "Take notes.",
        "Question\n\n[1] A passage.\n\nGo.",
    ]


@pytest.mark.parametrize("works", ["tools", "json_object", "prompt"])
async def test_a_refused_format_steps_down_and_is_remembered(caller, works):
    caller.refuse(400, "Invalid request", match=lambda call: form_of(call.request) != works)
    assert [await caller.summary(), await caller.summary()] == ["Done.", "Done."]
    forms = ["json_schema", "tools", "json_object", "prompt"]
    assert list(map(form_of, caller.requests)) == [*forms[: forms.index(works) + 1], works]
    system = caller.requests[-1]["messages"][0]["content"]
    assert system.startswith("Take notes.")
    assert ('"properties"' in system) == (works != "tools")


@pytest.mark.parametrize("arguments", [{"summary": "By tool."}, '{"summary": "By tool.",}'])
async def test_a_tool_call_is_read(caller, standin, arguments):
    caller.refuse(400, "This response_format type is unavailable now", match="json_schema")
    standin.respond = lambda request: {"tool_calls": [{"name": "Notes", "arguments": arguments}]}
    assert await caller.summary() == "By tool."


async def test_concurrent_refusals_step_down_only_once(caller):
    caller.refuse(400, "json_schema is not supported", match="json_schema")
    caller.refuse(400, "Unsupported parameter: 'max_tokens'", match=sends("max_tokens"))
    await asyncio.gather(*(caller.ask() for _ in range(8)))
    await caller.ask()
    assert form_of(caller.requests[-1]) == "tools"
    assert "max_completion_tokens" in caller.requests[-1]


async def test_one_bad_prompt_does_not_change_how_others_are_asked(caller):
    caller.refuse(400, "Something is off", match="cursed")
    with pytest.raises(ModelError, match="Something is off"):
        await caller.ask(head="cursed")
    await caller.ask()
    assert form_of(caller.requests[-1]) == "json_schema"


async def test_a_passing_refusal_does_not_cost_the_best_format_for_good(caller, monkeypatch):
    monkeypatch.setattr(dialect, "STEP_DOWN_SECONDS", 0)
    caller.refuse(400, "Something is off", times=1)
    await caller.ask()
    await caller.ask()
    assert list(map(form_of, caller.requests)) == ["json_schema", "tools", "json_schema"]


async def test_an_endpoint_that_ignores_the_format_gets_the_schema_in_the_prompt_from_then_on(caller):
    caller.reply("Here are my notes.", match=lambda call: "properties" not in call.request["messages"][0]["content"])
    assert [await caller.summary(), await caller.summary()] == ["Done.", "Done."]
    assert len(caller.requests) == 3


@pytest.mark.parametrize(
    ("refused", "left"),
    [
        (["temperature"], {"max_tokens", "seed"}),
        (["max_tokens"], {"temperature", "max_completion_tokens", "seed"}),
        (["max_tokens", "max_completion_tokens"], {"temperature", "seed"}),
        (["seed"], {"temperature", "max_tokens"}),
    ],
)
async def test_a_refused_parameter_is_dropped_or_renamed_for_good(connect, refused, left):
    caller = connect(extra_body={"seed": 1})
    for name in refused:
        caller.refuse(400, f"Unsupported parameter: '{name}' is not supported with this model.", match=sends(name))
    await caller.ask()
    await caller.ask()
    assert len(caller.requests) == len(refused) + 2
    assert caller.requests[-1].keys() - {"model", "messages", "stream", "response_format"} == left


async def test_the_models_own_output_limit_is_learned(caller):
    message = "max_tokens is too large: 5100. This model supports at most 4096 completion tokens."
    caller.refuse(400, message, match=lambda call: call.request["max_tokens"] > 4096)
    await caller.ask(output_tokens=4000)
    await caller.ask(output_tokens=4000)
    assert [request["max_tokens"] for request in caller.requests] == [5100, 4096, 4096]


async def test_a_model_with_no_system_role_gets_one_message(caller):
    caller.refuse(400, "System role not supported", match=lambda call: len(call.request["messages"]) > 1)
    await caller.ask()
    assert caller.requests[-1]["messages"][0]["content"].startswith("Take notes.\n\nQuestion")


async def test_a_known_reasoning_model_gets_room_to_think_and_no_temperature(connect):
    caller = connect(model="gpt-6-luna")
    await caller.ask()
    assert caller.requests[0]["max_tokens"] > 8000
    assert "temperature" not in caller.requests[0]


@pytest.mark.parametrize(
    ("content", "details"), [("", {"reasoning_tokens": 800}), ('{"sum', {"reasoning_tokens": 790}), ("<think>So", None)]
)
async def test_an_unknown_reasoning_model_gets_room_once_it_was_cut_off(caller, content, details):
    usage = {"prompt_tokens": 100, "completion_tokens": 800, "completion_tokens_details": details}
    caller.reply(content, finish="length", usage=usage, match=lambda call: call.request["max_tokens"] < 5000)
    assert [await caller.summary(), await caller.summary()] == ["Done.", "Done."]
    assert len(caller.requests) == 3
