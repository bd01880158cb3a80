"""The check: code rules on figures, and the checker on the rest. Neither ever changes a word."""

from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from itertools import dropwhile
from typing import NamedTuple

from app.domain.errors import BudgetSpent, ModelError
from app.domain.judgements import Assertion, Assignment, Excerpt, Ruling
from app.domain.notice import Failure
from app.domain.ports import Checker, Services
from app.domain.report import Cited
from app.research.judging import Judged, in_time
from app.text import working
from app.text.edits import Spot
from app.text.table_units import unit_captions

MOST_PASSES = 5  # working that builds on working


async def rule_on(
    checker: Checker, assertions: Sequence[Assertion], evidence: Sequence[Excerpt], context: str = ""
) -> list[Ruling]:
    """For assertions that stand alone, each of which must cite its evidence."""
    texts = {excerpt.id: excerpt.in_context for excerpt in evidence}
    by_code = [_ruled_by_code(assertion, texts) for assertion in assertions]
    undecided = [assertion for assertion, ruling in zip(assertions, by_code, strict=True) if ruling is None]
    by_checker = iter(await checker.check(undecided, evidence, context) if undecided else [])
    return [ruling or next(by_checker) for ruling in by_code]


async def unless_unchecked(
    call: Callable[[], Awaitable[list[Ruling]]], count: int, services: Services
) -> Judged[list[Ruling]]:
    """What the checker cannot be asked about is `unchecked`, never `supported`."""
    try:
        return Judged(await in_time(services, "report", call))
    except (BudgetSpent, ModelError) as error:
        # A reason goes into the report, where the endpoint's address and words do not belong.
        reason = error.message if isinstance(error, BudgetSpent) else "The checker failed."
        return Judged([Ruling(support="unchecked", reason=reason)] * count, Failure.of(error))


class _Part(NamedTuple):
    """A sentence or a cell, with its sentence's id and evidence or else that of the rest of its paragraph."""

    key: str
    words: Cited
    cited: list[str]
    cited_after: list[str]


class Figures:
    """The figures that a report has established, and the faults of the sentences that have others.

    A cited sentence may use its evidence, the request, and the result of any working that holds. A formula, and a
    sentence with no citation, may also use what the rest of the report has established. One with no citation may use
    the sources' cards too, and what its paragraph goes on to cite, which is how a reader takes it.
    """

    def __init__(self, places: Sequence[Spot], evidence: Sequence[Excerpt], assignment: Assignment) -> None:
        self._excerpts = {excerpt.id: excerpt for excerpt in evidence}
        self._request = assignment.query
        self._results: list[str] = []
        # The header of one of the report's own tables may give the unit of its cells.
        headers = dict.fromkeys(" ".join(place.block.columns) for place in places)
        self._established = [str(assignment.today), *headers, *dict.fromkeys(each.card for each in evidence)]
        self.faults: dict[str, str] = {}
        doubtful = list(_parts(places))
        for _ in range(MOST_PASSES):
            before, doubtful = len(doubtful), self._establish(doubtful)
            if len(doubtful) in (0, before):
                break

    def are_seen(self, heading: str) -> bool:
        """A heading cites nothing, but it may not state a figure that the run never saw."""
        texts = (excerpt.in_context for excerpt in self._excerpts.values())
        return not working.faults(heading, [], [self._request, *self._established, *texts])

    def _establish(self, parts: list[_Part]) -> list[_Part]:
        """Gives back those that do not hold yet."""
        results, established = "; ".join(self._results), "\n".join(self._established)
        doubtful, self.faults = [], {}
        for part in parts:
            after = [self._excerpts[key].in_context for key in part.cited_after]
            if reasons := self._faults(part.words, part.cited, results, [established, *after]):
                self.faults[part.key] = " ".join(filter(None, [self.faults.get(part.key), *reasons]))
                doubtful.append(part)
            else:
                self._results += [each.figure for each in part.words.working if each.formula]
                self._established.append(part.words.text)
        return doubtful

    def _faults(self, part: Cited, cited: list[str], results: str, established: list[str]) -> list[str]:
        grounds = [self._request, results, *([self._excerpts[key].in_context for key in cited] or established)]
        worked = [working.Derivation(each.figure, each.formula) for each in part.working]
        reasons = working.faults(part.text, worked, grounds)
        if not (reasons and cited):
            return reasons
        grounds.append(self._units({self._excerpts[key].source_id for key in cited}))
        taken_as_right = [working.Derivation(each.figure, "") for each in worked]
        plain_figures_hold = not working.faults(part.text, taken_as_right, grounds)
        return working.faults(part.text, worked, [*grounds, *established]) if plain_figures_hold else reasons

    def _units(self, source_ids: set[str]) -> str:
        """A document may give the unit of all its tables once."""
        texts = (each.in_context for each in self._excerpts.values() if each.source_id in source_ids)
        return "\n".join(caption for text in texts for caption in unit_captions(text.lower()))


def _parts(places: Sequence[Spot]) -> Iterator[_Part]:
    """A row's own number, as in a ranking, is no figure."""
    for place in places:
        if sentence := place.sentence:
            number = str(place.block.sentences.index(sentence) + 1) if place.block.type == "table" else None
            parts = (part for part in sentence.parts or [sentence] if part.text.strip("#.*") != number)
            after = [] if sentence.evidence else _cited_after(place)
            yield from (_Part(place.id, part, sentence.evidence, after) for part in parts)


def _cited_after(place: Spot) -> list[str]:
    if place.block.type != "paragraph":
        return []
    later = dropwhile(lambda each: each is not place.sentence, place.block.sentences)
    return list(dict.fromkeys(key for each in later for key in each.evidence))


def _ruled_by_code(assertion: Assertion, texts: Mapping[str, str]) -> Ruling | None:
    if not assertion.evidence:
        return Ruling(support="unsupported", reason="It cites no evidence.")
    reasons = working.faults(*working.take_working(assertion.text), [texts[key] for key in assertion.evidence])
    return Ruling(support="unsupported", reason=" ".join(reasons)) if reasons else None
