"""The report, as data. Every export is drawn from this."""

from datetime import date, datetime
from typing import Any, Literal, Self

from pydantic import BaseModel

from app.domain.sources import SourceType

CELL_SEPARATOR = " | "
TITLE_CHARS = 160
STATES = "states"
SUFFICIENT_COVERAGE = 0.7

Support = Literal["supported", "partial", "unsupported", "unchecked"]
Verdict = Literal["supported", "partial", "contradicted", "not_found", "dead_link"]


class Working(BaseModel):
    """How a figure was derived. With no formula, it is the author's own proposal or assumption."""

    figure: str
    formula: str = ""


class Cited(BaseModel):
    """Words and their grounds. `text` is plain but for `code`, **bold** and \\(LaTeX\\), with no citation marks."""

    text: str
    evidence: list[str] = []
    working: list[Working] = []


class Sentence(Cited):
    """A sentence, a list item or a table row. A `remark` needs no evidence: it guides, advises or judges.

    `parts` are a row's cells or an item's sentences, where each cites for itself. The other fields then hold them all.
    """

    kind: Literal["fact", "inference", "remark"] = "fact"
    support: Support = "unchecked"
    reason: str = ""  # why it is not `supported`
    parts: list[Cited] = []
    mark: str = ""  # shown in place of the label of its `support`, and even if it is supported

    @property
    def failed(self) -> bool:
        return self.support in ("partial", "unsupported")


class Point(BaseModel):
    label: str
    value: float
    evidence: list[str]


class Chart(BaseModel):
    """The column of a table that the author asked to have drawn, as far as its rows are supported."""

    kind: Literal["bar", "line"]
    title: str
    unit: str = ""
    points: list[Point]


class Block(BaseModel):
    """A paragraph, a list or a table whose rows are its sentences, and then any `code`. `ranking` is a numbered list.

    A list that code or another list interrupts is several blocks: `depth` nests them, and `start` goes on counting.
    """

    type: Literal["paragraph", "bullets", "ranking", "table"] = "paragraph"
    sentences: list[Sentence]
    columns: list[str] = []
    chart: Chart | None = None
    code: str | None = None
    code_language: str = "python"
    depth: int = 0
    start: int = 1

    def cells(self, row: Sentence) -> list[str]:
        """A table row's text, as one cell for each column."""
        cells = row.text.split(CELL_SEPARATOR, len(self.columns) - 1)
        return [cell.strip() for cell in cells] + [""] * (len(self.columns) - len(cells))


class Section(BaseModel):
    heading: str
    role: Literal["summary", "body", "verdict", "conflicts", "gaps", "method", "changes"] = "body"
    level: int = 2  # 3 for a subsection of the last section of level 2
    blocks: list[Block]

    @property
    def sentences(self) -> list[Sentence]:
        return [sentence for block in self.blocks for sentence in block.sentences]


class Claim(BaseModel):
    """The fields from `verdict` on are a verification's, where `report.text[start:end] == text`, in code points."""

    text: str
    section: str
    evidence: list[str]
    kind: Literal["fact", "inference"]
    support: Support
    reason: str = ""
    working: list[Working] = []
    verdict: Verdict | None = None
    start: int | None = None
    end: int | None = None
    cites: list[str] = []  # as the text has them
    wrong_source: bool = False  # it is true, but not in what it cites

    @property
    def has_failed(self) -> bool:
        """One that nothing could check has not."""
        return self.support in ("partial", "unsupported") or self.verdict == "dead_link"


class Evidence(BaseModel):
    """`source.text[start:end] == quote`, in code points."""

    id: str
    source_id: str
    quote: str
    start: int
    end: int
    page: int | None = None
    file: str | None = None  # in an archive or a message, the one whose page it is
    ocr: bool = False  # it was read by OCR, so a figure may be misread
    section: str | None = None  # the heading above it


class Reference(BaseModel):
    """A source that holds evidence. Only the cited ones have a number."""

    id: str
    number: int | None
    url: str
    title: str
    type: SourceType
    quality: float
    relevance: float
    published_at: date | None
    retrieved_at: datetime


class Fact(BaseModel):
    subject: str
    predicate: str
    object: str
    kind: Literal["fact", "opinion"] = "fact"
    confidence: float = 0
    evidence: list[str]
    doubt: str = ""  # why its evidence may not bear it out

    @classmethod
    def quoting(cls, title: str, sentence: str, evidence: str) -> Self:
        """The one fact that can be had without understanding a sentence: that its source states it."""
        return cls(subject=title, predicate=STATES, object=sentence, evidence=[evidence])

    @property
    def statement(self) -> str:
        return " ".join(filter(None, (self.subject, self.predicate, self.object)))


class Position(BaseModel):
    statement: str
    evidence: list[str]


class Conflict(BaseModel):
    topic: str
    positions: list[Position]


class Coverage(BaseModel):
    sub_question: str
    score: float
    gaps: list[str] = []
    cells: dict[str, bool] = {}  # in a grid, whether each value was found


class Change(BaseModel):
    """What a refresh found different in one source. `before` and `after` are cut from the stored texts."""

    kind: Literal["added", "changed", "removed"]
    before: str | None
    after: str | None
    evidence: list[str]  # the passages that hold `after`, or are left where `before` stood
    note: str = ""  # a model's summary
    url: str
    title: str
    page: int | None = None
    earlier_source_id: str | None = None  # the snapshot that holds `before`


class Labels(BaseModel):
    """The words that an export adds, in the report's language."""

    sources: str = "Sources"
    contents: str = "Contents"
    quotes: str = "Quotes"
    working: str = "Working"
    page: str = "p. {number}"
    partial: str = "partly supported"
    unsupported: str = "unsupported"
    unchecked: str = "unchecked"


class Report(BaseModel):
    title: str
    language: str
    markdown: str
    sections: list[Section]
    claims: list[Claim]
    evidence: list[Evidence]
    sources: list[Reference]
    facts: list[Fact]
    conflicts: list[Conflict]
    coverage: list[Coverage]
    data: Any = None
    basis: dict[str, list[str]] | None = None
    formulas: dict[str, str] = {}  # behind the values of `data` that were worked out, by pointer
    reasons: dict[str, str] = {}  # why a field of `data` has no value, by pointer
    text: str | None = None  # what a verification was given
    changes: list[Change] | None = None  # only after a refresh
    labels: Labels = Labels()
