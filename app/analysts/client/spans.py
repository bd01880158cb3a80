"""A model call as a span, in OpenTelemetry's GenAI conventions."""

import json
from contextlib import AbstractContextManager
from urllib.parse import urlsplit

from app.analysts.client.wire import Request
from app.domain.usage import ModelCall
from app.tracing import Attributes, span, wants_content


def call_span(request: Request, base_url: str) -> AbstractContextManager[Attributes]:
    address = urlsplit(base_url)
    about = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "openai",  # the protocol, whoever serves it
        "gen_ai.request.model": request.model,
        "gen_ai.request.max_tokens": request.output_limit,
        "server.address": address.hostname,
        "server.port": address.port or (443 if address.scheme == "https" else 80),
        "deepresearch.step": request.step,
    }
    return span(f"chat {request.model}", about, "CLIENT")


def reply_attributes(call: ModelCall) -> Attributes:
    about: Attributes = {
        "gen_ai.usage.input_tokens": call.input_tokens,
        "gen_ai.usage.output_tokens": call.output_tokens,
        "gen_ai.response.finish_reasons": call.finish_reason and [call.finish_reason],
        "deepresearch.role": call.role,
        "deepresearch.cost_usd": call.cost_usd,
    }
    if wants_content():
        reply = _message("assistant", call.reply) | {"finish_reason": call.finish_reason or "stop"}
        sent = [_message(message.role, message.content) for message in call.messages]
        about["gen_ai.input.messages"] = json.dumps(sent, ensure_ascii=False)
        about["gen_ai.output.messages"] = json.dumps([reply], ensure_ascii=False)
    return about


def _message(role: str, text: str) -> Attributes:
    return {"role": role, "parts": [{"type": "text", "content": text}]}
