"""Give up: a run with no evidence fails and says why. No report is ever written from a model's memory."""

from app.domain.errors import NoEvidence, ResearchError
from app.domain.ports import Services
from app.research.judging import is_budget
from app.research.state import Inquiry, State


async def give_up(state: State, services: Services) -> None:
    """A retry repeats the step that raised, which is this one; it then starts the search afresh."""
    if state.retries == services.job.retries:
        raise _cause(state, services)
    state.restarted_at, state.given = state.wave, []
    for old in state.in_plan_order:
        state.inquiries[old.index] = Inquiry.starting(old.index, old.sub_question, state.assignment)


def _cause(state: State, services: Services) -> ResearchError:
    inquiries = state.in_plan_order
    if services.tools.provider is None and not state.given:
        message = f"None of the given pages could be read. {' '.join(state.unreadable[:3])}"
        return ResearchError(message, code="fetch_failed", retryable=True)
    halts = [inquiry.halt for inquiry in inquiries if inquiry.halt]
    answered = sum(inquiry.searches_answered for inquiry in inquiries)
    for halt in halts:
        if is_budget(halt):
            return ResearchError(f"{halt.message} before any evidence was found.", code=halt.code)
        if halt.code.startswith("model"):
            return ResearchError(f"No page could be read. {halt.message}", code=halt.code, retryable=halt.retryable)
    if halts and not answered:
        return ResearchError(f"Every search failed. {halts[0].message}", code="search_failed", retryable=True)
    if pages := len({key for inquiry in inquiries for key in inquiry.met}):
        return NoEvidence(f"Nothing in the pages read ({pages}) bears on the question. Try other words or providers.")
    if empty := dict.fromkeys(message for inquiry in inquiries for message in inquiry.empty):
        return NoEvidence(f"{'. '.join(empty)}. Add documents, or choose other providers.")
    return NoEvidence("The searches found nothing. Try other words, other providers or fewer filters.")
