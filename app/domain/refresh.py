"""A refresh: what its caller asks, what one leaves to the next, and what it shows an analyst."""

from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Literal

from pydantic import BaseModel

from app.domain.judgements import Assignment, Excerpt
from app.domain.plan import SubQuestion
from app.domain.report import Change, Section

KIND = "refresh"
ASKING = "Check for changes."  # stands for the user's turn in the conversation
NOTHING_READ = "nothing_read"  # the warning of a refresh that reached none of its sources


class Watch(BaseModel):
    """What a thread looks for, and what it has weighed already. Sources are known by the ids of their addresses."""

    brief: str
    sub_questions: list[SubQuestion]  # with the queries that were tried
    day: date  # on which it last searched
    since: datetime  # a document that was stored after this is news
    seen: dict[str, str] = {}  # the last snapshot of each source, the one that was met longest ago first
    found_by: dict[str, str] = {}  # the query that leads to a source
    followed: dict[str, str] = {}  # the URL of one that has been read at first hand, or has moved
    passed_over: list[str] = []  # digests of what said nothing new
    noise: list[str] = []  # digests of sentences that had nothing to do with the question
    owed: list[Change] = []  # told, but not yet worked into the report
    translations: dict[str, str] = {}


@dataclass(frozen=True)
class Variance:
    """Words that a source no longer has, or has now, or both."""

    before: str
    after: str
    passage: Excerpt  # around `after` or, where nothing is left, around `before`
    is_evidence: bool  # `before` is part of the report's evidence
    claims: list[str] = field(default_factory=list)  # those of the report that rest on it, the closest first


@dataclass(frozen=True)
class Weighing:
    assignment: Assignment
    sub_questions: list[SubQuestion]
    report: str  # without its marks
    variances: list[Variance]


@dataclass(frozen=True)
class Weight:
    """`same` says nothing that the report's reader lacks. `noise` is not about the question at all."""

    kind: Literal["news", "same", "noise"]
    note: str = ""


@dataclass(frozen=True)
class Updating:
    assignment: Assignment
    title: str
    sections: list[Section]
    changes: list[Change]
    resting: list[list[str]]  # for each change, the ids of the sentences that cite what it touched
    evidence: list[Excerpt]  # as it is now, that of the changes first
