"""OpenAI's chat completions, answered by a responder."""

import importlib
import json
import math
import time
from collections.abc import Callable
from typing import Any
from uuid import uuid4

from evals.standin.calls import Call, Chunk, Response, refusal

CHARS_PER_TOKEN = 4
CHARS_PER_CHUNK = 4
FIRST_TOKEN_SECONDS = 0.5
INPUT_TOKENS_PER_SECOND = 10_000
OUTPUT_TOKENS_PER_SECOND = 80

Json = dict[str, Any]
# Takes the request's JSON. Gives text, {"tool_calls": [{"name", "arguments"}]}, or None to leave it to the next.
Responder = Callable[[Json], str | Json | None]


def tokens_asked(request: Json) -> int:
    """What a quota counts."""
    return _input_tokens(request) + (_output_limit(request) or 0)


def answer_chat(call: Call, respond: Responder | None) -> Response:
    """Ask `respond`, and then the project's cooperative responder."""
    reply = respond(call.request) if respond else None
    if reply is None:
        reply = importlib.import_module("evals.responder").respond(call.request)
    if reply is None:
        return refusal(400, "No responder knows this prompt")
    body = completion(reply, call.request)
    call.input_tokens, call.output_tokens = body["usage"]["prompt_tokens"], body["usage"]["completion_tokens"]
    reading, writing = call.input_tokens / INPUT_TOKENS_PER_SECOND, call.output_tokens / OUTPUT_TOKENS_PER_SECOND
    if call.request.get("stream"):
        with_usage = bool(call.request.get("stream_options", {}).get("include_usage"))
        return Response(body, seconds=FIRST_TOKEN_SECONDS + reading, stream=chunks(body, with_usage=with_usage))
    return Response(body, seconds=FIRST_TOKEN_SECONDS + reading + writing)


def chunks(body: Json, *, with_usage: bool = True) -> list[Chunk]:
    """A completion of text as a stream, a token at a time."""
    head = {name: body[name] for name in ("id", "created", "model")} | {"object": "chat.completion.chunk"}
    text, reason = body["choices"][0]["message"]["content"] or "", body["choices"][0]["finish_reason"]

    def chunk(delta: Json, written: int, finish_reason: str | None = None) -> Chunk:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return Chunk(head | {"choices": [choice]}, written / CHARS_PER_TOKEN / OUTPUT_TOKENS_PER_SECOND)

    words = [chunk({"content": text[at : at + CHARS_PER_CHUNK]}, at) for at in range(0, len(text), CHARS_PER_CHUNK)]
    usage = [Chunk(head | {"choices": [], "usage": body["usage"]})] if with_usage else []
    return [chunk({"role": "assistant"}, 0), *words, chunk({}, len(text), reason), *usage, Chunk("[DONE]")]


def completion(reply: str | Json, request: Json | None = None) -> Json:
    """The body that carries a responder's reply. Text is cut at the request's output limit."""
    request = request or {}
    message, finish_reason = _message(reply, _output_limit(request))
    used, made = _input_tokens(request), _tokens(_text(message))
    return {
        "id": f"chatcmpl-{uuid4().hex}",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": request.get("model", "stand-in"),
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": used, "completion_tokens": made, "total_tokens": used + made},
    }


def _input_tokens(request: Json) -> int:
    schemas = "".join(_compact(request[name]) for name in ("tools", "response_format") if request.get(name))
    return _tokens("".join(map(_text, request.get("messages", []))) + schemas)


def _output_limit(request: Json) -> int | None:
    return request.get("max_completion_tokens") or request.get("max_tokens")


def _message(reply: str | Json, limit: int | None) -> tuple[Json, str]:
    if isinstance(reply, dict) and reply.get("tool_calls"):
        tool_calls = [_tool_call(**tool_call) for tool_call in reply["tool_calls"]]
        return {"role": "assistant", "content": reply.get("content"), "tool_calls": tool_calls}, "tool_calls"
    text = reply if isinstance(reply, str) else reply["content"]
    kept = text[: limit * CHARS_PER_TOKEN] if limit else text
    return {"role": "assistant", "content": kept}, "stop" if kept == text else "length"


def _tool_call(name: str, arguments: str | Json) -> Json:
    written = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    return {"id": f"call_{uuid4().hex}", "type": "function", "function": {"name": name, "arguments": written}}


def _text(message: Json) -> str:
    content = message.get("content") or ""
    text = content if isinstance(content, str) else "".join(block.get("text", "") for block in content)
    return text + "".join(tool_call["function"]["arguments"] for tool_call in message.get("tool_calls", []))


def _compact(schema: Json) -> str:
    return json.dumps(schema, separators=(",", ":"), ensure_ascii=False)


def _tokens(text: str) -> int:
    return math.ceil(len(text) / CHARS_PER_TOKEN)
