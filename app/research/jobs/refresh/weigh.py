"""Weigh: which differences are news. Adopt: those become `changes`, and the evidence moves to the new snapshots."""

import asyncio
import re
from collections.abc import Iterator, Mapping

from app.domain.errors import ContentRefused, ModelError
from app.domain.judgements import Excerpt
from app.domain.notice import Failure
from app.domain.ports import Services
from app.domain.refresh import Variance, Weighing, Weight
from app.domain.report import Change, Fact, Report
from app.domain.sources import Source
from app.research.excerpts import excerpts_of, sources_of
from app.research.jobs.refresh.state import Memory, RefreshState, Sighting, earlier_report
from app.research.judging import judge, warn
from app.research.reporting.shaping import path_of
from app.research.reporting.write import authored
from app.research.state import Passage
from app.text.differences import likeness, wording_of
from app.text.edits import to_draft
from app.text.length import shorten
from app.text.marks import without_marks
from app.text.numbers import holds_number, missing_numbers
from app.text.prose import plain_prose

MOST_AT_ONCE = 40
FACT_CHARS = 400
_INPUT = re.compile(r"^\w+ = (\S+)  # ", re.MULTILINE)  # of a calculation, as its source shows it


async def weigh(state: RefreshState, services: Services) -> None:
    earlier, batch = earlier_report(services.job), state.unweighed[:MOST_AT_ONCE]
    variances = await _variances(batch, earlier, services)
    said = [without_marks(to_draft(authored(earlier.sections))), *_values(earlier).values()]
    weighing = Weighing(state.assignment, state.watch.sub_questions, "\n".join(filter(None, said)), variances)
    judged = await judge(services, "research", lambda analyst: analyst.weigh(weighing), (ModelError,))
    if judged.halt and judged.halt.code == ContentRefused.code:  # and would be again, at every refresh
        message = "The model's content filter refused some of what has changed, so that was weighed by its words alone."
        await warn(services, "weigh", judged.halt.code, message)
    elif judged.halt:
        _put_off(batch, variances, judged.value, judged.halt, state)
        return
    await asyncio.to_thread(_take, batch, variances, judged.value, state)


def _take(batch: list[Sighting], variances: list[Variance], weights: list[Weight], state: RefreshState) -> None:
    memory = Memory(state.watch)
    for sighting, variance, weight in zip(batch, variances, weights, strict=False):
        if weight.kind == "news" or _loses_a_figure(variance):
            has_own_figures = missing_numbers(weight.note, [variance.before, variance.passage.in_context])
            state.news.append(sighting.model_copy(update={"note": "" if has_own_figures else weight.note}))
        else:
            memory.keep(variance.before, variance.after, weight)
    memory.save()
    state.unweighed = state.unweighed[len(weights) :]


def _put_off(
    batch: list[Sighting], variances: list[Variance], weights: list[Weight], halt: Failure, state: RefreshState
) -> None:
    """With no model to ask, what code finds changed in the evidence is told. The rest waits for the next refresh."""
    for sighting, variance, weight in zip(batch, variances, weights, strict=True):
        if variance.is_evidence and (weight.kind == "news" or _loses_a_figure(variance)):
            state.news.append(sighting)
    state.cut_short, state.unweighed = halt, state.unweighed[len(batch) :]


def _loses_a_figure(variance: Variance) -> bool:
    """No judgement can keep a claim on a figure that its passage no longer has."""
    now = [variance.passage.in_context] if variance.after else []
    lost = missing_numbers(variance.before, now) if variance.after and variance.claims else []
    return any(
        re.search(rf"(?<![\d.,]){re.escape(each)}(?![.,]?\d)", claim) for each in lost for claim in variance.claims
    )


async def _variances(batch: list[Sighting], earlier: Report, services: Services) -> list[Variance]:
    spans = {span.key: span for each in batch for span in (each.before, each.after, each.passage) if span}
    excerpts = {each.id: each for each in await excerpts_of(spans, services)}
    return await asyncio.to_thread(lambda: [_variance(each, excerpts, earlier) for each in batch])


