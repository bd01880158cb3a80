"""Tables over HTTP, MCP and the command."""

import csv
import io
import json
import signal
import threading

import pytest
from openpyxl import load_workbook

from evals.harness import wait_until
from tests.api.test_mcp import call, connected
from tests.cli.conftest import at_terminal, deepresearch  # noqa: F401
from tests.serving import Server
from tests.tables.conftest import COLUMNS, FIRMS, NOT_STATED, read_the_filing, rows_for

FILE = "Our peers\n\nfirm;documents\nAcme;filing-0.md\nBolt;filing-1*\n"
STAFF = ("--column", "staff:integer=Number of staff", "--depth", "quick")


@pytest.fixture(scope="module")
def server(deploy, shared_standin, filings):
    shared_standin.respond = read_the_filing
    with deploy("embedded", shared_standin) as deployment, Server(deployment.settings(docs_dir=filings)) as served:
        yield served


@pytest.fixture
def key(server):
    return server.new_key()


@pytest.fixture
def api(server, key):
    with server.client(key) as client:
        yield client


def test_a_file_of_rows_comes_back_as_a_workbook(api):
    form = {"files": {"file": ("peers.csv", FILE)}, "data": {"request": json.dumps({"columns": COLUMNS})}}
    started, again = (api.post("/tables", **form, headers={"Idempotency-Key": "a"}) for _ in range(2))
    path = started.headers["Location"]

    table = api.settled(path)
    saved = api.get(path, params={"format": "xlsx"})

    assert (started.status_code, again.headers["Location"], table["status"]) == (202, path, "completed")
    assert "left out: 1" in table["warnings"][0]["message"]
    assert "attachment" in saved.headers["Content-Disposition"]
    sheet = load_workbook(io.BytesIO(saved.content))["Table"]
    assert [cell.value for cell in sheet[3]] == ["Bolt", 321, "Lima", None, "completed"]
    assert (sheet["B3"].comment.text, sheet["D3"].comment.text) == (
        "“The firm employs 321 staff.”\nfiling-1.md",
        NOT_STATED,
    )
    assert api.get(path, params={"offset": 1, "limit": 1}).json()["rows"] == table["rows"][1:]
    assert api.post(
        "/tables", json={"rows": rows_for("Cork"), "columns": COLUMNS}, headers={"Idempotency-Key": "a"}
    ).is_error
    assert api.delete(path).status_code == 204
    assert (api.get(path).status_code, api.get("/tables").json()["tables"]) == (404, [])


def test_the_largest_table_is_taken_and_tables_are_listed_by_the_page(api):
    rows = [{"input": {f"field {n}": "some words" for n in range(12)}}] * 5_000
    ids = [
        api.post("/tables", json={"rows": each, "columns": COLUMNS, "budget": {"max_searches": 1}}).json()["table_id"]
        for each in (rows[:1], rows)
    ]

    first = api.get("/tables", params={"limit": 1}).json()
    second = api.get("/tables", params={"cursor": first["next_cursor"]}).json()

    assert [page["tables"][0]["table_id"] for page in (second, first)] == ids
    assert (first["tables"][0]["counts"]["total"], second["next_cursor"]) == (5_000, None)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"rows": [*rows_for("Acme"), {"input": {"a": 1}, "documents": ["filing-9.md"]}]}, "Row 2: `documents`"),
        ({"rows": [{"input": {"firm": " "}}]}, "rows.0.input: must hold a value"),
        ({"rows": rows_for("Acme") * 5_001}, "at most 5000"),
        ({"columns": {"staff": {"type": "whole"}}}, "`columns` is not a valid JSON Schema at $.staff.type"),
        ({"budget": {"max_tokens": 5}}, "too small"),
        ({"query": "{firm}" * 600, "rows": [{"input": {"firm": "x" * 50}}]}, "Row 1: with its `input` filled in"),
        ({"output_schema": {}}, "output_schema"),
    ],
    ids=["documents", "input", "rows", "columns", "budget", "query", "schema"],
)
def test_a_table_that_could_only_fail_is_refused_with_the_cause(api, fields, cause):
    refused = api.post("/tables", json={"rows": rows_for("Acme"), "columns": COLUMNS} | fields)

    assert (refused.status_code, api.get("/tables").json()["tables"]) == (422, [])
    assert cause in refused.json()["detail"]


async def test_an_agent_starts_a_table_and_reads_it_a_part_at_a_time(server, key, api):
    columns = {"staff": {"$ref": "#/$defs/count", "$defs": {"count": {"type": "integer"}}}}
    async with connected(server, key) as client:
        started = await call(
            client, "start_table", rows=rows_for(*FIRMS), columns=columns, query="How many staff has {Firm}?"
        )
        part = await call(client, "get_table", table_id=started["table_id"], wait_seconds=60, offset=1, limit=1)

    (row,) = part["rows"]
    assert (part["status"], part["next_offset"], row["cells"]["staff"]["value"]) == ("completed", 2, 321)
    assert api.get(f"/threads/{row['thread_id']}").json()["query"] == "How many staff has Bolt?"


def staff_in(text):
    return [(line["staff"], line["row status"]) for line in csv.DictReader(io.StringIO(text))]


def test_the_command_goes_on_where_it_was_interrupted(deepresearch, at_terminal, embedded, standin, filings, tmp_path):  # noqa: F811
    standin.respond = read_the_filing
    (tmp_path / "peers.csv").write_text(FILE)
    command = ("table", "peers.csv", *STAFF, "--docs", filings, "-o", "out.csv")
    embedded.environment["RESEARCH_TENANT_RUNS"] = "1"
    held = standin.script("chat", match="firm: Bolt", hang=True)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs start with it ignored
    threading.Thread(target=lambda: (wait_until(lambda: held.taken), signal.raise_signal(signal.SIGINT))).start()

    stopped = deepresearch(*command)

    assert (stopped.code, "Stopped, with 1 of 2 rows complete" in stopped.err) == (130, True)
    assert staff_in((tmp_path / "out.csv").read_text()) == [("1775", "completed"), ("", "cancelled")]

    held.release()
    standin.meter.reset()
    resumed = at_terminal(*command)

    assert (resumed.code, "2/2" in resumed.err, "━" in resumed.err) == (0, True, True)
    assert staff_in((tmp_path / "out.csv").read_text()) == [("1775", "completed"), ("321", "completed")]
    assert not any(each.mentions("Acme") for each in standin.meter.calls("chat"))
    assert not list((embedded.folder / "data" / "tables").iterdir())


def test_the_command_finishes_a_servers_table_with_a_larger_budget(deepresearch, server, key, api, tmp_path):  # noqa: F811
    (tmp_path / "peers.json").write_text(json.dumps(rows_for("Acme", "Bolt")))
    command = ("table", "peers.json", *STAFF, "--server", server.url, "--api-key", key)

    short, whole = deepresearch(*command, "--max-searches", 1), deepresearch(*command)

    assert (short.code, staff_in(short.out)) == (3, [("1775", "completed"), ("", "failed")])
    assert "1 row: The table's budget ran out" in short.err
    assert (whole.code, staff_in(whole.out)) == (0, [("1775", "completed"), ("321", "completed")])
    assert [each["usage"]["searches"] for each in api.get("/tables").json()["tables"]] == [2]
