"""Stopping: whether another wave may set out, and if none does, why."""

from app.domain.ports import Services
from app.domain.report import SUFFICIENT_COVERAGE, Coverage
from app.domain.thread import StopReason
from app.research.dispatch import chars_left, sources_left
from app.research.effort import LEAST_READING_CHARS, LEAST_STEP_CHARS, effort_for, reading_chars
from app.research.judging import analysts_allowance, budget_reason
from app.research.state import DRY_ROUNDS, Inquiry, State

# With less time than this for research, another wave would be cut off before it had read anything.
WAVE_SECONDS = 8


def can_search_on(state: State, services: Services) -> bool:
    return barrier_to_wave(state, services) is None and any(rounds_left(each, services) for each in state.in_plan_order)


def spent_on_research(services: Services) -> StopReason | None:
    """The ceiling that leaves no room for another wave, if one does."""
    effort, left = effort_for(services.job.request), services.meter.left("research")
    if left.seconds is not None and left.seconds < WAVE_SECONDS:
        return "deadline"
    tokens = analysts_allowance(services, "research").tokens
    if left.searches == 0 or reading_chars(effort, tokens) < LEAST_READING_CHARS:
        return "budget"
    return None


def barrier_to_wave(state: State, services: Services) -> StopReason | None:
    """The limit that rules out another wave, if one does."""
    effort = effort_for(services.job.request)
    if spent := _budget_reason(state) or spent_on_research(services):
        return spent
    if sources_left(state, services) <= 0:
        return "max_sources"
    waves = max(effort.waves, effort.rounds) + state.sent_back
    is_read_out = state.wave > 1 and chars_left(state, services) < LEAST_STEP_CHARS
    return "max_rounds" if is_read_out or state.wave - state.restarted_at >= waves else None


def _budget_reason(state: State) -> StopReason | None:
    return budget_reason(inquiry.halt.code for inquiry in state.in_plan_order if inquiry.halt)


def rounds_left(inquiry: Inquiry, services: Services) -> int:
    """A dry line gets one round with a new strategy, and no more if that is dry too."""
    if inquiry.halt or inquiry.dry_rounds > DRY_ROUNDS:
        return 0
    return effort_for(services.job.request).rounds - inquiry.rounds


def why_stopped(barrier: StopReason | None, state: State, services: Services) -> StopReason:
    if spent := _budget_reason(state):
        return spent
    weak = [each for each, row in zip(state.in_plan_order, state.evaluation.coverage, strict=False) if is_weak(row)]
    if not weak:
        return "sufficient"
    if barrier not in (None, "max_rounds"):
        return barrier
    rounds = effort_for(services.job.request).rounds
    out_of_rounds = any(not each.dry and (barrier or each.rounds >= rounds) for each in weak)
    return "max_rounds" if out_of_rounds else "stuck"


def is_weak(coverage: Coverage) -> bool:
    return coverage.score < SUFFICIENT_COVERAGE or not all(coverage.cells.values())
