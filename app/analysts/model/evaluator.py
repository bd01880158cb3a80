"""The planner's judgement of the findings: coverage and conflicts."""

from itertools import zip_longest

from app.analysts.client import Call
from app.analysts.model import prompts
from app.analysts.model.listing import Role, briefing, labelled, lines, numbered, pointed_at, searched
from app.analysts.model.planner import as_queries, as_sub_question
from app.analysts.model.replies import Dispute, EvaluateReply, Score
from app.domain.judgements import Evaluating, Evaluation, InquiryStanding
from app.domain.report import STATES, Conflict, Coverage, Fact, Position
from app.text.length import shorten

MOST_FACTS = 10  # of one sub-question; its reflection speaks for the rest
FACT_CHARS = 300
QUOTE_CHARS = 140
REFLECTION_CHARS = 900


class Evaluator(Role):
    async def evaluate(self, evaluating: Evaluating) -> Evaluation:
        tagged = _in_turns(evaluating)
        standing = [_standing(number, progress) for number, progress in enumerate(evaluating.progress, 1)]
        call = Call(
            role="planner",
            stage="report",
            system=prompts.EVALUATE,
            head=lines(
                briefing(evaluating.assignment, for_writing=True), searched(evaluating.holdings), *standing, "Facts:"
            ),
            items=numbered(f"{tag} {_fact(fact, evaluating)}" for tag, fact in tagged),
            tail=lines(
                labelled("Required source types not yet found", evaluating.missing_types),
                f"Room for new sub-questions: {evaluating.room}.",
                "Give an outline." if evaluating.wants_outline else "",
            ),
            reply=EvaluateReply,
            output_tokens=300 + 80 * len(standing) + 150 * evaluating.wants_outline,
            accept=lambda reply: _complaint(reply, len(standing)),
        )
        answer = await self.client.ask(call)
        return _evaluation(answer.value, evaluating, [fact for _, fact in tagged[: answer.shown]])


def _in_turns(evaluating: Evaluating) -> list[tuple[str, Fact]]:
    """A fact from each sub-question in turn, so that a small window costs each its last facts and none all."""
    groups = [[(f"Q{number}", fact) for fact in _noted(each)] for number, each in enumerate(evaluating.progress, 1)]
    groups.append([("Earlier", fact) for fact in evaluating.known])
    return [pair for turn in zip_longest(*groups) for pair in turn if pair]


def _noted(progress: InquiryStanding) -> list[Fact]:
    """One sentence says little of a kept passage, so those stand in only for a researcher who took no notes."""
    return ([fact for fact in progress.facts if fact.predicate != STATES] or progress.facts)[:MOST_FACTS]


def _fact(fact: Fact, evaluating: Evaluating) -> str:
    notes = [*dict.fromkeys(evaluating.origins[key] for key in fact.evidence), *["opinion"] * (fact.kind == "opinion")]
    said = f"“{shorten(fact.object, QUOTE_CHARS)}”" if fact.predicate == STATES else shorten(fact.statement, FACT_CHARS)
    return f"{said} ({', '.join(notes)})"


def _standing(number: int, progress: InquiryStanding) -> str:
    sub_question, kept = progress.sub_question, {key for fact in progress.facts for key in fact.evidence}
    return lines(
        f"Q{number}: {sub_question.question}",
        labelled("  Cells", (f"{place}. {cell}" for place, cell in enumerate(sub_question.cells, 1))),
        f"  Sources: {progress.sources} of {sub_question.sources_needed} needed. Rounds left: {progress.rounds_left}."
        + " Dry." * progress.dry,
        f"  Passages kept: {len(kept)}.",
        labelled("  Tried", progress.tried if progress.rounds_left else []),
        labelled("  Researcher", filter(None, [shorten(progress.reflection, REFLECTION_CHARS)])),
    )


def _complaint(reply: EvaluateReply, sub_questions: int) -> str | None:
    if sub_questions and not reply.coverage:
        return f"`coverage` needs an entry for each sub-question, with q from 1 to {sub_questions}."
    if any(not 0 <= row.score <= 1 for row in reply.coverage):
        return "A score is from 0 to 1."
    return None


def _evaluation(reply: EvaluateReply, evaluating: Evaluating, shown: list[Fact]) -> Evaluation:
    scores = _scores(reply.coverage, len(evaluating.progress))
    conflicts = [_conflict(dispute, shown) for dispute in reply.conflicts]
    return Evaluation(
        coverage=list(map(_coverage, scores, evaluating.progress)),
        next_queries=[as_queries(score.queries) for score in scores],
        new_sub_questions=[as_sub_question(each) for each in reply.new_sub_questions if each.question],
        conflicts=[conflict for conflict in conflicts if conflict.topic and len(conflict.positions) > 1],
        outline=list(filter(None, reply.outline)) if evaluating.wants_outline else [],
        calculation=(reply.calculation or "").strip() or None,
    )


def _scores(given: list[Score], sub_questions: int) -> list[Score]:
    """By their numbers, or by their order where a model has counted from 0 or not at all."""
    by_number = {score.q: score for score in given}
    if len(given) == sub_questions and by_number.keys() != set(range(1, sub_questions + 1)):
        return given
    return [by_number.get(q) or Score(q=q, score=0) for q in range(1, sub_questions + 1)]


def _coverage(score: Score, progress: InquiryStanding) -> Coverage:
    cells = progress.sub_question.cells
    filled = pointed_at(score.filled_cells, cells)
    return Coverage(
        sub_question=progress.sub_question.question,
        score=score.score,
        gaps=list(filter(None, score.gaps)),
        cells={cell: cell in filled for cell in cells},
    )


def _conflict(dispute: Dispute, shown: list[Fact]) -> Conflict:
    sides = [Position(statement=side.statement, evidence=_evidence(side.facts, shown)) for side in dispute.positions]
    return Conflict(topic=dispute.topic, positions=[side for side in sides if side.statement and side.evidence])


def _evidence(numbers: list[int], shown: list[Fact]) -> list[str]:
    return list(dict.fromkeys(key for fact in pointed_at(numbers, shown) for key in fact.evidence))
