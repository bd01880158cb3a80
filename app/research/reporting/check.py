"""Check: batches of the draft's sentences go to the checker side by side, and then each is marked with its ruling."""

import asyncio
from collections.abc import Iterator
from functools import partial
from heapq import nlargest
from itertools import takewhile
from math import ceil

from app.domain.judgements import Assertion
from app.domain.ports import Services
from app.domain.report import CELL_SEPARATOR, TITLE_CHARS, Block, Sentence
from app.research.checking import Figures, unless_unchecked
from app.research.excerpts import excerpts_of
from app.research.judging import Judged
from app.research.state import Check, Checked, State
from app.research.wording import wording_for
from app.text.edits import Spot, as_written, places, to_draft
from app.text.language import is_written_in
from app.text.length import shorten
from app.text.prose import plain_prose
from app.text.ranking import relevance
from app.text.sentences import split_sentences

MOST_ASSERTIONS = 60  # in one call; past this a checker grows careless
MOST_REVISIONS = 2
LEANED_ON = 10  # other sentences shown for each that cites nothing


def checks_due(state: State, services: Services) -> list[Check]:
    due = [each for each in open_places(state, services) if each.sentence and each.sentence.support == "unchecked"]
    size = ceil(len(due) / ceil(len(due) / MOST_ASSERTIONS)) if due else 1
    return [_check(f"{state.draft.rounds}:{at}", due[at : at + size], state) for at in range(0, len(due), size)]


async def check(batch: Check, services: Services) -> Checked:
    assertions, evidence = list(batch.assertions.values()), await excerpts_of(batch.evidence, services)
    if batch.is_digest:
        judged = Judged(await services.tools.extractive.check(assertions, evidence, batch.context))
    else:
        ask = partial(services.tools.checker.check, assertions, evidence, batch.context)
        judged = await unless_unchecked(ask, len(assertions), services)
    return Checked(rulings=dict(zip(batch.assertions, judged.value, strict=True)), halt=judged.halt)


async def mark(state: State, services: Services) -> None:
    """Faults go back to the author while it may still revise. After that, they stay on their sentences."""
    draft, due = state.draft, open_places(state, services)
    _take_rulings(state, due)
    evidence = await excerpts_of(state.evidence, services)
    figures = await asyncio.to_thread(Figures, places(draft.sections), evidence, state.assignment)
    may_revise = draft.rounds <= MOST_REVISIONS and not (draft.is_digest or draft.is_final or draft.check_halt)
    draft.faults = dict(_faults(due, figures, state.assignment.language)) if may_revise else {}
    if not draft.faults:
        for place in due:
            if place.sentence:
                _settle(place.sentence, figures.faults.get(place.id))
        await asyncio.to_thread(_mend_headings, state, due, figures)


def open_places(state: State, services: Services) -> list[Spot]:
    """All but those in the sections that a follow-up leaves as they were."""
    earlier = services.job.earlier
    kept = {id(each) for each in state.draft.sections if state.changing and earlier and each in earlier.sections}
    return [place for place in places(state.draft.sections) if id(place.section) not in kept]


def _check(key: str, batch: list[Spot], state: State) -> Check:
    sections, ids = state.draft.sections, {place.id for place in batch}
    everything = places(sections)
    assertions = {}
    for at, (before, place) in enumerate(zip([None, *everything], everything, strict=False)):
        if place.id in ids and place.sentence:
            listings = takewhile(lambda each: not each.sentence, everything[at + 1 :])
            code = "\n\n".join(each.block.code or "" for each in listings)
            setting = _setting(place, before, follows_on=bool(before and before.id in ids))
            assertions[place.id] = Assertion(
                _as_claim(place.sentence, place.block), place.sentence.evidence, setting, code
            )
    others = _leaned_on([each.text for each in assertions.values() if not each.evidence], everything, ids)
    rest = f"\nFrom the rest of the report, checked apart:\n{to_draft(sections, only=others)}" if others else ""
    return Check(
        key=key,
        assertions=assertions,
        evidence={each: state.evidence[each] for assertion in assertions.values() for each in assertion.evidence},
        context=f"Today: {state.assignment.today}\nThe report answers: {state.assignment.brief}{rest}",
        is_digest=state.draft.is_digest,
    )


def _leaned_on(uncited: list[str], everything: list[Spot], ids: set[str]) -> set[str]:
    """What cites nothing may sum up, or follow from, any other part of the report: these are the likeliest."""
    others = {
        each.id: as_written(each.sentence, each.block) for each in everything if each.sentence and each.id not in ids
    }
    ranked = (zip(relevance(text, list(others.values())), others, strict=True) for text in uncited)
    return {key for scored in ranked for _, key in nlargest(LEANED_ON, scored)}


def _setting(place: Spot, before: Spot | None, follows_on: bool) -> str:
    if before is None or before.section is not place.section:
        return f"Section: {place.section.heading}"
    after = f"\nAfter: {before.sentence.text}" if before.sentence else ""
    return "" if follows_on else f"Section: {place.section.heading}{after}"


def _as_claim(sentence: Sentence, block: Block) -> str:
    """A table's row says nothing without its columns."""
    text = as_written(sentence, block)
    if block.type != "table":
        return text
    pairs = zip(block.columns, text.split(CELL_SEPARATOR), strict=False)
    return CELL_SEPARATOR.join(f"{column}: {cell}" if column else cell for column, cell in pairs)


def _take_rulings(state: State, due: list[Spot]) -> None:
    draft = state.draft
    batches = [each for key, each in sorted(state.checks.items()) if key.startswith(f"{draft.rounds}:")]
    rulings = {key: ruling for batch in batches for key, ruling in batch.rulings.items()}
    for place in due:
        if place.sentence and (ruling := rulings.get(place.id)):
            place.sentence.support, place.sentence.reason = ruling.support, ruling.reason
    draft.check_halt = next((batch.halt for batch in batches if batch.halt), None)
    draft.rounds += 1


def _faults(due: list[Spot], figures: Figures, language: str) -> Iterator[tuple[str, str]]:
    for place in due:
        if sentence := place.sentence:
            # A table's cells are mostly names, which fit any language.
            drifts = place.block.type != "table" and not is_written_in(sentence.text, language)
            reasons = [
                figures.faults.get(place.id),
                sentence.failed and (sentence.reason or "Its passages do not bear it out."),
                drifts and "It is not in the report's language.",
            ]
            if any(reasons):
                yield place.id, " ".join(reason for reason in reasons if reason)


def _settle(sentence: Sentence, figure_fault: str | None) -> None:
    """Only the checker can say that a sentence needs no evidence. Any other is a claim, and cannot hide its mark."""
    if figure_fault:
        sentence.support, sentence.reason = "unsupported", figure_fault
        for cited in (sentence, *sentence.parts):
            cited.working = []
    if not sentence.evidence and sentence.support == "supported":
        sentence.kind = "remark"


def _mend_headings(state: State, due: list[Spot], figures: Figures) -> None:
    draft = state.draft
    for section in {place.section_id: place.section for place in due}.values():
        if not figures.are_seen(section.heading):
            section.heading = wording_for(state).findings
    if not draft.title or not figures.are_seen(draft.title):
        query = plain_prose(state.assignment.query)
        draft.title = next((query[start:end] for start, end in split_sentences(query)), query)
    draft.title = shorten(draft.title, TITLE_CHARS)
