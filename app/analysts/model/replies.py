"""The shapes of the model's replies. The prompts explain their fields."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict

from app.domain.sources import SourceType
from app.text.prose import plain_prose

# What weak models fill a field with: punctuation, or the schema's own words.
_FILLER = re.compile(r"[\W_]*(?:(?:string|str|text|null|none|(?:sub.?)?question|query|placeholder) ?\d?[\W_]*)?", re.I)


def _unless_filler(text: str) -> str:
    return "" if _FILLER.fullmatch(text) else text


Said = Annotated[str, AfterValidator(_unless_filler)]
# Whatever may reach a report loses its links and citation marks.
Prose = Annotated[Said, AfterValidator(lambda text: plain_prose(text))]


class ScopeReply(BaseModel):
    unclear: bool = False
    question: Prose | None = ""
    brief: Said | None = ""
    language: str | None = None
    words: int | None = None
    sections: list[int] = []


class NewQuestion(BaseModel):
    question: Prose
    queries: list[Said] = []
    cells: list[Prose] = []


class PlannedQuestion(NewQuestion):
    source_types: list[SourceType] = []
    sources_needed: int = 2


class PlanReply(BaseModel):
    sub_questions: list[PlannedQuestion]


class Finding(BaseModel):
    """One string rather than three fields: the reader's replies are a third of a run's wall time."""

    triple: Prose
    cite: list[int]


class Open(BaseModel):
    source: str = ""
    at: str = ""


class Find(BaseModel):
    source: str = ""
    words: str


class ReadReply(BaseModel):
    keep: list[int] = []
    facts: list[Finding]
    opinions: list[Finding] = []
    reflection: Prose = ""
    enough: bool = False
    queries: list[str] = []
    open: list[Open] = []
    find: list[Find] = []
    follow: list[int] = []


class Score(BaseModel):
    q: int
    score: float
    gaps: list[Prose] = []
    filled_cells: list[int] = []
    queries: list[str] = []


class Side(BaseModel):
    statement: Prose
    facts: list[int]


class Dispute(BaseModel):
    topic: Prose
    positions: list[Side]


class EvaluateReply(BaseModel):
    coverage: list[Score]
    new_sub_questions: list[NewQuestion] = []
    conflicts: list[Dispute] = []
    calculation: str | None = ""
    outline: list[Prose] = []


class FailedClaim(BaseModel):
    n: int
    reason: Prose = ""
    support: Literal["partial", "unsupported"] = "unsupported"


class CheckReply(BaseModel):
    failed: list[FailedClaim] = []
    supported: list[int]


class Edit(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str
    text: str


class ReviseReply(BaseModel):
    edits: list[Edit]


class ProgramInput(BaseModel):
    name: str
    value: float
    cite: int


class Program(BaseModel):
    label: Prose
    inputs: list[ProgramInput]
    code: str


class CalculateReply(BaseModel):
    calculations: list[Program]


class Leaf(BaseModel):
    pointer: str
    value: str | bool | int | float | None
    cite: list[int]


class ExtractReply(BaseModel):
    values: list[Leaf]


class AimReply(BaseModel):
    question: Said = ""
    language: str | None = None
    queries: list[str]


class LookingReply(BaseModel):
    note: Prose = ""
    keep: list[int] = []
    queries: list[str] = []
    open: list[Open] = []
    find: list[Find] = []
    follow: list[int] = []


class AnswerReply(LookingReply):
    found: bool = True
    answer: Said = ""


class WorkedLeaf(BaseModel):
    pointer: str
    formula: str = ""
    value: str | bool | int | float | None
    cite: list[int]


class Blank(BaseModel):
    pointer: str
    reason: Prose = ""


class DataReply(LookingReply):
    values: list[WorkedLeaf] = []
    missing: list[Blank] = []


class Grounds(BaseModel):
    n: int
    passages: list[int] = []
    follows: list[int] = []
    working: list[str] = []


class Objection(Grounds):
    reason: Prose = ""
    verdict: Literal["contradicted", "partial", "wrong_source", "not_found"]
    says: str = ""
    look_for: list[Said] = []


class VerifyReply(BaseModel):
    failed: list[Objection] = []
    supported: list[Grounds]
    no_claim: list[int] = []


class TranslateReply(BaseModel):
    phrases: list[Prose]
