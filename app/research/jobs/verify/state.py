"""What a verification remembers: where each citation led, and how each sentence stands."""

from operator import or_
from typing import Annotated

from pydantic import BaseModel, Field

from app.domain.notice import Failure
from app.domain.ports import Services
from app.domain.verification import Decision, Given
from app.research.state import RunState
from app.text.given import GivenSentence, GivenText, read_given
from app.text.given.pointers import Pointer
from app.text.given.wording import Reasons, reasons_in


class Opened(BaseModel):
    """Where a cited link, file or title led. A name that several documents have leads to them all."""

    sources: list[str] = []
    trouble: str = ""  # why it was not read
    is_dead: bool = False
    halt: Failure | None = None


class Standing(BaseModel):
    """`decision` is what the report would say now, so the work may stop at any point."""

    decision: Decision | None = None
    is_due: bool = True
    looks: int = 0
    queries: list[str] = []  # for the next look
    tried: list[str] = []
    shown: list[str] = []  # the passages for the next judgement
    note: str = ""  # for the next judgement
    notes: list[str] = []  # the kinds that it has had, since none is given twice
    halt: Failure | None = None  # why it was not judged to the end
    unsearched: Failure | None = None

    def send_back(self, kind: str, note: str, queries: list[str] | None = None) -> bool:
        """Whether it is the first time for this."""
        if is_first := kind not in self.notes:
            self.notes.append(kind)
            self.is_due, self.note, self.queries = True, note, queries or []
        return is_first


class Batch(BaseModel):
    """The sentences that one branch looks for and judges."""

    key: str
    opened: dict[str, Opened]
    standings: dict[int, Standing]


class VerifyState(RunState):
    opened: dict[str, Opened] = Field({})
    standings: dict[int, Standing] = Field({})
    round: int = 0
    judged: Annotated[dict[str, dict[int, Standing]], or_] = Field({})  # this round's batches, by their place


def given_of(services: Services) -> GivenText:
    return read_given(Given.model_validate(services.job.task.input).text)


def reasons_of(services: Services) -> Reasons:
    return reasons_in(services.job.request.language or "en")


def citations_of(sentence: GivenSentence, opened: dict[str, Opened]) -> list[Pointer]:
    return [each for each in sentence.cited if not each.is_passing or opened[each.work].sources]


def cited_sources(sentence: GivenSentence, opened: dict[str, Opened]) -> list[str]:
    return list(dict.fromkeys(key for each in sentence.cited for key in opened[each.work].sources))


def halt_of(sentence: GivenSentence, state: VerifyState) -> Failure | None:
    """What kept it from being settled. A search that failed matters only if nothing else was found."""
    standing = state.standings[sentence.number]
    if standing.decision and standing.decision.verdict in ("no_claim", "supported", "contradicted"):
        return None
    unopened = (state.opened[each.work].halt for each in sentence.cited)
    return standing.halt or standing.unsearched or next(filter(None, unopened), None)
