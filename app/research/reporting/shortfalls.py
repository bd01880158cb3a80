"""Says what happened: what makes a report `incomplete`, and what else its caller and its reader should know."""

from statistics import fmean

from app.domain.notice import Failure, Notice
from app.domain.report import SUFFICIENT_COVERAGE, Block, Claim, Section, Sentence
from app.domain.sources import SourceType
from app.domain.thread import StopReason
from app.research.judging import budget_reason, is_budget
from app.research.state import State
from app.research.wording import Wording
from app.text.language import is_written_in


def stop_reason(state: State) -> StopReason:
    """A budget that ran out at any step outranks the reason for which research stopped."""
    spent = budget_reason([state.stop_reason, *(halt.code for halt in _halts(state))])
    return spent or state.stop_reason or "sufficient"


def shortfalls(state: State, claims: list[Claim]) -> list[Notice]:
    """Each of these makes the report `incomplete`."""
    notices = []
    if reason := budget_reason([stop_reason(state)]):
        notices.append(Notice(code=reason, message=_budget_message(state)))
    if state.halt and not is_budget(state.halt):
        message = f"Coverage was worked out without the model. {state.halt.message}"
        notices.append(Notice(code="evaluator_failed", message=message))
    for inquiry in state.in_plan_order:
        if inquiry.halt and not is_budget(inquiry.halt):
            message = f"Research on “{inquiry.sub_question.question}” was cut short. {inquiry.halt.message}"
            notices.append(Notice(code="researcher_failed", message=message))
    if (halt := state.draft.halt) and not is_budget(halt):
        outcome = "is a digest" if state.draft.is_digest else "is unfinished"
        notices.append(Notice(code="writer_failed", message=f"The report {outcome}. {halt.message}"))
    if (unchecked := [each for each in claims if each.support == "unchecked"]) and not is_budget(
        state.draft.check_halt
    ):
        cause = state.draft.check_halt.message if state.draft.check_halt else unchecked[0].reason
        message = f"{len(unchecked)} of {len(claims)} claims are marked unchecked. {cause}"
        notices.append(Notice(code="check_failed", message=message))
    if state.extraction and state.extraction.halt and not is_budget(state.extraction.halt):
        notices.append(Notice(code="writer_failed", message=f"`data` was not filled. {state.extraction.halt.message}"))
    if state.extraction and state.extraction.missing:
        fields = ", ".join(state.extraction.missing)
        message = f"No supported value that `output_schema` accepts was found for {fields}."
        notices.append(Notice(code="missing_values", message=message))
    return notices


def caveats(state: State, claims: list[Claim], missing_types: list[SourceType]) -> list[Notice]:
    notices = [
        Notice(code="source_type_missing", message=f"No source of the required type {kind} was found.")
        for kind in missing_types
    ]
    drifted = sum(not is_written_in(claim.text, state.assignment.language) for claim in claims)
    if 2 * drifted > len(claims) and not state.draft.is_digest:
        notices.append(Notice(code="language", message="The model did not write the report in the language asked for."))
    if (score := fmean([row.score for row in state.evaluation.coverage] or [1])) < SUFFICIENT_COVERAGE:
        notices.append(Notice(code="low_coverage", message=f"The sources cover {int(100 * score)}% of the question."))
    if 2 * (supported := sum(claim.support == "supported" for claim in claims)) < len(claims):
        notices.append(
            Notice(code="weak_support", message=f"Only {supported} of {len(claims)} claims passed the check.")
        )
    return notices


def _halts(state: State) -> list[Failure]:
    parts = [state, *state.in_plan_order, state.draft, state.extraction]
    return [
        halt for halt in (*(part.halt for part in parts if part), state.draft.check_halt, state.draft.shortened) if halt
    ]


def _budget_message(state: State) -> str:
    questions = [inquiry.sub_question.question for inquiry in state.in_plan_order if is_budget(inquiry.halt)]
    parts = ["The budget did not cover all the work."]
    if questions:
        parts.append(f"Research cut short: {'; '.join(questions)}")
    if is_budget(state.draft.halt) or is_budget(state.draft.check_halt):
        parts.append("The report was not fully written or checked.")
    parts += [
        f"{halt.message.rstrip('.')}." for halt in (state.halt, state.draft.shortened) if halt and is_budget(halt)
    ]
    return " ".join(parts)


def remarks(*texts: str) -> list[Sentence]:
    return [Sentence(text=text, kind="remark", support="supported") for text in texts]


def gaps_section(state: State, reason: StopReason, missing_types: list[SourceType], wording: Wording) -> Section:
    """An author says for itself what it did not find. A digest cannot."""
    draft = state.draft
    weak = [
        row.sub_question for row in state.evaluation.coverage if row.score < SUFFICIENT_COVERAGE and draft.is_digest
    ]
    lines = [
        *([wording.over_budget] if reason in ("budget", "deadline") else []),
        *([wording.unfinished] if draft.halt and not draft.is_digest else []),
        *(wording.little_found.format(question=question) for question in weak),
        *(wording.cut_short.format(question=each.sub_question.question) for each in state.in_plan_order if each.halt),
        *(wording.missing_type.format(type=f"`{kind}`") for kind in missing_types),
    ]
    if state.extraction and state.extraction.missing:
        lines.append(wording.missing_value.format(fields=", ".join(f"`{each}`" for each in state.extraction.missing)))
    return Section(heading=wording.gaps, role="gaps", blocks=[Block(type="bullets", sentences=remarks(*lines))])
