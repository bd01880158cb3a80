"""Each example, run as its docstring says, against a real server with a key."""

import os
import socket
import subprocess
import sys

import httpx
import pytest
from openpyxl import load_workbook

from evals.harness import ROOT, Process, free_port, wait_until
from tests.serving import Server

EXAMPLES = ROOT / "examples"
KEY = "a-key-for-the-examples"
QUESTION = "Which XQZ setting aborts a statement that waits too long for a lock?"
ANSWER = "Our PostgreSQL cluster.\n"


@pytest.fixture(scope="module")
def server(deploy, shared_standin):
    with (
        deploy("embedded", shared_standin) as deployment,
        Server(deployment.settings(api_key=KEY, ping_seconds=0.1)) as served,
    ):
        yield served


@pytest.fixture
def api(server):
    with server.client(KEY) as client:
        yield client


def launch(server, *command):
    environment = os.environ | {"RESEARCH_SERVER": server.url, "RESEARCH_API_KEY": KEY}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*command, QUESTION], env=environment, text=True, **pipes)


def latest_report(api):
    [thread] = api.get("/threads?limit=1").json()["threads"]
    return api.get(f"/threads/{thread['thread_id']}/report").json()["markdown"].strip()


def test_curl_answers_the_question_and_prints_the_report(server, api):
    report, asked = launch(server, EXAMPLES / "curl.sh").communicate(ANSWER)
    assert "XQZ" in asked
    assert report.strip() == latest_report(api)


def test_the_client_resumes_its_stream_after_the_server_restarts(server, api, shared_standin):
    held = shared_standin.script("search", hang=True)
    client = launch(server, sys.executable, EXAMPLES / "client.py")
    client.stdin.write(ANSWER)
    client.stdin.flush()
    wait_until(lambda: held.taken)
    server.stop()
    held.release()
    server.start()
    report, progress = client.communicate()
    assert report.strip() == latest_report(api)
    assert "Reconnecting" in progress
    searches = [line for line in progress.splitlines() if line.startswith("Searched for")]
    assert len(searches) == len(set(searches)) > 0


def test_an_answer_is_printed_with_its_source(server, shared_standin):
    answer, _ = launch(server, sys.executable, EXAMPLES / "answer.py").communicate()
    assert "lock_timeout" in answer
    assert f"(supported)\n  {shared_standin.url}/page/postgres-timeouts" in answer


def test_the_monitor_refreshes_its_report_and_leaves_a_schedule(server, api):
    told, _ = launch(server, sys.executable, EXAMPLES / "monitor.py").communicate("\n")
    [thread] = api.get("/threads?limit=1").json()["threads"]
    assert (thread["kind"], thread["schedule"]["every_hours"], "Changes: 0\n" in told) == ("refresh", 24, True)


def test_a_drafts_false_claim_is_printed_with_what_the_source_says(server, tmp_path):
    draft = tmp_path / "draft.md"
    draft.write_text("The statement_timeout setting aborts any statement. Zero never turns the limit off.")
    example = launch(server, sys.executable, EXAMPLES / "verify.py", draft)
    printed, _ = example.communicate()
    assert printed.startswith("52-83 contradicted: Zero never")
    assert "and zero turns the limit off.”\n1 of 2 claims are supported." in printed
    assert example.returncode == 1


def test_a_table_prints_each_row_with_its_quote_and_is_saved(server, shared_standin, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows, _ = launch(server, sys.executable, EXAMPLES / "table.py").communicate()
    assert rows.count(f"({shared_standin.url}/page/") == 2
    assert load_workbook("table.xlsx")["Table"]["A3"].value == "an idle transaction"


def test_the_openai_sdk_prints_the_report_and_its_citations(server, api, shared_standin):
    report, progress = launch(server, sys.executable, EXAMPLES / "openai_sdk.py").communicate()
    assert report.strip() == latest_report(api)
    assert f"[1] {shared_standin.url}/page/" in progress


def test_the_receiver_takes_the_services_webhooks_and_no_others(api, tmp_path):
    port, secret = free_port(), api.get("/webhooks/secret").json()["secret"]
    command = [sys.executable, str(EXAMPLES / "webhook_receiver.py"), str(port)]
    with Process(command, tmp_path / "receiver.log", {"WEBHOOK_SECRET": secret}) as receiver:
        wait_until(lambda: is_listening(port))
        url = f"http://127.0.0.1:{port}"
        assert httpx.post(url, json={"thread_id": "forged", "status": "completed"}).status_code == 401
        thread = api.post("/research", json={"query": QUESTION, "webhook_url": url}).json()
        wait_until(receiver.output)
        assert receiver.output() == f"Thread {thread['thread_id']} is needs_input\n"


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
