"""What one call says to a model, what it makes of the reply, and how it puts things when it has to ask again.

A reply's JSON Schema is given as OpenAI's strict mode wants it, and in few tokens.
"""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from app.analysts.client.call import Answer, BaseCall, Call, OnText, T, TextCall, Written
from app.analysts.client.dialect import Delivery, Dialect, Form
from app.analysts.client.prompt import Prompt, PromptParts
from app.analysts.client.reply import Misshapen, UnclosedJson, WrongReply, read_prose, read_reply
from app.analysts.client.wire import Completion, Request

R = TypeVar("R")

HEADROOM_TOKENS = 100
SMALLEST_WINDOW = 1024
TOKENS_FOR_AN_ENTRY = 200  # of a list, with the lists inside it
LAST_RESORT_CHARS = 120

_ANNOTATIONS = frozenset({"title", "description", "default", "examples", "discriminator", "$defs"})


@dataclass(frozen=True)
class Bounds:
    """On every list and string, for a model that rambles whatever it is told. Only a grammar stops it."""

    entries: int | None = None
    characters: int | None = None


@dataclass(frozen=True)
class ReplySchema:
    name: str
    value: dict[str, Any]
    text: str


class Exchange(ABC, Generic[R]):
    """What is only suspected stays here, so that one odd reply or error does not change every later call."""

    def __init__(self, call: BaseCall, dialect: Dialect) -> None:
        self.call = call
        self._dialect = dialect
        self._note = ""
        self._cut_at = 0  # the highest output limit that proved too low
        self._most_items: int | None = None
        self._most_tokens: int | None = None

    @property
    def window(self) -> int:
        return min(self._dialect.window, self._most_tokens or self._dialect.window)

    @abstractmethod
    def parts(self) -> PromptParts: ...

    @abstractmethod
    def step_down(self) -> bool:
        """Move to a plainer way of asking than `parts` last gave, if there is one."""

    @abstractmethod
    async def read(self, completion: Completion, prompt: Prompt) -> R:
        """Raises WrongReply."""

    @abstractmethod
    def ask_again(self, error: WrongReply, request: Request, prompt: Prompt, number: int) -> None:
        """Set up the attempt after reply `number`."""

    async def follow(self, text: str) -> None:
        """Is given a streamed reply as it grows."""

    def shrink(self, refused: Prompt, stated_window: int | None) -> bool:
        """Send less than the prompt that was too large, if there is less to send."""
        size = refused.input_tokens + refused.output_tokens
        if stated_window and SMALLEST_WINDOW <= stated_window < min(size, refused.window):
            self._dialect.window = min(self._dialect.window, stated_window)
            return True
        self._most_items = max(1, refused.shown * 2 // 3)
        self._most_tokens = min(size, refused.window) * 2 // 3
        return self._most_tokens >= SMALLEST_WINDOW // 2

    def _parts(self, system: str, parameters: dict[str, Any], schema: str = "") -> PromptParts:
        call, dialect = self.call, self._dialect
        needed = max(call.output_tokens + dialect.usual_thinking, self._cut_at) * 5 // 4
        # Providers count the limit against their quota, whatever is written.
        usual = call.output_tokens * 5 // 4 + HEADROOM_TOKENS + dialect.spare_tokens(call.step)
        wanted = max(usual, 3 * self._cut_at, needed)
        return PromptParts(
            system=system,
            head=call.head,
            items=call.items[: self._most_items],
            tail="\n\n".join(filter(None, (call.tail, self._note))),
            parameters=parameters,
            schema=schema,
            needed=min(needed, dialect.max_output_tokens),
            wanted=min(wanted, dialect.max_output_tokens),
        )


class JsonExchange(Exchange[Answer[T]]):
    call: Call[T]

    def __init__(self, call: Call[T], dialect: Dialect) -> None:
        super().__init__(call, dialect)
        self._form = Form.JSON_SCHEMA
        self._spell_out_schema = False
        self._bounds = Bounds()
        if dialect.max_output_tokens < call.output_tokens:
            self._tighten_bounds(dialect.max_output_tokens)

    def parts(self) -> PromptParts:
        self._form = max(self._form, self._dialect.form.best)
        schema, system = schema_of(self.call.reply, self._bounds), self.call.system
        beside = self._form in (Form.JSON_SCHEMA, Form.TOOL)
        if self._spell_out_schema or self._dialect.ignores_schema or not beside:
            system += f"\n\nReply with one JSON object and nothing else, in the schema {schema.name}:\n{schema.text}"
        return self._parts(system, self._format(schema), schema.text if beside else "")

    def step_down(self) -> bool:
        if self._form is Form.PROMPT:
            return False
        self._form = Form(self._form + 1)
        return True

    async def read(self, completion: Completion, prompt: Prompt) -> Answer[T]:
        self._dialect.form.worked(self._form)
        if completion.is_cut_off:  # even whole JSON in it may be a draft, from reasoning that never ended
            raise UnclosedJson
        value = read_reply(completion.text, self.call.reply, self._bounds.characters)
        if self.call.accept and (complaint := self.call.accept(value)):
            raise WrongReply(complaint)
        self._dialect.ignores_schema |= self._spell_out_schema
        return Answer(value, prompt.shown)

    def ask_again(self, error: WrongReply, request: Request, prompt: Prompt, number: int) -> None:
        if isinstance(error, UnclosedJson):
            self._make_room(request.output_limit, prompt.shown)
            return
        # Some endpoints take `response_format` without a word, and never show the schema to the model.
        self._spell_out_schema |= isinstance(error, Misshapen)
        self._note = f"Reply {number} could not be used: {error.reason}. Answer again, as one JSON object."

    def _format(self, schema: ReplySchema) -> dict[str, Any]:
        match self._form:
            case Form.JSON_SCHEMA:
                strict = {"name": schema.name, "strict": True, "schema": schema.value}
                return {"response_format": {"type": "json_schema", "json_schema": strict}}
            case Form.TOOL:
                tool = {"type": "function", "function": {"name": schema.name, "parameters": schema.value}}
                return {"tools": [tool], "tool_choice": {"type": "function", "function": {"name": schema.name}}}
            case Form.JSON_OBJECT:
                return {"response_format": {"type": "json_object"}}
            case Form.PROMPT:
                return {}

    def _make_room(self, cut_at: int, shown: int) -> None:
        """Allow more after a cut-off reply. Where that has failed or cannot be done, also ask for less."""
        if self._cut_at or cut_at >= min(self._dialect.max_output_tokens, self.window // 2):
            words = min(cut_at, self.call.output_tokens) // 3
            self._note = f"Your last reply was cut off for its length. Say less: about {words} words in all."
            self._most_items = max(1, shown * 2 // 3)
            self._tighten_bounds(cut_at)
        else:
            self._note = "Your last reply was cut off. Keep to the point, and finish the JSON."
        self._cut_at = max(self._cut_at, cut_at)

    def _tighten_bounds(self, output_limit: int) -> None:
        """Lists first. Strings come last, since one that meets its bound loses its last sentence."""
        entries = self._bounds.entries
        if entries == 1:
            self._bounds = Bounds(entries, LAST_RESORT_CHARS)
        else:
            self._bounds = Bounds(max(1, entries // 2 if entries else output_limit // TOKENS_FOR_AN_ENTRY))


class TextExchange(Exchange[Written]):
    call: TextCall

    def __init__(self, call: TextCall, dialect: Dialect, on_text: OnText | None) -> None:
        super().__init__(call, dialect)
        self._on_text = on_text
        self._passed_on = ""
        self._delivery = Delivery.STREAM_WITH_USAGE

    def parts(self) -> PromptParts:
        self._delivery = max(self._delivery, self._dialect.delivery.best)
        parameters: dict[str, Any] = {"stream": self._delivery is not Delivery.WHOLE}
        if self._delivery is Delivery.STREAM_WITH_USAGE:
            parameters["stream_options"] = {"include_usage": True}
        return self._parts(self.call.system, parameters)

    def step_down(self) -> bool:
        if self._delivery is Delivery.WHOLE:
            return False
        self._delivery = Delivery(self._delivery + 1)
        return True

    async def follow(self, text: str) -> None:
        prose = read_prose(text)
        if self._on_text is not None and prose and prose != self._passed_on:
            self._passed_on = prose
            await self._on_text(prose)

    async def read(self, completion: Completion, prompt: Prompt) -> Written:
        self._dialect.delivery.worked(Delivery.WHOLE if completion.came_whole else self._delivery)
        text = read_prose(completion.text)
        if not text:
            raise UnclosedJson if completion.is_cut_off else WrongReply("it was empty")
        if self.call.accept and not completion.is_cut_off and (complaint := self.call.accept(text)):
            raise WrongReply(complaint)
        await self.follow(completion.text)
        return Written(text, prompt.shown, completion.is_cut_off)

    def ask_again(self, error: WrongReply, request: Request, prompt: Prompt, number: int) -> None:
        if isinstance(error, UnclosedJson):
            self._note = "Your last reply was cut off before it began. Think less, and start writing sooner."
            self._cut_at = max(self._cut_at, request.output_limit)
        else:
            self._note = f"Reply {number} could not be used: {error.reason}. Write it again."


@lru_cache(maxsize=256)
def schema_of(reply: type[BaseModel], bounds: Bounds) -> ReplySchema:
    """Definitions are written in place, which every server's grammar takes; so a reply type cannot hold itself."""
    source = reply.model_json_schema()
    value = _strict(source, source.get("$defs", {}), bounds)
    return ReplySchema(reply.__name__, value, json.dumps(value, separators=(",", ":"), ensure_ascii=False))


def _strict(source: dict[str, Any], definitions: dict[str, Any], bounds: Bounds) -> dict[str, Any]:
    node = {key: value for key, value in source.items() if key not in _ANNOTATIONS}
    if reference := node.pop("$ref", None):
        return _strict(definitions[reference.rpartition("/")[2]] | node, definitions, bounds)
    if options := node.pop("anyOf", None) or node.pop("oneOf", None):
        node["anyOf"] = [_strict(option, definitions, bounds) for option in options]
    if "items" in node:
        node["items"] = _strict(node["items"], definitions, bounds)
        if bounds.entries:
            node["maxItems"] = max(node.get("minItems", 0), min(bounds.entries, node.get("maxItems", bounds.entries)))
    if bounds.characters and node == {"type": "string"}:
        node["maxLength"] = bounds.characters
    if "properties" in node:
        fields = {name: _strict(field, definitions, bounds) for name, field in node["properties"].items()}
        node |= {"properties": fields, "required": list(fields), "additionalProperties": False}
    return node
