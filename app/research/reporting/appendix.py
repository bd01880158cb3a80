"""The little that code says in a report: what was cut short or is missing."""

from app.domain.report import SUFFICIENT_COVERAGE, Block, Section, Sentence
from app.domain.sources import SourceType
from app.domain.thread import StopReason
from app.research.state import State
from app.research.wording import Wording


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
