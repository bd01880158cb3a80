"""What goes to an endpoint and what comes back. Compatible servers leave out any field, so all are optional."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel

from app.domain.strings import storable

CHARS_PER_TOKEN = 4

_CUT_OFF = re.compile(r"model output limit was reached|max completion tokens reached|max_tokens_exceeded")


@dataclass(frozen=True)
class Request:
    step: str
    model: str
    messages: list[dict[str, str]]
    parameters: dict[str, Any]
    output_limit: int
    timeout: float  # for the reply, or for a stream's next words


@dataclass(frozen=True)
class Completion:
    text: str  # the tool call's arguments, or else the message
    finish_reason: str | None
    refusal: str | None
    input_tokens: int | None  # None where the endpoint does not say
    output_tokens: int | None  # reasoning included
    reasoning_tokens: int
    came_whole: bool = False  # as one JSON body
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0

    @property
    def is_cut_off(self) -> bool:
        return self.finish_reason == "length"

    @property
    def is_filtered(self) -> bool:
        return (self.finish_reason or "").startswith("content_filter")  # Gemini adds its reason


class ErrorInReply(Exception):
    """An error that came with HTTP 200. Its argument is the error object."""


class _InputDetails(BaseModel):
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None


class _OutputDetails(BaseModel):
    reasoning_tokens: int | None = None


class _Counts(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    prompt_tokens_details: _InputDetails | None = None
    completion_tokens_details: _OutputDetails | None = None


@dataclass
class Arrival:
    """A reply as it comes in: in one body, or in thousands of chunks, which is why they stay plain JSON."""

    finish_reason: str | None = None
    _pieces: list[str] = field(default_factory=list)
    _refusal: str = ""
    _usage: Any = None
    _thought_chars: int = 0

    @property
    def text(self) -> str:
        return storable("".join(self._pieces))

    def add(self, body: Any) -> bool:
        """Whether the model wrote or thought anything. Raises ErrorInReply, or whatever a wrong shape leads to."""
        choice = (body.get("choices") or [{}])[0]
        if error := body.get("error") or choice.get("error"):
            raise ErrorInReply(error)
        if choice.get("finish_reason") == "error":
            raise ErrorInReply("the reply ended in an error")
        self.finish_reason = choice.get("finish_reason") or self.finish_reason
        self._usage = body.get("usage") or self._usage
        message = choice.get("delta") or choice.get("message") or {}
        self._pieces.append(_text_of(message))
        self._refusal += message.get("refusal") or ""
        self._thought_chars += len(message.get("reasoning") or message.get("reasoning_content") or "")
        return any(message.values())

    def completion(self, *, came_whole: bool) -> Completion:
        counts = _Counts.model_validate(self._usage or {})
        read, written, total = counts.prompt_tokens or 0, counts.completion_tokens or 0, counts.total_tokens or 0
        # Gemini leaves reasoning out of the completion's count, but not out of the total.
        uncounted = max(0, total - read - written) if read and written else 0
        reasoning = (counts.completion_tokens_details or _OutputDetails()).reasoning_tokens
        cache = counts.prompt_tokens_details or _InputDetails()
        cache_read = min(cache.cached_tokens or 0, read)
        return Completion(
            text=self.text,
            finish_reason=self.finish_reason and str(self.finish_reason),
            refusal=self._refusal or None,
            input_tokens=read or None,
            output_tokens=max(written, total - read if read else 0) or None,
            reasoning_tokens=reasoning or uncounted or self._thought_chars // CHARS_PER_TOKEN,
            came_whole=came_whole,
            cache_read_tokens=cache_read,
            cache_write_tokens=min(cache.cache_write_tokens or 0, read - cache_read),
        )


def reply_in_error(body: Any) -> Completion | None:
    """OpenAI can report a cut-off reply as a 400, and Groq does so for any reply that misses the schema."""
    written = body.get("failed_generation") if isinstance(body, dict) else None
    if _CUT_OFF.search(str(body)) or written == "":  # reasoning took all of the limit
        return Completion("", "length", None, None, None, 0)
    if isinstance(written, str):
        return Completion(storable(written), "stop", None, None, None, 0)
    return None


def _text_of(message: dict[str, Any]) -> str:
    if calls := message.get("tool_calls"):
        arguments = calls[0]["function"].get("arguments") or ""
        return arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return "".join(block["text"] for block in content if block.get("type") == "text")
