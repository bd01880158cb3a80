import asyncio
import operator
from typing import Annotated, TypedDict

import pytest
from langgraph.graph import START, StateGraph

from app.domain.errors import LeaseLost, ModelError, NotFound
from app.domain.events import PlanEvent, SearchEvent, WarningEvent
from app.domain.plan import SubQuestion
from app.domain.request import Reply
from app.domain.sources import MAX_SOURCE_CHARS, Page
from app.runs.checkpoints import LeasedCheckpointer
from app.runs.events import LeasedEvents
from app.runs.sources import LeasedSources


def page(url="https://example.org/a", text="Text."):
    return Page(url=url, title="A", text=text, provider="web")


def search(query):
    return SearchEvent(sub_question=0, round=1, query=query, results=1)


class Steps(TypedDict):
    done: Annotated[list[str], operator.add]


class Branches(Steps):
    given: list[str]


async def run_steps(thread_id, checkpointer, step):
    """A graph of two nodes, started or resumed."""
    graph = StateGraph(Steps).add_sequence([(name, lambda _, name=name: {"done": [step(name)]}) for name in "ab"])
    compiled = graph.add_edge(START, "a").compile(checkpointer)
    config = {"configurable": {"thread_id": thread_id}}
    resumed = (await compiled.aget_state(config)).created_at
    return await compiled.ainvoke(None if resumed else {"done": []}, config, durability="sync")


async def test_parallel_and_replayed_steps_log_each_event_once_with_no_gap(bench):
    async def script(services, _):
        for _replay in range(2):
            await services.events.enter("plan", "planning", brief="The\x00brief")
            await services.events.emit("planned", PlanEvent(sub_questions=[SubQuestion(question="What?")]))
            await services.events.enter("research", "researching")
            warning = WarningEvent(code="slow", message="Slow.")
            await asyncio.gather(*(services.events.emit(key, search(key), warning) for key in "abcabc"))
        return bench.outcome()

    thread = await bench.run(script)
    log = await bench.log(thread.thread_id)

    assert [event.id for event in log] == list(range(1, thread.last_event_id + 1))
    assert sorted(event.data["query"] for event in log if event.name == "search") == ["a", "b", "c"]
    assert [event.name for event in log].count("warning") == len(thread.warnings) == 1
    assert [event.data["phase"] for event in log if event.name == "status"][2:-1] == ["planning", "researching"]
    assert (thread.brief, thread.plan.sub_questions[0].question) == ("The brief", "What?")
    assert {event.data["run_id"] for event in log} == {thread.run_id}


async def test_the_first_snapshot_of_a_page_stands_for_a_run_and_the_next_run_gets_the_new_text(bench):
    added = []

    async def script(services, _):
        text = services.job.request.query
        pages = [page(text=f"{text} 1"), page("https://example.org/a?utm_source=x#top", f"{text} 2")]
        for sources in await asyncio.gather(services.sources.add(pages), services.sources.add(pages[::-1])):
            added.extend(sources)
        return bench.outcome()

    await bench.work(script)
    thread_id = (await bench.rested(await bench.start())).thread_id
    await bench.threads.reply("acme", thread_id, Reply(content="More"))
    await bench.rested(thread_id)

    assert [source.text for source in added] == ["Why? 1"] * 4 + ["More 1"] * 4
    assert [await bench.threads.source("acme", thread_id, each.id) for each in added] == added
    for tenant, thread in (("other", thread_id), ("acme", await bench.start())):
        with pytest.raises(NotFound):
            await bench.threads.source(tenant, thread, added[0].id)


async def test_a_snapshot_is_bounded_and_holds_any_text(bench):
    thread_id = await bench.start()
    sources = LeasedSources(await bench.claim())

    [added] = await sources.add([page(text="😀\x00\ud800中" * MAX_SOURCE_CHARS)])

    stored = await bench.threads.source("acme", thread_id, added.id)
    assert (len(stored.text), stored.text[:4]) == (MAX_SOURCE_CHARS, "😀 \ufffd中")


async def test_a_lost_lease_can_write_nothing(bench):
    thread_id = await bench.start()
    old = await bench.claim()
    await bench.threads.cancel("acme", thread_id)
    await bench.threads.retry("acme", thread_id)
    await bench.claim()
    before = await bench.threads.get("acme", thread_id)

    for write in (
        LeasedEvents(old).emit("key", search("late")),
        LeasedEvents(old).enter("key", "reporting"),
        LeasedSources(old).add([page()]),
        run_steps(thread_id, LeasedCheckpointer(old), str),
    ):
        with pytest.raises(LeaseLost):
            await write

    assert await bench.threads.get("acme", thread_id) == before
    assert await bench.count("sources") == await bench.count("checkpoints") == 0


async def test_checkpoints_serve_a_retry_and_go_once_the_report_is_stored(bench):
    calls = []

    def step(name):
        calls.append(name)
        if calls == ["a", "b"]:
            raise ModelError("Down.")
        return name

    async def script(services, checkpointer):
        state = await run_steps(services.job.thread_id, checkpointer, step)
        return bench.outcome("".join(state["done"]))

    await bench.work(script)
    thread_id = (await bench.rested(await bench.start())).thread_id
    await bench.threads.retry("acme", thread_id)

    assert (await bench.rested(thread_id)).report.markdown == "ab"
    assert calls == ["a", "b", "b"]
    assert await bench.count("checkpoints") == 0


@pytest.mark.parametrize("failing", ["x1", "x2", "y2", "after"])
async def test_a_retry_repeats_no_finished_step_of_any_branch(bench, failing):
    calls = []

    def node(name):
        async def step(state):
            calls.append(name)
            if name == failing and calls.count(name) == 1:
                await bench.until(lambda: {"x2", "y2"} & set(calls) - {name} and "plain" in calls)
                await asyncio.sleep(0.3)
                raise ModelError("Down.")
            assert state["given"] == ["input"]
            return {"done": [name]}

        return name, step

    graph = StateGraph(Branches).add_node(*node("plain")).add_node(*node("after"))
    for name in "xy":
        steps = StateGraph(Branches, output_schema=Steps).add_sequence([node(f"{name}1"), node(f"{name}2")])
        graph.add_node(name, steps.add_edge(START, f"{name}1").compile()).add_edge(START, name)
    graph.add_edge(START, "plain").add_edge(["x", "y", "plain"], "after")

    async def script(services, checkpointer):
        start = None if services.job.retries else {"given": ["input"]}
        config = {"configurable": {"thread_id": services.job.thread_id}}
        state = await graph.compile(checkpointer).ainvoke(start, config, durability="sync")
        return bench.outcome(" ".join(sorted(state["done"])))

    await bench.work(script)
    thread_id = (await bench.rested(await bench.start())).thread_id
    await bench.threads.retry("acme", thread_id)

    assert (await bench.rested(thread_id)).report.markdown == "after plain x1 x2 y1 y2"
    assert sorted(calls) == sorted(["after", "plain", "x1", "x2", "y1", "y2", failing])


async def test_deleting_a_thread_removes_all_that_it_stored(bench):
    thread_id = await bench.start(metadata={"a": 1}, webhook_url="https://example.org/hook")
    lease = await bench.claim()
    await LeasedSources(lease).add([page()])
    await run_steps(thread_id, LeasedCheckpointer(lease), str)
    await bench.threads.cancel("acme", thread_id)
    tables = ("threads", "runs", "events", "sources", "labels", "outbox", "checkpoints")
    assert all([await bench.count(table) for table in tables])

    await bench.threads.delete("acme", thread_id)

    assert not any([await bench.count(table) for table in tables])
