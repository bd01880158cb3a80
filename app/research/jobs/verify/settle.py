"""Settle: takes in a round's decisions, and sends back what rests on a claim that did not hold."""

from collections.abc import Iterator, Mapping
from math import ceil

from app.domain.ports import Services
from app.domain.verification import Decision
from app.research.jobs.verify.state import Batch, Standing, VerifyState, given_of, reasons_of
from app.text.given import GivenSentence
from app.text.given.wording import Reasons
from app.text.inline import plain_text

MOST_SENTENCES = 25  # in one call
MOST_ROUNDS = 5
MOST_LENT = 6  # passages of its premises


async def settle(state: VerifyState, services: Services) -> None:
    given, reasons = given_of(services), reasons_of(services)
    for place in range(len(batches_due(state))):
        state.standings |= state.judged[str(place)]
    state.round += 1
    is_last = state.round >= MOST_ROUNDS
    for standing in state.standings.values() if is_last else ():
        standing.is_due = False
    # A claim that falls may bring down others.
    while any(_falls(given.sentences[number - 1], state.standings, reasons, is_last) for number in state.standings):
        pass


def batches_due(state: VerifyState) -> list[Batch]:
    due = [(number, each) for number, each in sorted(state.standings.items()) if each.is_due]
    size = ceil(len(due) / ceil(len(due) / MOST_SENTENCES)) if due else 1
    return [
        Batch(key=f"{state.retries}:{state.round}:{place}", opened=state.opened, standings=dict(due[at : at + size]))
        for place, at in enumerate(range(0, len(due), size))
    ]


def evidence_under(decision: Decision, standings: Mapping[int, Standing]) -> list[str]:
    """Its own, and some of that of the claims that it follows from."""
    lent = [key for each in _premises(decision, standings) if each.decision for key in each.decision.evidence]
    return list(dict.fromkeys([*decision.evidence, *list(dict.fromkeys(lent))[:MOST_LENT]]))


def _falls(sentence: GivenSentence, standings: Mapping[int, Standing], reasons: Reasons, is_last: bool) -> bool:
    standing = standings[sentence.number]
    decision = standing.decision
    if standing.is_due or not decision or decision.verdict != "supported" or not decision.premises:
        return False
    premises = {number: standings[number] for number in decision.premises if number in standings}
    if any(each.is_due for each in _premises(decision, standings)):
        return False
    failed = {number: each.decision for number, each in premises.items() if each.decision and each.decision.has_failed}
    if halt := next((each.halt for each in premises.values() if each.halt), None):
        decision.verdict, standing.halt = "unchecked", halt
    elif failed and "premises" not in standing.notes:
        decision.verdict, decision.reason = "partial", reasons.weak_premise
        faults = " ".join(f"Sentence {number} is {each.verdict}: {each.reason}" for number, each in failed.items())
        standing.shown = evidence_under(decision, standings)
        standing.send_back("premises", f"You found that it follows from other sentences. {faults}")
    elif not (evidence_under(decision, standings) or decision.working):
        decision.verdict, decision.reason = "not_found", reasons.no_premise
        note = "The sentences that you said it follows from have no evidence, so it needs passages of its own."
        standing.send_back("grounds", note, [plain_text(sentence.words)])
    standing.is_due &= not is_last
    return decision.verdict != "supported"


def _premises(decision: Decision, standings: Mapping[int, Standing]) -> Iterator[Standing]:
    """And theirs in turn, each once."""
    numbers = list(decision.premises)
    for number in numbers:
        if standing := standings.get(number):
            yield standing
            numbers += [each for each in standing.decision.premises if each not in numbers] if standing.decision else []
