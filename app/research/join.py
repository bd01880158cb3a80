"""Join: the researchers' passages become evidence, in plan order and within `max_sources`."""

import asyncio
from collections.abc import Iterator, Mapping
from itertools import zip_longest

from app.domain.ports import Services
from app.domain.report import Fact
from app.domain.sources import Source
from app.research.dispatch import sources_left
from app.research.excerpts import sources_of
from app.research.facts import confidence, merged
from app.research.judging import warn
from app.research.state import Passage, State
from app.text.copies import are_copies, sketch
from app.text.urls import site_of


async def join(state: State, services: Services) -> None:
    await services.events.enter(f"evaluating:{state.wave}", "evaluating")
    state.retries = services.job.retries
    cited = [passage for inquiry in state.in_plan_order for passage in inquiry.kept]
    sources = await sources_of([*state.evidence.values(), *cited], services)
    originals = await asyncio.to_thread(_originals, sources)
    ids = _admit(state, sources, originals, sources_left(state, services))
    state.findings = [merged(_with_ids(inquiry.facts, ids)) for inquiry in state.in_plan_order]
    for inquiry, facts in zip(state.in_plan_order, state.findings, strict=True):
        if inquiry.facts and not facts:
            message = f"`max_sources` left no room for what was found on “{inquiry.sub_question.question}”."
            await warn(services, f"room:{inquiry.index}", "max_sources", message)
    for fact in (fact for facts in state.findings for fact in facts):
        voices = [originals[state.evidence[evidence_id].source_id] for evidence_id in fact.evidence]
        fact.confidence = 0 if fact.doubt else confidence({site_of(each.url): each.quality for each in voices})


def _originals(sources: Mapping[str, Source]) -> dict[str, Source]:
    """For each source, the first of which it is a near-copy, or else itself."""
    sketches = {key: sketch(source.text) for key, source in sources.items()}
    originals: dict[str, Source] = {}
    for key, source in sources.items():
        copied = (original for other, original in originals.items() if are_copies(sketches[key], sketches[other]))
        originals[key] = next(copied, source)
    return originals


def _admit(state: State, sources: Mapping[str, Source], originals: Mapping[str, Source], room: int) -> dict[str, str]:
    """The evidence id for each passage key that is kept."""
    ids = {passage: evidence_id for evidence_id, passage in state.evidence.items()}
    kept = {passage.source_id for passage in ids}
    room += len(kept)
    admitted = {}
    for key in _in_turns(state):
        passage = _in_original(Passage.of(key), sources, originals)
        if passage.source_id in kept or len(kept) < room:
            kept.add(passage.source_id)
            ids[passage] = admitted[key] = ids.get(passage) or state.add_evidence(passage)
    return admitted


def _in_turns(state: State) -> Iterator[str]:
    """A fact from each sub-question in turn, so that the limit on sources falls on all of them alike."""
    for facts in zip_longest(*(inquiry.facts for inquiry in state.in_plan_order)):
        for fact in filter(None, facts):
            yield from fact.evidence


def _in_original(passage: Passage, sources: Mapping[str, Source], originals: Mapping[str, Source]) -> Passage:
    """A mirror's passage is cited in the original, unless it is the very part in which they differ."""
    source, original = sources[passage.source_id], originals[passage.source_id]
    start = -1 if original is source else original.text.find(source.text[passage.start : passage.end])
    return passage if start < 0 else Passage(original.id, start, start + passage.end - passage.start)


def _with_ids(facts: list[Fact], ids: Mapping[str, str]) -> Iterator[Fact]:
    for fact in facts:
        if evidence := [ids[key] for key in fact.evidence if key in ids]:
            yield fact.model_copy(update={"evidence": evidence})
