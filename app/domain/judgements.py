"""What the graph shows an analyst, and what it gets back. Both sides speak of passages and evidence by id."""

from dataclasses import dataclass, field
from datetime import date
from typing import Any

from pydantic import BaseModel

from app.domain.output_schema import Schema
from app.domain.plan import Plan, SubQuestion
from app.domain.report import Conflict, Coverage, Fact, Section, Support
from app.domain.sources import Holdings, Link, SourceType
from app.domain.thread import Turn


@dataclass(frozen=True)
class Excerpt:
    """A passage or a piece of evidence, with what a reader needs to know of its source."""

    id: str
    text: str
    source_id: str
    title: str
    card: str  # the source on one line: its title, name or address, date, and declared status or version
    type: SourceType
    heading: str = ""  # the headings above it on one line, and then what a cut table, list or block of code lacks
    start: int = 0  # where it is in its source
    page: int | None = None
    section: str = ""  # as a citation names it
    goes_on: bool = False  # it is cut off before its natural end
    file: str | None = None
    ocr: bool = False

    @property
    def in_context(self) -> str:
        """A passage often leaves its year or its version to the card or the heading."""
        return "\n".join(filter(None, (self.card, self.heading, self.text)))


@dataclass(frozen=True)
class Scoping:
    conversation: list[Turn]
    may_ask: bool
    language: str  # the request's, or else a guess from the user's words
    today: date
    earlier_words: int | None = None  # the length of the thread's latest report
    earlier_headings: list[str] = field(default_factory=list)


class Scope(BaseModel):
    """A question for the user, or else the brief. `language` and `words` are for the report."""

    question: str | None = None
    brief: str = ""
    language: str
    words: int | None = None
    sections: list[int] = []  # those of the earlier report that are to change, from 0, while the rest stays


@dataclass(frozen=True)
class Assignment:
    """What every judgement after scoping knows."""

    query: str
    brief: str
    language: str
    today: date
    instructions: str | None = None
    changes: list[str] = field(default_factory=list)  # to the sources, since the earlier report


@dataclass(frozen=True)
class Planning:
    assignment: Assignment
    max_sub_questions: int
    source_types: list[SourceType] = field(default_factory=list)
    output_schema: Schema | None = None
    known: list[Fact] = field(default_factory=list)  # from the earlier report; with these a plan may be empty
    researched: list[str] = field(default_factory=list)  # sub-questions that `feedback` is to add to
    current: Plan | None = None  # the plan that `feedback` revises
    feedback: str | None = None
    holdings: Holdings = field(default_factory=Holdings)


class Opening(BaseModel):
    """A place in a source: a section, a first and a last page, or an offset to read on from. With none, its outline."""

    source_id: str
    section: str = ""
    pages: tuple[int, int] | None = None
    after: int | None = None


class Lookup(BaseModel):
    words: str
    source_id: str | None = None  # None: in the researcher's best sources


class Moves(BaseModel):
    """What a researcher does next, all at once. Only queries use up a round."""

    queries: list[str] = []
    openings: list[Opening] = []
    lookups: list[Lookup] = []
    follow: list[str] = []  # URLs, from the links shown

    def __bool__(self) -> bool:
        return bool(self.queries or self.openings or self.lookups or self.follow)


class Remark(BaseModel):
    """What a move gave other than passages: a source's sections, or word that there was nothing."""

    source_id: str | None
    text: str


@dataclass(frozen=True)
class Reading:
    assignment: Assignment
    sub_question: SubQuestion
    holdings: Holdings
    passages: list[Excerpt]  # best first; empty when the step found nothing new
    results: dict[str, list[str]]  # the sources that each of this step's queries found, best first
    cards: dict[str, str]  # of every source that it has met, by id, in the order in which it met them
    remarks: list[Remark]
    links: list[Link]
    known: list[Fact]  # this researcher's facts so far
    kept: list[Excerpt]  # their evidence
    reflection: str  # its last
    others: list[str]  # what the other researchers found in earlier waves
    gaps: list[str]  # what it was sent back for
    tried: list[str]  # its queries so far
    rounds_left: int  # of searches, after this step
    chars_left: int  # that it may read after this step; 0 when this is its last
    steps_left: int  # in which it may read them, if each step is a full one
    sources_left: int  # further sources that it may keep as evidence


