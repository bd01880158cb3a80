"""Carries a run from wherever its checkpoint stands to its next question or to its report."""

from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.graph import START
from langgraph.types import Command

from app.domain.judgements import Assignment
from app.domain.ports import Services
from app.domain.request import Reply
from app.domain.thread import Job, Outcome, Pending
from app.research.graph import compiled_graph
from app.research.nodes import Json, dump
from app.research.reopen import is_to_reopen
from app.research.state import Passage, State
from app.research.upgrades import VERSION
from app.text.language import detect_language

# Far above what the caps on rounds and waves allow, with room for a user who revises many times.
MAX_STEPS = 2_000
_INTERRUPT = "__interrupt__"


async def advance(services: Services, checkpointer: BaseCheckpointSaver[Any]) -> Pending | Outcome:
    job = services.job
    graph = compiled_graph().copy({"checkpointer": checkpointer})
    config: RunnableConfig = {"configurable": {"thread_id": job.thread_id}, "recursion_limit": MAX_STEPS}
    saved = await checkpointer.aget_tuple(config)
    values = _values(saved) if saved else {}
    start: Any
    if not saved or values.get("run_id") != job.run_id:
        if saved:
            await checkpointer.adelete_thread(job.thread_id)
        start = _first_state(job)
    elif _can_go_on(values, job) and (await graph.aget_state(config)).tasks:
        reply = _reply(job, saved)
        start = Command(resume={reply.in_reply_to: dump(reply)}) if reply else None
    else:  # another release's checkpoint, one at a step that is gone, or one to reopen
        start = dump(State.model_validate(values | {"answer": _reply(job, saved)}))
    state = await graph.ainvoke(start, config, context=services, durability="sync")
    if waiting := state.get(_INTERRUPT):
        return Pending.model_validate(waiting[0].value | {"id": waiting[0].id})
    return Outcome.model_validate(state["outcome"])


def _can_go_on(values: Json, job: Job) -> bool:
    return values.get("version") == VERSION and not (job.retries and is_to_reopen(State.model_validate(values), job))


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


def _first_state(job: Job) -> Json:
    request, earlier = job.request, job.earlier
    language = earlier.language if earlier else request.language or detect_language(request.query)
    assignment = Assignment(request.query, request.query, language, job.today, request.instructions)
    state = State(version=VERSION, run_id=job.run_id, conversation=job.conversation, assignment=assignment)
    if earlier:
        state.evidence = {each.id: Passage(each.source_id, each.start, each.end) for each in earlier.evidence}
        state.known = earlier.facts
    return dump(state)
