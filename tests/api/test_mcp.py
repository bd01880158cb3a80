"""The MCP server, through the real client."""

import itertools
import json
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from app.domain.request import ResearchRequest
from tests.serving import Server

QUESTION = "Which XQZ setting aborts a statement that waits too long for a lock?"


@asynccontextmanager
async def connected(server, key, mode="auto", **options):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}, timeout=60, **options) as http,
        Client(streamable_http_client(f"{server.url}/mcp", http_client=http), mode=mode) as client,
    ):
        yield client


async def call(client, tool, progress=None, **arguments):
    result = await client.call_tool(tool, arguments, progress_callback=progress)
    assert not result.is_error, result.content
    return result.structured_content or result.content[0].text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_client_starts_answers_watches_and_reads(server, key, api, outside, mode):
    held, steps = outside.script("search", hang=True), []

    async def progress(number, total, message):
        steps.append((number, message))
        held.release()

    async with connected(server, key, mode) as client:
        thread_id = (await call(client, "start_research", query=QUESTION, depth="quick"))["thread_id"]
        waiting = await call(client, "wait_for_research", thread_id=thread_id)
        assert waiting["pending"]["kind"] == "clarification"
        await call(client, "answer_research", thread_id=thread_id, content="Our PostgreSQL cluster.")
        await held.reached()
        assert (await call(client, "wait_for_research", thread_id=thread_id, seconds=0.05))["status"] == "running"
        assert (await call(client, "wait_for_research", progress, thread_id=thread_id))["status"] == "completed"
        markdown = await call(client, "get_report", thread_id=thread_id)
        data = json.loads(await call(client, "get_report", thread_id=thread_id, format="json"))

    report = api.get(f"/threads/{thread_id}/report").json()
    assert (markdown, data["evidence"]) == (report["markdown"], report["evidence"])
    assert steps == sorted(set(steps))
    assert any(message.startswith("Searched for ") for _, message in steps)


async def test_a_client_verifies_a_text(server, key):
    async with connected(server, key) as client:
        started = await call(client, "verify_text", text="A value without a unit is not read as milliseconds.")
        await call(client, "wait_for_research", thread_id=started["thread_id"])
        marked = await call(client, "get_report", thread_id=started["thread_id"])

    assert "*(contradicted: " in marked


async def test_a_mistake_comes_back_as_a_tool_error_that_names_the_cause(server, key, finished):
    another_tenants = finished[1].removeprefix("/threads/")
    mistakes = [
        ("start_research", {"query": " "}, "query"),
        ("start_research", {"query": "Why?", "providers": ["nowhere"]}, "nowhere"),
        ("start_research", {"query": "Why?", "blocked_domains": ["a.example"]}, "blocked_domains: unknown"),
        ("get_report", {"thread_id": "a", "formatt": "json"}, "formatt: unknown"),
        ("answer_research", {"thread_id": "a"}, "content"),
        ("get_quote", {"thread_id": another_tenants, "evidence_id": "e1"}, "not_found"),
        ("wait_for_research", {"thread_id": "a\x00"}, "not_found"),
        *(
            (tool, {"thread_id": another_tenants}, "not_found")
            for tool in ("wait_for_research", "get_report", "cancel_research")
        ),
    ]
    async with connected(server, key) as client:
        for tool, arguments, named in mistakes:
            result = await client.call_tool(tool, arguments)
            assert result.is_error
            assert named in result.content[0].text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_each_call_may_go_to_another_process(production, mode):
    with Server(production.settings()) as first, Server(production.settings()) as second:
        ports = itertools.cycle([first.port, second.port])

        async def balance(request):
            request.url = request.url.copy_with(port=next(ports))

        async with connected(first, first.new_key(), mode, event_hooks={"request": [balance]}) as client:
            thread_id = (await call(client, "start_research", query=QUESTION))["thread_id"]
            await call(client, "cancel_research", thread_id=thread_id)
            assert (await call(client, "wait_for_research", thread_id=thread_id))["status"] == "cancelled"


async def test_every_field_of_a_request_is_listed_and_reaches_the_run(server, key, api):
    filters = {"excluded_domains": ["a.example"], "published_after": "2024-01-31", "budget": {"max_searches": 2}}
    async with connected(server, key) as client:
        listed = {tool.name: tool.input_schema["properties"] for tool in (await client.list_tools()).tools}
        thread_id = (await call(client, "start_research", query=QUESTION, **filters))["thread_id"]
    assert listed["start_research"].keys() == ResearchRequest.model_fields.keys()
    assert ResearchRequest(**api.get(f"/threads/{thread_id}").json()["request"]) == ResearchRequest(
        query=QUESTION, **filters
    )


async def test_a_read_only_key_lists_collections_and_reads_a_quote_in_its_place_but_starts_nothing(server):
    text = "\n\n".join(
        ["Tides rise. " * 150, "Our lock_timeout setting aborts a statement that waits 9 s.", "Tides fall. " * 150]
    )
    api = server.client(server.new_key("quoted"))
    api.post("/collections/ops/documents", files={"file": ("a.txt", text.encode())})
    thread = api.settled(path := api.start(providers=["ops"]))
    evidence = next(each for each in thread["report"]["evidence"] if "lock_timeout" in each["quote"])
    place = {"thread_id": thread["thread_id"], "evidence_id": evidence["id"]}

    async with connected(server, server.call(server.keys.create("quoted", read_only=True))) as client:
        searchable = await call(client, "list_collections")
        found = await call(client, "get_quote", **place, context_chars=40)
        missing = await client.call_tool("get_quote", place | {"evidence_id": "e999"})
        refused = await client.call_tool("start_research", {"query": QUESTION})

    assert searchable["collections"] == [{"name": "ops", "documents": 1, "first_documents": ["a.txt"]}]
    assert {"web", "ops"} <= set(searchable["providers"])
    stored = api.get(f"{path}/sources/{evidence['source_id']}").json()["text"]
    around = stored[max(evidence["start"] - 40, 0) : evidence["end"] + 40]
    assert found["before"] + found["quote"] + found["after"] == around != evidence["quote"]
    assert "e999" in missing.content[0].text
    assert "read_only_key" in refused.content[0].text


async def test_a_client_searches_the_documents_without_starting_research(server, key, api):
    api.post("/collections/plant/documents", files=[("file", ("notes.md", b"# Valves\n\nIt opens at 412 kelvin."))])
    async with connected(server, key) as client:
        found = await call(client, "search", query="When does the valve open?", documents=["notes"])
    assert [(each["section"], "412 kelvin" in each["text"]) for each in found["passages"]] == [("Valves", True)]
