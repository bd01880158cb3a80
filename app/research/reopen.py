"""Reopen: a retry takes up again what an outage or the budget cut short, and nothing else."""

from app.domain.ports import Services
from app.domain.report import Sentence
from app.domain.thread import Job
from app.research.judging import budget_reason
from app.research.reporting.write import evidence_by_importance, sizes
from app.research.state import Checked, Draft, Inquiry, State
from app.research.stopping import spent_on_research
from app.text.length import count_words

WORTH_REWRITING = 1.2  # times the words of a report that was shortened

# `assemble` gives again those that still hold.
CLOSING_WARNINGS = (
    *("budget", "deadline", "researcher_failed", "evaluator_failed", "writer_failed", "check_failed", "missing_values"),
    *("source_type_missing", "language", "low_coverage", "weak_support", "not_found"),
)


def is_to_reopen(state: State, job: Job) -> bool:
    """A run that stopped with nothing cut short, or while researchers were out, goes on from its checkpoint."""
    inquiries = state.in_plan_order
    was_cut_short = state.outcome or state.halt or any(inquiry.halt for inquiry in inquiries)
    is_past_research = state.wave and not any(inquiry.has_leads for inquiry in inquiries)
    return bool(state.retries < job.retries and is_past_research and was_cut_short)


async def reopen(state: State, services: Services) -> None:
    """The report is left for `reopen_report`, since research that finds nothing new is no reason to write it again."""
    await services.events.withdraw(*CLOSING_WARNINGS)
    state.retries, state.outcome = services.job.retries, None
    state.reported_on = evidence_by_importance(state)
    halted = [inquiry for inquiry in state.in_plan_order if inquiry.halt]
    if (halted or budget_reason([state.stop_reason])) and not spent_on_research(services):
        await services.events.withdraw(*(inquiry.halt.code for inquiry in halted if inquiry.halt))
        for inquiry in halted:
            _send_out_again(inquiry, state)
        _evaluate_again(state)
    elif state.halt:
        _evaluate_again(state)


async def reopen_report(state: State, services: Services) -> None:
    draft, has_news = state.draft, state.reported_on != evidence_by_importance(state)
    state.reported_on = None
    if state.extraction and (has_news or state.extraction.halt):
        state.extraction = None
    if has_news or (draft.halt and (draft.is_digest or state.changing)) or _can_be_longer(state, services):
        state.draft = Draft()
    elif draft.halt or any(sentence.support == "unchecked" for sentence in _sentences(draft)):
        cited = {key for sentence in _sentences(draft) for key in sentence.evidence}
        evidence = evidence_by_importance(state) if draft.halt else []
        draft.unwritten = [key for key in evidence if key not in cited] or evidence
        draft.halt, draft.check_halt, draft.is_final = None, None, False
    else:
        draft.is_final = bool(draft.parts)
    # The check starts its count of revisions afresh, and must not find the rulings of its earlier rounds.
    draft.rounds, state.checks = 0, dict.fromkeys(state.checks, Checked(rulings={}))


def _send_out_again(inquiry: Inquiry, state: State) -> None:
    left, inquiry.unfinished, inquiry.halt = inquiry.unfinished, None, None
    if left is None:  # an earlier release halted it
        state.inquiries[inquiry.index] = Inquiry.starting(inquiry.index, inquiry.sub_question, state.assignment)
        return
    inquiry.rounds, inquiry.dry_rounds, inquiry.results = left.rounds, 0, left.results
    inquiry.moves = left.moves
    inquiry.tried = [query for query in inquiry.tried if query not in left.moves.queries]
    # The extractive analyst may have quoted from them meanwhile.
    inquiry.facts = [
        fact for fact in inquiry.facts if not {each.key for each in left.unread}.intersection(fact.evidence)
    ]
    inquiry.seen = [passage for passage in inquiry.seen if passage not in left.unread]


def _evaluate_again(state: State) -> None:
    state.stop_reason, state.halt = None, None
    state.restarted_at += 1  # the wave that this takes is not one of the run's own


def _can_be_longer(state: State, services: Services) -> bool:
    if not state.draft.shortened:
        return False
    wanted, size = sizes(state, services)
    written = sum(count_words(each.text) for each in _sentences(state.draft))
    return size == wanted or size.words > WORTH_REWRITING * written


def _sentences(draft: Draft) -> list[Sentence]:
    return [sentence for section in draft.sections for sentence in section.sentences]
