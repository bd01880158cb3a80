"""What a thread's stream and its webhook say. Each event's data also holds `run_id`."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar, Literal

from pydantic import BaseModel

from app.domain.notice import Failure, Notice
from app.domain.plan import Plan
from app.domain.report import Change, Conflict, Coverage, Section
from app.domain.sources import SourceType
from app.domain.thread import Pending, Phase, Status, StopReason, Turn
from app.domain.usage import Usage
from app.domain.waiting import Waiting


class Event(BaseModel):
    name: ClassVar[str]


class StatusEvent(Event):
    """The stream adds its time, as `created_at`, and the `kind` of its run."""

    name = "status"
    status: Status
    phase: Phase
    pending: Pending | None = None
    waiting: Waiting | None = None
    error: Failure | None = None


class MessageEvent(Event, Turn):
    name = "message"


class PlanEvent(Event, Plan):
    """The whole plan, again whenever it changes. Other events point into it with `sub_question`, from 0."""

    name = "plan"


class SearchEvent(Event):
    name = "search"
    sub_question: int
    round: int
    query: str
    results: int
    error: str | None = None


class SourceEvent(Event):
    name = "source"
    sub_question: int
    query: str | None  # null for a page that the request or a link named
    source_id: str
    url: str
    title: str
    type: SourceType


class ReflectionEvent(Event):
    name = "reflection"
    sub_question: int
    round: int
    text: str
    facts: int


class EvaluationEvent(Event):
    name = "evaluation"
    coverage: list[Coverage]  # in the plan's order
    conflicts: list[Conflict]
    stop_reason: StopReason | None  # null while research goes on


class DraftEvent(Event):
    """The report's next words, in Markdown without citations, before they are checked.

    `offset` is where they go in the draft, in code points. It steps back only when the writing had to start again.
    """

    name = "draft"
    text: str
    offset: int


class SectionEvent(Event, Section):
    """A section, written and checked. The summary's `index` is 0."""

    name = "section"
    index: int


class ChangesEvent(Event):
    """What a refresh found, if anything. It comes just before the final status."""

    name = "changes"
    changes: list[Change]


class WarningEvent(Event, Notice):
    name = "warning"


class UsageEvent(Event, Usage):
    """The run's totals so far."""

    name = "usage"


@dataclass(frozen=True)
class LoggedEvent:
    id: int
    name: str
    data: dict[str, Any]


class WebhookBody(BaseModel):
    """What happened to a thread. `timestamp` is when, and the same at every attempt."""

    type: Literal[
        "thread.needs_input",
        "thread.completed",
        "thread.incomplete",
        "thread.failed",
        "thread.cancelled",
        "thread.changed",
        "thread.schedule_stopped",
    ]
    timestamp: datetime
    thread_id: str
    run_id: str
    event_id: int
    status: Status
    metadata: dict[str, Any]
