"""The two judgements behind a short answer: where to look, and what the passages say."""

from dataclasses import dataclass, field

from app.domain.judgements import Assignment, Notes, Reading, Value
from app.domain.output_schema import Schema
from app.domain.report import Block
from app.domain.sources import Holdings
from app.domain.thread import Turn


@dataclass(frozen=True)
class Aiming:
    assignment: Assignment
    conversation: list[Turn]  # before the question
    holdings: Holdings
    most_queries: int
    schema: Schema | None = None
    report: str = ""  # the thread's, as far as it bears on the question


@dataclass(frozen=True)
class Aim:
    question: str  # in words that stand without the conversation
    language: str
    queries: list[str]  # none where the report's own evidence should do


@dataclass(frozen=True)
class Answering:
    reading: Reading  # with no `chars_left`, there must be an answer now
    schema: Schema | None = None
    report: str = ""
    words: int | None = None  # as asked
    faults: dict[str, str] = field(default_factory=dict)  # why the check refused values, by their pointers


@dataclass(frozen=True)
class Answered:
    """The answer, or else the next moves, in `notes`."""

    notes: Notes
    cited_as: dict[str, str] = field(default_factory=dict)  # the passages shown, by the ids that the answer cites
    blocks: list[Block] = field(default_factory=list)
    values: list[Value] = field(default_factory=list)
    reasons: dict[str, str] = field(default_factory=dict)  # why a field has no value, by its pointer
    is_found: bool = False
    is_digest: bool = False

    @property
    def says_something(self) -> bool:
        return bool(self.blocks or self.values or self.reasons)
