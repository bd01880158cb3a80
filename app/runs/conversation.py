"""What a reply means to a thread, and how both sides read in the conversation."""

import json

from app.domain.errors import InvalidInput, WrongState
from app.domain.events import MessageEvent
from app.domain.report import Report, Sentence
from app.domain.request import Reply, ResearchRequest
from app.domain.thread import Pending


def check_answer(pending: Pending, reply: Reply) -> None:
    if reply.in_reply_to not in (None, pending.id):
        raise WrongState(f"That question is no longer open. The thread now waits for {pending.id!r}.")
    if "mode" in reply.model_dump(exclude_defaults=True):
        raise WrongState("The thread waits for a reply, and `mode` is for a follow-up after its end.")
    if pending.kind == "clarification" and (reply.approve or reply.sub_questions):
        raise InvalidInput("The thread asked a question, and has no plan to approve or edit yet. Answer in `content`.")


def follow_up_request(earlier: ResearchRequest, run_id: str, reply: Reply) -> ResearchRequest:
    """The thread's options with the new question."""
    if reply.in_reply_to not in (None, run_id):
        raise WrongState(f"That question is no longer open: the run has ended. To follow up, reply to {run_id!r}.")
    if reply.approve or reply.sub_questions or not reply.content:
        raise WrongState("The run has ended, so there is nothing to approve or edit. Ask a follow-up in `content`.")
    return earlier.followed_by(reply.content, reply.mode)


def user_message(reply: Reply) -> MessageEvent:
    plan = "\n".join(f"{number}. {question}" for number, question in enumerate(reply.sub_questions or [], 1))
    parts = [reply.content, plan, "Approved." if reply.approve else None]
    return MessageEvent(role="user", content="\n\n".join(filter(None, parts)))


def closing_message(report: Report) -> MessageEvent:
    """The report's opening, without its tables, and with the marks that it has in the report."""
    opening = sorted(report.sections, key=lambda section: section.role != "summary")[:1]
    prose = (one for section in opening for block in section.blocks if block.type != "table" for one in block.sentences)
    otherwise = report.title if report.data is None else json.dumps(report.data, ensure_ascii=False)
    return MessageEvent(role="assistant", content=" ".join(_marked(one, report) for one in prose) or otherwise)


def _marked(sentence: Sentence, report: Report) -> str:
    if sentence.kind == "remark" or sentence.support == "supported":
        return sentence.text
    return f"{sentence.text} ({': '.join(filter(None, (getattr(report.labels, sentence.support), sentence.reason)))})"