def _variance(sighting: Sighting, excerpts: dict[str, Excerpt], earlier: Report) -> Variance:
    def text(passage: Passage | None) -> str:
        return excerpts[passage.key].text if passage else ""

    around, before = sighting.passage or sighting.before, text(sighting.before)
    assert around
    cited = [(claim.text, claim.evidence) for claim in earlier.claims]
    cited += [(said, (earlier.basis or {})[pointer]) for pointer, said in _values(earlier).items()]
    claims = [said for said, evidence in cited if not set(evidence).isdisjoint(sighting.evidence)]
    claims.sort(key=lambda said: -likeness(wording_of(said), wording_of(before)))
    return Variance(before, text(sighting.after), excerpts[around.key], bool(sighting.evidence), claims)


def _values(report: Report) -> dict[str, str]:
    """Each value of `data` as a line, by its pointer."""
    lines = {}
    for pointer in report.basis or {}:
        value = report.data
        for step in path_of(pointer):
            value = value[int(step)] if isinstance(value, list) else value[step]
        lines[pointer] = f"{pointer}: {value}"
    return lines


async def adopt(state: RefreshState, services: Services) -> None:
    await services.events.enter("reporting", "reporting")
    spans = [span for each in state.news for span in (each.before, each.after, each.passage) if span]
    sources = await sources_of([*state.evidence.values(), *spans], services)
    for key in list(_outdated_calculations(state, sources)):
        state.anchors[key] = None
        state.news.append(Sighting(before=state.evidence[key], evidence=[key]))
    state.news.sort(key=lambda each: (not each.after, not each.before))  # changed, added, removed
    touched = {key for each in state.news for key in each.evidence}
    state.withdraw([key for key, passage in state.anchors.items() if passage is None and key in touched])
    state.evidence |= {key: passage for key, passage in state.anchors.items() if passage}
    state.known = [fact for fact in state.known if touched.isdisjoint(fact.evidence)]
    state.evaluation.conflicts = [
        each for each in state.evaluation.conflicts if all(touched.isdisjoint(side.evidence) for side in each.positions)
    ]
    state.changes = [_change(each, state, sources) for each in state.news]
    state.touched = [*(each.evidence for each in state.news), *(each.evidence for each in state.watch.owed)]
    state.known = [*_facts(state, await sources_of(state.evidence.values(), services)), *state.known]


def _change(sighting: Sighting, state: RefreshState, sources: Mapping[str, Source]) -> Change:
    before, after = sighting.before, sighting.after
    place = after or before
    assert place
    source = sources[place.source_id]
    evidence = [key for key in sighting.evidence if key in state.evidence]
    if after and sighting.passage:
        evidence = [key for key, passage in state.evidence.items() if _holds(passage, after)]
        evidence = evidence or [state.add_evidence(sighting.passage)]
    return Change(
        kind="changed" if before and after else "added" if after else "removed",
        before=_text(before, sources) if before else None,
        after=_text(after, sources) if after else None,
        evidence=evidence,
        note=sighting.note,
        url=source.url,
        title=source.title,
        page=source.page_at(place.start),
        earlier_source_id=before.source_id if before else None,
    )


def _facts(state: RefreshState, sources: Mapping[str, Source]) -> Iterator[Fact]:
    """Evidence reaches an author through facts. The news comes first, and a passage that lost its facts gets one."""
    said = {key: each.after for each in state.changes for key in each.evidence}
    noted = {key for fact in state.known for key in fact.evidence}
    for key in dict.fromkeys([*said, *(key for key in state.evidence if key not in noted)]):
        passage = state.evidence[key]
        words = shorten(plain_prose(said.get(key) or _text(passage, sources)), FACT_CHARS)
        yield Fact.quoting(sources[passage.source_id].title, words, key)


def _outdated_calculations(state: RefreshState, sources: Mapping[str, Source]) -> Iterator[str]:
    """A program's result falls with any figure that it was run on."""
    edits = [
        (_text(each.before, sources), _text(each.after, sources) if each.after else "")
        for each in state.news
        if each.before and each.evidence
    ]
    for key, passage in state.evidence.items():
        if sources[passage.source_id].provider == "calculation":
            inputs = [float(value) for value in _INPUT.findall(_text(passage, sources))]
            if any(holds_number(old, each) and not holds_number(new, each) for old, new in edits for each in inputs):
                yield key


def _holds(passage: Passage, part: Passage) -> bool:
    return passage.source_id == part.source_id and passage.start <= part.start and part.end <= passage.end


def _text(passage: Passage, sources: Mapping[str, Source]) -> str:
    return sources[passage.source_id].text[passage.start : passage.end]
