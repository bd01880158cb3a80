"""What the graph remembers between steps. It is checkpointed as plain JSON and holds no page text, only spans."""

from operator import or_
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BaseModel, model_validator

from app.domain.judgements import Assertion, Assignment, Evaluation, Moves, Remark, Ruling, Value
from app.domain.notice import Failure
from app.domain.plan import Plan, SubQuestion
from app.domain.refresh import ASKING
from app.domain.report import Fact, Section
from app.domain.request import Reply
from app.domain.sources import Holdings, Span
from app.domain.thread import Job, Outcome, StopReason, Turn
from app.research.upgrades import VERSION, upgraded
from app.text.language import detect_language

DRY_ROUNDS = 2


class Passage(NamedTuple):
    source_id: str
    start: int
    end: int

    @property
    def key(self) -> str:
        """Its id until the join makes it evidence."""
        return f"{self.source_id}:{self.start}:{self.end}"

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

    def overlaps(self, other: "Passage") -> bool:
        return self.source_id == other.source_id and self.start < other.end and other.start < self.end

    @classmethod
    def of(cls, key: str) -> Self:
        source_id, start, end = key.split(":")
        return cls(source_id, int(start), int(end))


class Share(BaseModel):
    """One researcher's share of the run's limits, fixed when it sets out, so that it never races the others."""

    sources: int = 0
    chars: int = 0  # to read, less what each step has cost
    tokens: int | None = None
    searches: int | None = None


class Unfinished(BaseModel):
    """Where a halted researcher goes on after a retry."""

    rounds: int  # that were whole
    moves: Moves = Moves()
    results: dict[str, dict[str, float]] = {}  # found, but not read by the model
    unread: list[Passage] = []


class Inquiry(BaseModel):
    """One sub-question's research: the state of a researcher."""

    index: int
    sub_question: SubQuestion
    assignment: Assignment
    # What it set out with.
    wave: int = 0
    share: Share = Share()
    holdings: Holdings = Holdings()
    given: list[str] = []  # the sources of the request's `urls`
    at_hand: list[str] = []  # other sources that need no search: an earlier run's
    others: list[str] = []  # what the other researchers have found
    gaps: list[str] = []  # what it was last sent back for
    # The step under way.
    moves: Moves = Moves()
    results: dict[str, dict[str, float]] = {}  # how well each source fits the query that found it
    unread: list[Passage] = []
    broken_off: list[Passage] = []  # the first passages that were opened and found no room
    remarks: list[Remark] = []
    # All steps so far.
    steps: int = 0
    rounds: int = 0  # the steps that searched
    dry_rounds: int = 0
    chars_read: int = 0  # with what each step costs besides its passages
    tried: list[str] = []
    searches_answered: int = 0
    empty: list[str] = []  # the warnings that a collection or the folder holds nothing
    met: list[str] = []  # sources
    outlined: list[str] = []
    seen: list[Passage] = []
    opened: list[Passage] = []  # what it was given in order, rather than by a search
    refused: list[str] = []  # sources that a content filter will not let the model read
    facts: list[Fact] = []  # their evidence is passage keys
    reflection: str = ""
    halt: Failure | None = None  # what cut it short
    unfinished: Unfinished | None = None

    @classmethod
    def starting(cls, index: int, sub_question: SubQuestion, assignment: Assignment) -> Self:
        moves = Moves(queries=sub_question.queries or [sub_question.question])
        return cls(index=index, sub_question=sub_question, assignment=assignment, moves=moves)

    @property
    def has_leads(self) -> bool:
        return bool(self.moves or self.results)

    @property
    def dry(self) -> bool:
        return self.dry_rounds >= DRY_ROUNDS

    @property
    def kept(self) -> list[Passage]:
        return list(dict.fromkeys(Passage.of(key) for fact in self.facts for key in fact.evidence))

    @property
    def sources(self) -> set[str]:
        return {passage.source_id for passage in self.kept}

    def key(self, step: str) -> str:
        """An event key for this step."""
        return f"{step}:{self.wave}:{self.index}:{self.steps}"

    def lose_step(self) -> Unfinished:
        """The step under way will not be whole. Gives the place to note what it leaves undone."""
        self.unfinished = self.unfinished or Unfinished(rounds=self.rounds - bool(self.moves.queries))
        return self.unfinished


class Draft(BaseModel):
    """The report on its way through writing, checking and revision."""

    title: str = ""
    sections: list[Section] = []
    is_digest: bool = False  # quoted by the extractive analyst, not written by a model
    # Writing.
    shortened: Failure | None = None  # the ceiling that it was made to fit
    parts: int = 0
    words: int = 0  # still to be written
    unwritten: list[str] = []  # the evidence for further parts
    streamed: int = 0  # characters, as `draft` events
    halt: Failure | None = None
    # Checking.
    rounds: int = 0
    faults: dict[str, str] = {}  # for the author to mend, by the id of the sentence
    is_final: bool = False  # the author has nothing more to change
    check_halt: Failure | None = None


class Check(BaseModel):
    """One call's worth of the draft's sentences, by their ids: the state of a checker."""

    key: str
    assertions: dict[str, Assertion]
    evidence: dict[str, Passage]
    context: str
    is_digest: bool


