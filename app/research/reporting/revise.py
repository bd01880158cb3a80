"""Revise: the author's edits, for the faults that the check found or for the sections that a follow-up names."""

from itertools import zip_longest

from app.domain.errors import BudgetSpent, ModelError
from app.domain.judgements import Excerpt, Revising
from app.domain.notice import Failure
from app.domain.ports import Services
from app.research.effort import effort_for
from app.research.excerpts import excerpts_of, within_chars
from app.research.judging import in_time, warn
from app.research.reporting.check import open_places
from app.research.reporting.write import authored, evidence_by_importance
from app.research.state import State
from app.text.edits import edited, places, section_id
from app.text.marks import Shown
from app.text.ranking import relevance

OTHERS_SHOWN = 10  # at least, since a right sentence often cites the wrong passage


async def revise(state: State, services: Services) -> None:
    draft, evidence = state.draft, await excerpts_of(state.evidence, services)
    revising = Revising(state.assignment, draft.sections, _for_faults(state, evidence), draft.faults)
    allowed = {key for place in open_places(state, services) for key in (place.id, place.section_id)}
    try:
        await _edit(revising, allowed, state, services)
    except (BudgetSpent, ModelError) as error:
        await warn(services, "revise", "repair_failed", f"Some claims stay marked. {error.message}")
    draft.is_final = draft.sections == revising.sections


async def amend(state: State, services: Services) -> None:
    """The earlier report is the draft, and code keeps the author to the sections that are to change."""
    draft, earlier = state.draft, services.job.earlier
    assert earlier
    draft.title, draft.sections, draft.parts = earlier.title, authored(earlier.sections), 1
    changing = [section_id(index) for index in sorted(state.changing)]
    due = [place for place in places(draft.sections) if place.section_id in changing]
    cited = [key for place in due if place.sentence for key in place.sentence.evidence]
    evidence = {key: state.evidence[key] for key in [*cited, *evidence_by_importance(state)]}
    shown = await excerpts_of(within_chars(evidence, effort_for(services.job.request).evidence_chars), services)
    revising = Revising(state.assignment, draft.sections, shown, {}, changing)
    try:
        await _edit(revising, {*changing, *(place.id for place in due)}, state, services)
    except (BudgetSpent, ModelError) as error:
        draft.halt = Failure.of(error)


async def _edit(revising: Revising, allowed: set[str], state: State, services: Services) -> None:
    edits = await in_time(services, "report", lambda: services.tools.analyst.revise(revising))
    # The author also sees the marks in the report, and may move them.
    shown = Shown.of(await excerpts_of(state.evidence, services), state.assignment.query)
    sections = edited(revising.sections, {key: text for key, text in edits.items() if key in allowed}, shown)
    if any(section.sentences for section in sections):
        state.draft.sections = sections


def _for_faults(state: State, evidence: list[Excerpt]) -> list[Excerpt]:
    """What the faulty sentences cite, then what is closest to each of them and to what it was found to lack."""
    faults, by_id = state.draft.faults, {excerpt.id: excerpt for excerpt in evidence}
    faulty = {each.id: each.sentence for each in places(state.draft.sections) if each.sentence and each.id in faults}
    cited = [key for sentence in faulty.values() for key in sentence.evidence]
    others = {key: excerpt.in_context for key, excerpt in by_id.items() if key not in cited}
    sought = [words for key, sentence in faulty.items() for words in (faults[key], sentence.text)]
    in_turns = (key for turn in zip_longest(*(_closest(words, others) for words in sought)) for key in turn if key)
    closest = list(dict.fromkeys(in_turns))[: max(OTHERS_SHOWN, len(faulty))]
    return [by_id[key] for key in dict.fromkeys([*cited, *closest])]


def _closest(words: str, texts: dict[str, str]) -> list[str]:
    scores = dict(zip(texts, relevance(words, list(texts.values())), strict=True))
    return sorted(filter(scores.get, scores), key=lambda key: -scores[key])
