"""Join: the researchers' passages become evidence, in plan order and within `max_sources`."""

import asyncio
from collections.abc import Container, Iterator, Mapping
from itertools import takewhile, zip_longest

from app.domain.ports import Services
from app.domain.report import Fact
from app.domain.sources import Source
from app.research.dispatch import sources_left
from app.research.excerpts import sources_of
from app.research.facts import confidence, merged
from app.research.judging import warn
from app.research.state import Passage, State
from app.research.versions import adopt_newer
from app.text.copies import are_copies
from app.text.outline import outline_of
from app.text.urls import is_document, site_of


async def join(state: State, services: Services) -> None:
    await services.events.enter(f"evaluating:{state.wave}", "evaluating")
    state.retries = services.job.retries
    await adopt_newer([key for inquiry in state.in_plan_order for key in inquiry.met], state, services)
    cited = [passage for inquiry in state.in_plan_order for passage in inquiry.kept]
    sources = await sources_of([*state.evidence.values(), *cited], services)
    ids = await asyncio.to_thread(_admit, state, sources, sources_left(state, services))
    state.findings = [merged(_with_ids(inquiry.facts, ids)) for inquiry in state.in_plan_order]
    for inquiry, facts in zip(state.in_plan_order, state.findings, strict=True):
        if inquiry.facts and not facts:
            message = f"`max_sources` left no room for what was found on “{inquiry.sub_question.question}”."
            await warn(services, f"room:{inquiry.index}", "max_sources", message)
    await asyncio.to_thread(_rate, state, sources)


def _rate(state: State, sources: Mapping[str, Source]) -> None:
    """A site has one voice, and so have a text and its near-copies."""
    for fact in (fact for facts in state.findings for fact in facts):
        voices: list[Source] = []
        for key in dict.fromkeys(state.evidence[evidence_id].source_id for evidence_id in fact.evidence):
            if not any(_are_copies(sources[key], other) for other in voices):
                voices.append(sources[key])
        fact.confidence = 0 if fact.doubt else confidence({site_of(each.url): each.quality for each in voices})


def _are_copies(one: Source, other: Source) -> bool:
    return are_copies(outline_of(one).sketch, outline_of(other).sketch)


def _admit(state: State, sources: Mapping[str, Source], room: int) -> dict[str, str]:
    """The evidence id for each passage key that is kept."""
    ids = {passage: evidence_id for evidence_id, passage in state.evidence.items()}
    kept = {passage.source_id for passage in ids}
    room += len(kept)
    admitted = {}
    for key in _in_turns(state):
        passage = _in_original(Passage.of(key), sources, state.superseded)
        if passage.source_id in kept or len(kept) < room:
            kept.add(passage.source_id)
            ids[passage] = admitted[key] = ids.get(passage) or state.add_evidence(passage)
    return admitted


def _in_turns(state: State) -> Iterator[str]:
    """A fact from each sub-question in turn, so that the limit on sources falls on all of them alike."""
    for facts in zip_longest(*(inquiry.facts for inquiry in state.in_plan_order)):
        for fact in filter(None, facts):
            yield from fact.evidence


def _in_original(passage: Passage, sources: Mapping[str, Source], outdated: Container[str]) -> Passage:
    """A mirror's passage is cited in the first page that has it. Files, however alike, speak for themselves."""
    source = sources[passage.source_id]
    quote = source.text[passage.start : passage.end]
    for other in takewhile(lambda other: other is not source, sources.values()):
        if is_document(source.url) or is_document(other.url) or other.id in outdated:
            continue
        if (start := other.text.find(quote)) >= 0 and _are_copies(source, other):
            return Passage(other.id, start, start + len(quote))
    return passage


def _with_ids(facts: list[Fact], ids: Mapping[str, str]) -> Iterator[Fact]:
    for fact in facts:
        if evidence := [ids[key] for key in fact.evidence if key in ids]:
            yield fact.model_copy(update={"evidence": evidence})