class Notes(BaseModel):
    """A fact's evidence is passage ids. Passages that facts cite are kept, and so are those in `keep`. Best first."""

    facts: list[Fact] = []
    keep: list[str] = []
    unread: list[str] = []  # passages that were not weighed, and may be shown again
    reflection: str = ""
    enough: bool = False
    moves: Moves = Moves()


@dataclass(frozen=True)
class InquiryStanding:
    """Where one sub-question stands."""

    sub_question: SubQuestion
    facts: list[Fact]
    tried: list[str]
    reflection: str
    sources: int
    rounds_left: int
    dry: bool  # its last rounds brought no new fact


@dataclass(frozen=True)
class Evaluating:
    assignment: Assignment
    progress: list[InquiryStanding]
    known: list[Fact]  # from the earlier report
    origins: dict[str, str]  # the site or the file that each piece of evidence is from
    holdings: Holdings
    room: int  # sub-questions that may still be added
    wants_outline: bool = False  # for the user to approve
    missing_types: list[SourceType] = field(default_factory=list)


class Evaluation(BaseModel):
    coverage: list[Coverage]  # one for each sub-question, in order
    next_queries: list[list[str]]  # likewise; empty where no more is needed
    new_sub_questions: list[SubQuestion] = []
    conflicts: list[Conflict] = []
    outline: list[str] = []
    calculation: str | None = None  # a program that the answer needs


@dataclass(frozen=True)
class Researched:
    """What came of one sub-question."""

    question: str
    facts: list[Fact]
    reflection: str = ""
    gaps: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Writing:
    assignment: Assignment
    researched: list[Researched]
    evidence: list[Excerpt]  # what is still to be written up, most important first
    words: int  # still to be written
    is_length_asked: bool  # otherwise `words` is only a limit
    conflicts: list[Conflict] = field(default_factory=list)
    holdings: Holdings = field(default_factory=Holdings)
    outline: list[str] = field(default_factory=list)  # as the user approved it
    earlier: list[Section] = field(default_factory=list)  # the report that this one follows up
    so_far: list[Section] = field(default_factory=list)  # the parts before this one
    seconds: float | None = None  # after which the author gives what it has


@dataclass(frozen=True)
class Part:
    """The report, or as much of it as one call can write."""

    title: str
    sections: list[Section]
    left_over: list[str] = field(default_factory=list)  # the evidence for further parts; none after the last
    is_out_of_time: bool = False
    is_digest: bool = False


@dataclass(frozen=True)
class Revising:
    assignment: Assignment
    sections: list[Section]
    evidence: list[Excerpt]  # the most needed first
    faults: dict[str, str]  # by the id of the sentence
    changing: list[str] = field(default_factory=list)  # the ids of the sections that the user wants changed


@dataclass(frozen=True)
class Assertion:
    """Something to be checked."""

    text: str
    evidence: list[str]
    setting: str = ""  # where it stands, as far as that is needed to understand it
    code: str = ""  # the code that it leads into


class Ruling(BaseModel):
    """The check's result for one sentence, and what is wrong if it failed."""

    support: Support
    reason: str = ""


class Figure(BaseModel):
    name: str
    value: float
    evidence: str


class Calculation(BaseModel):
    """Code that ran in the sandbox on cited figures."""

    label: str
    inputs: list[Figure]
    code: str
    result: str


class Value(BaseModel):
    """One leaf of `report.data`."""

    pointer: str
    value: Any
    evidence: list[str]
    formula: str = ""  # if it was worked out
