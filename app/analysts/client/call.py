"""What a model can be asked for, and what comes back."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Generic, TypeVar

from pydantic import BaseModel
from pydantic.alias_generators import to_snake

from app.domain.usage import Role, Stage

T = TypeVar("T", bound=BaseModel)

# Is given all of an attempt's text so far. A text that does not extend the last one is a new attempt's.
OnText = Callable[[str], Awaitable[None]]


@dataclass(frozen=True)
class BaseCall:
    """The user message is `head`, `items` and `tail`. To make it fit, items go from the end; then `head` is cut."""

    role: Role
    stage: Stage
    system: str
    head: str
    items: Sequence[str]
    tail: str
    output_tokens: int  # what the reply should need, without headroom or reasoning
    step: str  # names the call in traces and in the thread's list of calls

    def digest(self) -> str:
        said = "\0".join((self.role, self.step, self.system, self.head, *self.items, self.tail))
        return sha256(said.encode(errors="replace")).hexdigest()


@dataclass(frozen=True, kw_only=True)
class Call(BaseCall, Generic[T]):
    reply: type[T]  # its name is the schema's; `system` explains its fields
    accept: Callable[[T], str | None] | None = None  # a complaint about a well-shaped reply, which is then asked again
    step: str = ""  # "read" for a `ReadReply`

    def __post_init__(self) -> None:
        object.__setattr__(self, "step", self.step or to_snake(self.reply.__name__.removesuffix("Reply")))


@dataclass(frozen=True)
class TextCall(BaseCall):
    accept: Callable[[str], str | None] | None = None  # as for `Call`; not asked about a text that was cut off


@dataclass(frozen=True)
class Answer(Generic[T]):
    value: T
    shown: int  # how many of the items the model saw


@dataclass(frozen=True)
class Written:
    text: str
    shown: int
    cut_off: bool  # at the output limit, wherever the sentence stood


@dataclass(frozen=True)
class Room:
    """In tokens, as far as the settings and the endpoint's refusals have told."""

    window: int
    output: int  # for one reply's own words, beside a prompt that takes the rest of the window