class Checked(BaseModel):
    rulings: dict[str, Ruling]
    halt: Failure | None = None


class Extraction(BaseModel):
    """The caller's `output_schema` on its way to being filled."""

    assignment: Assignment
    evidence: dict[str, Passage]
    chars: int  # how much of the evidence to show
    values: list[Value] = []
    data: Any = None
    basis: dict[str, list[str]] = {}
    held: list[Value] = []  # those in `data`, under the pointers that they have there
    refusals: dict[str, str] = {}  # why the others were left out, by their pointers
    missing: list[str] = []  # JSON Pointers at which `data` breaks the schema
    halt: Failure | None = None


class RunState(BaseModel):
    """What every kind of run remembers."""

    version: int
    run_id: str
    retries: int = 0  # those that it has acted on
    outcome: Outcome | None = None

    @model_validator(mode="before")
    @classmethod
    def _of_any_version(cls, values: dict[str, Any]) -> dict[str, Any]:
        return upgraded(values)


class State(RunState):
    """What the steps of research and reporting work on."""

    conversation: list[Turn]
    assignment: Assignment
    words: int | None = None  # as asked, in the request or in the conversation
    changing: list[int] = []  # the earlier report's sections that a follow-up edits; with none, it is written anew
    questions: list[str] = []  # clarifying questions asked so far
    waiting_for: Literal["clarification", "plan"] | None = None
    answer: Reply | None = None  # to the question that the run was waiting at when it was upgraded
    holdings: Holdings = Holdings()
    superseded: dict[str, str | None] = {}  # the earlier report's sources that have a newer snapshot, or are gone
    withdrawn: list[str] = []  # the earlier report's evidence that they no longer hold
    plan: Plan = Plan(sub_questions=[])
    plans: int = 0  # versions of the plan so far
    feedback: str | None = None  # the user's words on the plan or the findings, not yet acted on
    approved: list[str] = []
    sent_back: int = 0
    restarted_at: int = 0  # the wave after which a retry began the search afresh
    reported_on: list[str] | None = None  # the evidence that there was when a retry reopened the run
    wave: int = 0
    given: list[str] = []  # the sources of the request's `urls`
    unreadable: list[str] = []  # why the others could not be read
    inquiries: Annotated[dict[int, Inquiry], or_] = {}
    evidence: dict[str, Passage] = {}
    known: list[Fact] = []  # facts that no sub-question owns: an earlier run's, and calculations
    findings: list[list[Fact]] = []  # for each sub-question, with evidence ids
    evaluation: Evaluation = Evaluation(coverage=[], next_queries=[])
    stop_reason: StopReason | None = None
    halt: Failure | None = None  # what cut planning or evaluation short
    calculations: list[str] = []  # the evidence that each became
    translations: dict[str, str] = {}
    draft: Draft = Draft()
    checks: Annotated[dict[str, Checked], or_] = {}
    extraction: Extraction | None = None

    @classmethod
    def starting(cls, job: Job) -> Self:
        """With what the thread's earlier report found."""
        request, earlier = job.request, job.earlier
        language = earlier.language if earlier else request.language or detect_language(request.query)
        assignment = Assignment(request.query, request.query, language, job.today, request.instructions)
        conversation = _without_refreshes(job.conversation)
        state = cls(version=VERSION, run_id=job.run_id, conversation=conversation, assignment=assignment)
        if earlier:
            state.evidence = {each.id: Passage(each.source_id, each.start, each.end) for each in earlier.evidence}
            state.known = earlier.facts
        return state

    @property
    def in_plan_order(self) -> list[Inquiry]:
        return [self.inquiries[index] for index in sorted(self.inquiries)]

    @property
    def facts(self) -> list[Fact]:
        return [*self.known, *(fact for facts in self.findings for fact in facts)]

    @property
    def found_nothing(self) -> bool:
        """An earlier run's evidence does not count for a follow-up that needed more."""
        return bool(self.inquiries) and not any(self.findings)

    def translated(self, phrase: str) -> str:
        return self.translations.get(phrase) or phrase

    def add_evidence(self, passage: Passage) -> str:
        """Ids are given once and never move, so that events, approvals and the report agree on them."""
        evidence_id = f"e{max((int(key[1:]) for key in (*self.evidence, *self.withdrawn)), default=0) + 1}"
        self.evidence[evidence_id] = passage
        return evidence_id

    def withdraw(self, evidence: list[str]) -> None:
        """With the facts that rest on it. The earlier report can then no longer be edited, only written anew."""
        if evidence:
            self.withdrawn += evidence
            self.evidence = {key: passage for key, passage in self.evidence.items() if key not in evidence}
            self.known = [fact for fact in self.known if set(fact.evidence).isdisjoint(evidence)]
            self.changing = []


def _without_refreshes(turns: list[Turn]) -> list[Turn]:
    """A schedule leaves hundreds, which ask nothing new. What the last one told stays: a follow-up may be about it."""
    asking = {at for at, turn in enumerate(turns[:-1]) if at and (turn.role, turn.content) == ("user", ASKING)}
    told = sorted(at + 1 for at in asking if turns[at + 1].role == "assistant")
    dropped = asking.union(told[:-1])
    return [turn for at, turn in enumerate(turns) if at not in dropped]
