import asyncio
import logging
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from app.domain.errors import ProviderError
from app.domain.waiting import ProviderDown
from app.providers.mcp.records import records_in

SERVER = str(Path(__file__).with_name("mcp_server.py"))
STDIO = {"command": sys.executable, "args": [SERVER], "env": {"NOTES_TOKEN": "a-secret-token"}}
ASK = {"searchTool": "ask"}
FIND_AND_READ = {"searchTool": "find_notes", "queryArgument": "q", "fetchTool": "read_note", "fetchArgument": "id"}


@contextmanager
def http_server(listener, kind="http"):
    fd = listener.fileno()
    with subprocess.Popen([sys.executable, SERVER, str(fd), kind], pass_fds=[fd]) as process:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/{'sse' if kind == 'sse' else 'mcp'}"
        try:
            yield {"type": kind, "url": url, "headers": {"Authorization": "Bearer right-token"}}
        finally:
            process.kill()


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        yield listening


@pytest.fixture(scope="module")
def http():
    with socket.create_server(("127.0.0.1", 0)) as listening, http_server(listening) as entry:
        yield entry


@pytest.fixture
def notes(searcher):
    return lambda entry, request=None, **settings: searcher(
        {"providers": ["notes"]} | (request or {}), mcp_servers={"mcpServers": {"notes": entry}}, **settings
    )


def process_of(results):
    return int(results.pages[0].text.split()[1])


async def test_structured_results_are_read_whole_by_the_fetch_tool_or_else_by_their_snippet(notes, http, meter):
    search = await notes(http | FIND_AND_READ, {"allowed_domains": ["energy.example"]})
    assert [(page.title, page.text, page.provider) for page in (await search()).pages] == [
        ("Note n1", "The barrage at La Rance has produced tidal power since 1966.", "notes"),
        ("Note lost", "About tidal power.", "notes"),
    ]
    assert meter.searches == 1


async def test_text_results_get_a_url_that_is_stable_and_distinct_for_each_content(notes, http):
    search = await notes(http | ASK | {"searchArguments": {"shelf": "B"}})
    first, again, other = [(await search(text)).pages[0] for text in ("tides", "tides", "waves")]
    assert first.text.endswith("read about tides on the shelf B.")
    assert first.url.startswith("mcp://notes/")
    assert first.url == again.url != other.url


async def test_a_stdio_server_is_kept_through_errors_replaced_when_it_dies_and_stopped_at_the_end(notes, stack):
    search = await notes(STDIO | ASK)
    first = process_of(await search())
    with pytest.raises(ProviderError, match=r"the token \*\*\* has expired"):
        await search("fail")
    assert process_of(await search()) == first

    psutil.Process(first).kill()
    second = process_of(await search())
    assert second != first

    await stack.aclose()
    assert not psutil.pid_exists(second)


async def test_a_server_that_dies_during_a_search_is_a_failure(notes):
    with pytest.raises(ProviderError, match="'notes' closed the connection"):
        await (await notes(STDIO | ASK))("die")


async def test_a_server_that_hangs_is_a_failure_and_the_next_search_works(notes, http):
    await (await notes(http | ASK))()  # so that the server's start does not count against the short limit
    search = await notes(http | ASK, search_timeout=2)
    with pytest.raises(ProviderError, match="did not answer within 2 s"):
        await search("hang")
    assert (await search()).pages


async def test_a_server_on_the_older_sse_transport_is_searched(notes, listener):
    with http_server(listener, "sse") as entry:
        assert "read about tidal power" in (await (await notes(entry | ASK))()).pages[0].text


async def answer_503(reader, writer):
    await reader.read(65_536)
    writer.write(b"HTTP/1.1 503 Service Unavailable\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
    await reader.read()
    writer.close()


async def test_an_http_server_that_is_down_is_worth_waiting_for_and_is_reconnected(notes, listener):
    with http_server(listener) as entry:
        search = await notes(entry | ASK)
        first = process_of(await search())
    overloaded = await asyncio.start_server(answer_503, sock=listener.dup())
    with pytest.raises(ProviderDown, match="HTTP 503"):
        await search()
    overloaded.close()
    with http_server(listener):
        assert process_of(await search()) != first


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"searchTool": "search"}, "no tool 'search', only find_notes, read_note, ask"),
        ({"searchTool": "find_notes"}, "find_notes has no argument 'query', only q"),
        ({"headers": {"Authorization": "Bearer wrong-token"}}, "refused the key.*401"),
        ({"url": None, "command": "/no/such/program"}, "No such file"),
    ],
)
async def test_a_wrong_entry_fails_with_what_to_change(notes, http, mistake, message):
    with pytest.raises(ProviderError, match=f"{message}.*RESEARCH_MCP_SERVERS") as refusal:
        await (await notes(http | ASK | mistake))()
    assert not refusal.value.retryable


async def test_a_key_in_the_server_s_url_is_never_logged(notes, http, caplog):
    for logger in ("", "httpx", "httpx2"):  # a server started by an earlier test has quietened the last two
        caplog.set_level(logging.DEBUG, logger)
    await (await notes(http | ASK | {"url": http["url"] + "?key=a-key-in-the-url"}))()
    assert "HTTP Request" in caplog.text
    assert "a-key-in-the-url" not in caplog.text


@pytest.mark.parametrize(
    "reply",
    [
        {"results": [{"title": "Tides", "url": "https://a.example/", "text": "They rise."}]},
        {"result": '{"data": {"web": [{"Title": "Tides", "link": "https://a.example/", "markdown": "They rise."}]}}'},
        {"total": 1, "pages": [{"name": "Tides", "uri": "https://a.example/", "body": "They rise."}]},
        '{"title": "Tides", "url": "https://a.example/", "content": "They rise."}',
        "Detailed Results:\n\nTitle: Tides\nURL: https://a.example/\nContent: They rise.\n",
    ],
)
def test_results_are_found_in_the_shapes_that_servers_use(reply):
    found = [(record.title, record.url, record.text) for record in records_in([reply])]
    assert found == [("Tides", "https://a.example/", "They rise.")]


@pytest.mark.parametrize("reply", [{"result": []}, {"query": "x", "results": []}, "[]", "", "No results found for x."])
def test_an_empty_reply_holds_no_result(reply):
    assert list(records_in([reply])) == []


def test_a_row_of_data_is_read_as_its_fields():
    [record] = records_in([{"id": 7, "name": "Turbine", "price": 1200, "tags": ["tidal"], "score": 0.9}])
    assert record.summary == 'Turbine\nprice: 1200\ntags: ["tidal"]'
