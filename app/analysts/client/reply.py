"""Finds the reply in what a model wrote."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import json_repair
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from app.analysts.client.call import T
from app.domain.strings import storable_json
from app.text.sentences import split_sentences

MAX_WRAPPINGS = 4

_TAG = "(?:think|thinking|thought|reasoning)"
_THOUGHT = re.compile(rf"<{_TAG}>.*?(?:</{_TAG}>|\Z)|\[THINK\].*?(?:\[/THINK\]|\Z)", re.DOTALL)
_THOUGHT_END = re.compile(rf"</{_TAG}>")
_LEADING_THOUGHT = re.compile(
    rf"(?:\s*(?:{_THOUGHT.pattern}))+|(?!\{{)(?:[^<]++|<(?!/?{_TAG}>))*+</{_TAG}>(?=\n|\{{|\Z)", re.DOTALL
)
_HALF_A_TAG = re.compile(r"<[a-z]{0,9}|\[[A-Z]{0,5}")
_JSON_START = re.compile(r"""(?:\[\s*)?\{\s*(?:["'}]|//|\w{1,60}\s*:)""")
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.?)*+"?|[{}\[\]]', re.DOTALL)
_FENCE = re.compile(r"\A```\w*|```\Z")


class WrongReply(Exception):
    """Its text tells the model what was wrong."""

    @property
    def reason(self) -> str:
        return str(self).rstrip(".")


class Misshapen(WrongReply):
    """The model wrote something, but as if it had never seen the schema."""


class UnclosedJson(WrongReply):
    """The JSON never closes. Closing it by repair could publish half a sentence."""

    def __init__(self) -> None:
        super().__init__("it was cut off")


def reasoning_in(text: str) -> str:
    thought = _LEADING_THOUGHT.match(text)
    return thought[0] if thought else ""


def read_prose(text: str) -> str:
    """The text after any reasoning. Tags further on stay, since a report may well speak of them."""
    prose = text.removeprefix(reasoning_in(text)).lstrip()
    return "" if _HALF_A_TAG.fullmatch(prose) else prose


def read_reply(text: str, reply: type[T], string_bound: int | None = None) -> T:
    """The longest JSON value in the text that has the reply's shape, or WrongReply."""
    problems = []
    for value in _values(text):
        for candidate in _unwrapped(storable_json(value), reply, MAX_WRAPPINGS):
            try:
                return _validated(_whole_sentences(candidate, string_bound), reply)
            except ValidationError as error:
                problems.append("; ".join(map(_describe, error.errors()[:5])))
    if problems:
        raise Misshapen(f"it had the wrong shape ({problems[0]})")
    if _without_reasoning(text).strip() in ("", "{}", "[]", "null"):
        raise WrongReply("it was empty")
    raise Misshapen(f"it held no JSON object with the fields {', '.join(reply.model_fields)}")


def _without_reasoning(text: str) -> str:
    # Some chat templates open the tag themselves, so that only its end arrives.
    return _THOUGHT_END.split(_THOUGHT.sub("", text))[-1]


def _values(text: str) -> Iterator[Any]:
    # Plain JSON comes first, since its strings may well speak of think tags.
    whole = _decoded(text)
    if whole is None:
        text = _without_reasoning(text).strip()
        whole = _decoded(_FENCE.sub("", text))
    if whole is not None:
        yield whole
        return
    for piece in sorted(_bracketed(text), key=len, reverse=True):
        with suppress(ValueError, RecursionError):
            yield json_repair.loads(piece)


def _decoded(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None


def _bracketed(text: str) -> Iterator[str]:
    end = 0
    while start := _JSON_START.search(text, end):
        end = _closing(text, start.start())
        yield text[start.start() : end]


def _closing(text: str, start: int) -> int:
    depth = 0
    for token in _STRING_OR_BRACKET.finditer(text, start):
        depth += (token[0] in ("{", "[")) - (token[0] in ("}", "]"))
        if depth == 0:
            return token.end()
    raise UnclosedJson


def _unwrapped(value: Any, reply: type[T], depth: int) -> Iterator[dict[str, Any]]:
    """Objects with any of the reply's fields, looking through quotes, lists and envelopes."""
    fields = reply.model_fields
    inner: list[Any] = []
    if isinstance(value, dict):
        if any(value.get(name) is not None for name in fields):
            yield value
        inner = [item for name, item in value.items() if name not in fields or len(value) == 1]
    elif isinstance(value, list):
        if value and len(fields) == 1:
            yield dict.fromkeys(fields, value)
        inner = value if len(value) == 1 else []
    elif isinstance(value, str):
        inner = [storable_json(item) for item in _values(value)]
    for item in inner if depth else []:
        yield from _unwrapped(item, reply, depth - 1)


def _whole_sentences(value: Any, bound: int | None) -> Any:
    """A grammar closes a string at its bound, wherever the sentence stands. That sentence goes."""
    if isinstance(value, str) and len(value) == bound:
        return value[: max((span.start for span in split_sentences(value)), default=0)].rstrip()
    if isinstance(value, list):
        return [_whole_sentences(item, bound) for item in value]
    if isinstance(value, dict):
        return {key: _whole_sentences(item, bound) for key, item in value.items()}
    return value


def _validated(value: dict[str, Any], reply: type[T]) -> T:
    try:
        return reply.model_validate(value)
    except ValidationError as error:
        for problem in error.errors():
            with suppress(LookupError, TypeError):  # a union's location names a type, which leads nowhere
                _mend(value, problem)
    return reply.model_validate(value)


def _mend(value: Any, problem: ErrorDetails) -> None:
    """Undo a slip whose meaning is plain: null for a default, JSON in quotes, a list past its bound."""
    for key in problem["loc"][:-1]:
        value = value[key]
    key, given = problem["loc"][-1], problem["input"]
    if given is None and isinstance(value, dict):
        del value[key]
    elif problem["type"] in ("list_type", "model_type") and isinstance(given, str):
        value[key] = storable_json(_decoded(given))
    elif problem["type"] == "too_long":
        value[key] = given[: problem["ctx"]["max_length"]]


def _describe(problem: ErrorDetails) -> str:
    return f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}"
