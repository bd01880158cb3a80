"""OpenAI's request, as far as it means something here."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from app.domain.strings import Storable, Text

Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]

Json = Annotated[dict[str, Any], Storable]


class Lenient(BaseModel):
    """Sampling parameters and the like mean nothing here, and code that sends them should still work."""

    model_config = ConfigDict(extra="ignore", serialize_by_alias=True)


class TextPart(Lenient):
    type: Literal["input_text", "output_text", "text"]
    text: Text


def _as_parts(content: Any) -> Any:
    return [{"type": "input_text", "text": content}] if isinstance(content, str) else content


class InputMessage(Lenient):
    role: Literal["user", "assistant", "system", "developer"]
    content: Annotated[list[TextPart], BeforeValidator(_as_parts, json_schema_input_type=str | list[TextPart])]

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self.content)


def _as_messages(items: Any) -> Any:
    if not isinstance(items, list):
        return [{"role": "user", "content": items}] if isinstance(items, str) else items
    # A caller that keeps the history itself sends back all of a response's output.
    steps = ("web_search_call", "reasoning")
    return [item for item in items if not (isinstance(item, dict) and item.get("type") in steps)]


class Filters(Lenient):
    """Whatever else it holds is kept, to be honoured or refused."""

    model_config = ConfigDict(extra="allow")

    allowed_domains: list[Text] | None = None
    blocked_domains: list[Text] | None = None


class Tool(Lenient):
    type: Annotated[Text, Field(max_length=100)]
    filters: Annotated[Filters, Storable] | None = None
    external_web_access: bool | None = None
    vector_store_ids: list[Text] | None = None
    container: Text | Json | None = None


class Reasoning(Lenient):
    effort: Effort | None = None


class TextFormat(Lenient):
    type: Literal["text", "json_object", "json_schema"] = "text"
    name: Text | None = None
    json_schema: Json | None = Field(None, alias="schema")
    strict: bool | None = None


class TextOptions(Lenient):
    format: TextFormat = TextFormat()


class Parameters(Lenient):
    """The part of a request that its response repeats."""

    model: Annotated[Text, Field(max_length=200)] = "deepresearch"
    instructions: Text | None = None
    metadata: Json | None = None
    background: bool | None = None
    previous_response_id: Text | None = None
    max_tool_calls: int | None = None
    max_output_tokens: Annotated[int, Field(gt=0)] | None = None
    store: bool | None = None
    reasoning: Reasoning | None = None
    text: TextOptions | None = None
    tools: list[Tool] | None = None

    @property
    def format(self) -> TextFormat:
        return (self.text or TextOptions()).format


def _refuse(value: object) -> None:
    if value is not None:
        raise ValueError("is not supported; send the text as `input`, and continue with `previous_response_id`")


# Ignoring one of these would change the question.
Unsupported = Annotated[None, BeforeValidator(_refuse)]


class CreateResponse(Parameters):
    """Any `model` is accepted: the server's own models do the research."""

    input: Annotated[list[InputMessage], BeforeValidator(_as_messages, json_schema_input_type=str | list[InputMessage])]
    stream: bool | None = None
    tool_choice: Text | Json | None = None
    conversation: Unsupported = None
    prompt: Unsupported = None
