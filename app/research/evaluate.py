"""Evaluate: coverage and conflicts, and what the researchers are sent out for next."""

from app.domain.errors import UnusableReply
from app.domain.events import EvaluationEvent
from app.domain.judgements import Evaluating, Evaluation, InquiryStanding, Lookup, Moves
from app.domain.ports import Services
from app.domain.report import Coverage, Fact
from app.domain.sources import SourceType
from app.research.effort import effort_for
from app.research.excerpts import sources_of
from app.research.judging import judge
from app.research.plan import adopt_plan
from app.research.researcher.read import untried
from app.research.state import Inquiry, State
from app.research.stopping import barrier_to_wave, is_weak, rounds_left, why_stopped
from app.text.cards import name_of
from app.text.urls import is_document, site_of

MOST_GAPS = 4  # that one sub-question is sent back for


async def evaluate(state: State, services: Services) -> None:
    if (earlier := services.job.earlier) and not state.inquiries:  # a follow-up that searched for nothing
        outline = [section.heading for section in earlier.sections]
        state.evaluation = Evaluation(
            coverage=earlier.coverage, next_queries=[], conflicts=earlier.conflicts, outline=outline
        )
        state.stop_reason = "stuck" if any(map(is_weak, earlier.coverage)) else "sufficient"
    else:
        await _judge_findings(state, services)
    found = state.evaluation
    event = EvaluationEvent(coverage=found.coverage, conflicts=found.conflicts, stop_reason=state.stop_reason)
    await services.events.emit(f"evaluation:{state.wave}", event)


async def _judge_findings(state: State, services: Services) -> None:
    barrier = barrier_to_wave(state, services)
    evaluating = await _evaluating(state, services, may_continue=barrier is None)
    # An outage fails the run instead, since a retry will then give a whole report.
    judged = await judge(services, "report", lambda analyst: analyst.evaluate(evaluating), (UnusableReply,))
    state.halt = state.halt or judged.halt
    state.evaluation = evaluation = judged.value
    evaluation.coverage = list(map(_bounded, evaluation.coverage, state.findings))
    goes_on = barrier is None and not judged.halt and await _send_out(evaluation, evaluating, state, services)
    state.stop_reason = None if goes_on else why_stopped(barrier, state, services)


async def missing_types(state: State, services: Services) -> list[SourceType]:
    found = {source.type for source in (await sources_of(state.evidence.values(), services)).values()}
    return [kind for kind in services.job.request.required_source_types if kind not in found]


async def _evaluating(state: State, services: Services, may_continue: bool) -> Evaluating:
    effort = effort_for(services.job.request)
    sources = await sources_of(state.evidence.values(), services)
    progress = [
        InquiryStanding(
            sub_question=inquiry.sub_question,
            facts=facts,
            tried=inquiry.tried,
            reflection=inquiry.reflection,
            sources=len({state.evidence[each].source_id for fact in facts for each in fact.evidence}),
            rounds_left=rounds_left(inquiry, services) if may_continue else 0,
            dry=inquiry.dry,
        )
        for inquiry, facts in zip(state.in_plan_order, state.findings, strict=True)
    ]
    return Evaluating(
        assignment=state.assignment,
        progress=progress,
        known=state.known,
        origins={key: _origin(sources[passage.source_id].url) for key, passage in state.evidence.items()},
        holdings=state.holdings,
        room=max(effort.sub_questions - len(progress), 0) if may_continue else 0,
        wants_outline="findings" in services.job.request.approve,
        missing_types=await missing_types(state, services),
    )


def _origin(url: str) -> str:
    return name_of(url) if is_document(url) else site_of(url)


def _bounded(coverage: Coverage, facts: list[Fact]) -> Coverage:
    """No opinion of the evaluator's makes up for having no facts, and a grid is scored by counting its cells."""
    cells = {cell: found and bool(facts) for cell, found in coverage.cells.items()}
    score = sum(cells.values()) / len(cells) if cells else coverage.score if facts else 0
    gaps = list(dict.fromkeys([*(cell for cell, found in cells.items() if not found), *coverage.gaps]))
    return Coverage(sub_question=coverage.sub_question, score=round(score, 2), gaps=gaps, cells=cells)


async def _send_out(evaluation: Evaluation, evaluating: Evaluating, state: State, services: Services) -> bool:
    """Give the sub-questions that lack something their next moves, and add those that the findings raised."""
    for inquiry, coverage, queries in zip(
        state.in_plan_order, evaluation.coverage, evaluation.next_queries, strict=True
    ):
        wanting = is_weak(coverage) or bool(evaluating.missing_types)
        inquiry.moves = _next_moves(inquiry, coverage.gaps, queries, wanting, services)
        inquiry.gaps = coverage.gaps if inquiry.moves else inquiry.gaps
    planned = {each.question.casefold() for each in state.plan.sub_questions}
    added = [each for each in evaluation.new_sub_questions if each.question.casefold() not in planned]
    if added := added[: evaluating.room]:
        await adopt_plan([*state.plan.sub_questions, *added], state, services)
    return bool(added) or any(inquiry.has_leads for inquiry in state.in_plan_order)


def _next_moves(inquiry: Inquiry, gaps: list[str], queries: list[str], wanting: bool, services: Services) -> Moves:
    """Named gaps get one look whatever the score: in the sources at hand, and by a search while rounds are left."""
    is_due_a_look = bool(gaps) and not inquiry.gaps and not inquiry.halt
    searches = untried(queries, inquiry.tried) if (wanting or is_due_a_look) and rounds_left(inquiry, services) else []
    words = (queries or gaps)[:MOST_GAPS] if is_due_a_look and inquiry.facts and not searches else []
    return Moves(queries=searches, lookups=[Lookup(words=each) for each in words])
