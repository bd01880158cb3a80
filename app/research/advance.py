"""Carries a run from wherever its checkpoint stands to its next question or to its report."""

from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.graph import START
from langgraph.types import Command

from app.domain.ports import Services
from app.domain.request import Reply
from app.domain.thread import Job, Outcome, Pending
from app.research.graph import REPORT
from app.research.jobs.answer.graph import ANSWER
from app.research.jobs.refresh.graph import REFRESH
from app.research.jobs.verify.graph import VERIFY
from app.research.nodes import Json, dump
from app.research.reopen import CLOSING_WARNINGS
from app.research.upgrades import VERSION, NewerRelease
from app.research.workflow import Workflow

WORKFLOWS: dict[str, Workflow[Any]] = {
    "report": REPORT,
    "answer": ANSWER,
    "verify": VERIFY,
    "refresh": REFRESH,
}

# Far above what the caps on rounds and waves allow, with room for a user who revises many times.
MAX_STEPS = 2_000
_INTERRUPT = "__interrupt__"


async def advance(services: Services, checkpointer: BaseCheckpointSaver[Any]) -> Pending | Outcome:
    job = services.job
    workflow = _workflow_for(job)
    graph = workflow.graph.copy({"checkpointer": checkpointer})
    config: RunnableConfig = {"configurable": {"thread_id": job.thread_id}, "recursion_limit": MAX_STEPS}
    saved = await checkpointer.aget_tuple(config)
    values = _values(saved) if saved else {}
    own = saved if values.get("run_id") == job.run_id else None
    start: Any
    if own and _can_go_on(values, workflow, job) and (await graph.aget_state(config)).tasks:
        reply = _reply(job, own)
        start = Command(resume={reply.in_reply_to: dump(reply)}) if reply else None
    elif own and workflow.is_to_reopen:  # another release's checkpoint, one at a step that is gone, or one to reopen
        start = dump(workflow.state.model_validate(values | {"answer": _reply(job, own)}))
    elif own and values.get("outcome") and values["retries"] == job.retries:  # its worker died after the last step
        return Outcome.model_validate(values["outcome"])
    else:
        if saved:
            await checkpointer.adelete_thread(job.thread_id)
        if own:
            await services.events.withdraw(*CLOSING_WARNINGS)
        start = dump(workflow.first_state(job)) | {"retries": job.retries}
    state = await graph.ainvoke(start, config, context=services, durability="sync")
    if waiting := state.get(_INTERRUPT):
        return Pending.model_validate(waiting[0].value | {"id": waiting[0].id})
    return Outcome.model_validate(state["outcome"])


def _workflow_for(job: Job) -> Workflow[Any]:
    if job.task.kind not in WORKFLOWS:
        raise NewerRelease
    return WORKFLOWS[job.task.kind]


def _can_go_on(values: Json, workflow: Workflow[Any], job: Job) -> bool:
    if values.get("version") != VERSION:
        return False
    return not (
        job.retries and workflow.is_to_reopen and workflow.is_to_reopen(workflow.state.model_validate(values), job)
    )


def _values(saved: CheckpointTuple) -> Json:
    """With an input that no step has taken up yet, and with the researchers that had finished."""
    stored = saved.checkpoint["channel_values"]
    values: Json = stored | stored.get(START, {})
    for _, channel, value in saved.pending_writes or ():
        if channel == "inquiries":
            values[channel] = values.get(channel, {}) | value
    return values


def _reply(job: Job, saved: CheckpointTuple) -> Reply | None:
    """A reply goes to its own question by id, so one that is given again can never answer the next."""
    asked = [each.id for _, channel, value in saved.pending_writes or () if channel == _INTERRUPT for each in value]
    return job.reply if job.reply and job.reply.in_reply_to in asked else None
