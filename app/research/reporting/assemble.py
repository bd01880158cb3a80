"""Assemble: code puts the report together. Nothing is judged here."""

from collections.abc import Iterator, Mapping

from app.domain.events import SectionEvent, WarningEvent
from app.domain.ports import Services
from app.domain.report import Block, Claim, Conflict, Report, Section
from app.domain.thread import Outcome
from app.research.evaluate import missing_types
from app.research.excerpts import excerpts_of, sources_of
from app.research.reporting.charts import chart_of
from app.research.reporting.references import quotes, references
from app.research.reporting.shortfalls import caveats, gaps_section, remarks, shortfalls, stop_reason
from app.research.state import State
from app.research.wording import Wording, wording_for
from app.text.markdown import to_markdown
from app.text.numbers import missing_numbers


async def assemble(state: State, services: Services) -> None:
    wording, reason, not_found = wording_for(state), stop_reason(state), await missing_types(state, services)
    written = _written(state, wording)
    claims = list(_claims(written))
    gaps = gaps_section(state, reason, not_found, wording)
    report = await _report(state, [*written, gaps] if gaps.sentences else written, claims, services)
    missing = shortfalls(state, claims)
    await services.events.emit(
        f"assemble:{services.job.retries}",
        *(SectionEvent(index=index, **dict(section)) for index, section in enumerate(written)),
        *(WarningEvent(**dict(notice)) for notice in [*missing, *caveats(state, claims, not_found)]),
    )
    state.outcome = Outcome(status="incomplete" if missing else "completed", stop_reason=reason, report=report)


async def _report(state: State, sections: list[Section], claims: list[Claim], services: Services) -> Report:
    sources, excerpts = await sources_of(state.evidence.values(), services), await excerpts_of(state.evidence, services)
    texts = {excerpt.id: excerpt.in_context for excerpt in excerpts}
    report = Report(
        title=state.draft.title,
        language=state.assignment.language,
        markdown="",
        sections=sections,
        claims=claims,
        evidence=quotes(excerpts),
        sources=references(state, sections, sources),
        facts=state.facts,
        conflicts=[conflict for conflict in state.evaluation.conflicts if _figures_hold(conflict, texts)],
        coverage=state.evaluation.coverage,
        labels=wording_for(state).labels,
    )
    if extraction := state.extraction:
        report.data, report.basis, report.reasons = extraction.data, extraction.basis, extraction.refusals
        report.formulas = {each.pointer: each.formula for each in extraction.held if each.formula}
    report.markdown = to_markdown(report)
    return report


def _written(state: State, wording: Wording) -> list[Section]:
    """With the charts drawn. A digest says that it is one."""
    sections = [section.model_copy(deep=True) for section in state.draft.sections]
    for block in (block for section in sections for block in section.blocks):
        block.chart = chart_of(block, state.assignment.language)
    if state.draft.is_digest:
        sections = sections or [Section(heading=wording.summary, role="summary", blocks=[])]
        sections[0].blocks.append(Block(sentences=remarks(wording.digest)))
    return sections


def _claims(sections: list[Section]) -> Iterator[Claim]:
    for section in sections:
        for each in section.sentences:
            if each.kind != "remark":
                yield Claim(
                    text=each.text,
                    section=section.heading,
                    evidence=each.evidence,
                    kind=each.kind,
                    support=each.support,
                    reason=each.reason,
                    working=[working for working in each.working if working.formula],
                )


def _figures_hold(conflict: Conflict, texts: Mapping[str, str]) -> bool:
    return not any(
        missing_numbers(side.statement, [texts[key] for key in side.evidence]) for side in conflict.positions
    )
