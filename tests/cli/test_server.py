"""`serve`, and `ask --server` against it."""

import json
import signal
import socket
import subprocess
import threading

import httpx
import pytest

from app.domain.request import Budget, ResearchRequest
from evals.harness import free_port, wait_until
from evals.harness.deployment import COMMAND

KEY = "a-key-for-the-tests"
ASK = ("ask", "Which setting aborts a statement that waits too long for a lock?", "--depth", "quick")


@pytest.fixture(scope="module")
def api(deploy, shared_standin):
    with deploy("embedded", shared_standin) as deployment:
        yield deployment.api(RESEARCH_API_KEY=KEY)


def test_serve_says_where_it_is_and_what_it_uses(api):
    wait_until(lambda: "Serving on" in api.output())

    assert f"{api.url} (embedded). Model: stand-in. Providers: web (tavily)." in api.output()


def test_report_comes_from_the_server(deepresearch, api, standin):
    finished = deepresearch(*ASK, "--server", f"127.0.0.1:{api.port}/", "--format", "html", RESEARCH_API_KEY=KEY)

    assert finished.code == 0
    assert "lock_timeout" in finished.out
    assert "<html" in finished.out
    assert standin.meter.calls() == []


def test_refresh_prints_only_what_has_changed_and_sets_a_schedule(deepresearch, api):
    def upload(millions):
        memo = {"file": ("memo.md", f"The budget for the Arnholt ferry is {millions} million crowns.")}
        httpx.post(f"{api.url}/collections/memos/documents", files=memo, headers={"Authorization": f"Bearer {KEY}"})

    server = ("--server", api.url, "--api-key", KEY)
    upload(42)
    asked = deepresearch("ask", "What is the budget for the Arnholt ferry?", "--provider", "memos", *server)
    refresh = ("refresh", asked.err.partition("Thread: ")[2].split()[0], *server)

    quiet = deepresearch(*refresh, "--exit-code")
    upload(99)
    changed = deepresearch(*refresh, "--exit-code")

    assert (quiet.code, quiet.out, "0 changes" in quiet.err, changed.code) == (0, "", True, 4)
    assert changed.out.index("What changed") < changed.out.index("42 million") < changed.out.index("99 million")
    assert "The next refresh is at" in deepresearch(*refresh, "--every-hours", "24").out
    assert "--every-hours" in deepresearch(*refresh, "--every-hours", "0").error
    assert "no schedule" in deepresearch(*refresh, "--stop").out


def test_questions_from_the_server_are_answered_at_the_terminal(at_terminal, api):
    arguments = ("ask", "Does XQZ use locks?", "--server", api.url, "--api-key", KEY, "--format", "json")

    finished = at_terminal(*arguments, "--approve", "plan", typed=["Our PostgreSQL job queue", ""])

    assert "Our PostgreSQL job queue" in json.loads(finished.out)["brief"]


def test_every_request_field_has_a_flag(at_terminal, standin):
    standin.script("other", match="/info", body={"models": {}, "default_providers": []})
    posted = standin.script("other", match="/research", status=422, body={"code": "invalid_request", "detail": "No."})
    flags = """--no-clarify --approve plan --depth deep --max-rounds 2 --max-sources 9 --language pt --words 300
        --instructions brief --providers web,arxiv --url http://127.0.0.1/a,b --allowed-domains a.example,b.example
        --excluded-domains c.example --published-after 2024-05-01 --required-source-types forum --topic news
        --max-tokens 20000 --max-cost-usd 0.5 --max-searches 7 --max-seconds 60 --output-schema {"type":"object"}
        --webhook-url http://127.0.0.1/hook --metadata team=a --documents a*"""

    at_terminal("ask", "Why?", "--server", standin.url, *flags.split())
    at_terminal("ask", "Why?", "--server", standin.url, "--mode", "answer")

    request = posted.taken[1].request | posted.taken[0].request
    assert request.keys() == ResearchRequest.model_fields.keys()
    assert request["budget"].keys() == Budget.model_fields.keys()
    assert (request["providers"], request["urls"]) == (["web", "arxiv"], ["http://127.0.0.1/a,b"])


def test_wrong_key_or_address_is_told_at_once(deepresearch, api, standin):
    assert "RESEARCH_API_KEY" in deepresearch(*ASK, "--server", api.url, "--api-key", "wrong").error
    assert "Cannot reach the server" in deepresearch(*ASK, "--server", f"127.0.0.1:{free_port()}").error
    assert "address of a deepresearch server" in deepresearch(*ASK, "--server", standin.url).error


def test_stream_resumes_after_the_server_restarts(deepresearch, api, shared_standin):
    held = shared_standin.script("search", hang=True)

    def restart():
        wait_until(lambda: held.taken)
        api.stop()
        held.release()
        api.start()

    restarting = threading.Thread(target=restart)
    restarting.start()
    finished = deepresearch(*ASK, "--server", api.url, RESEARCH_API_KEY=KEY)
    restarting.join()

    assert finished.code == 0
    assert "lock_timeout" in finished.out
    assert finished.err.count("Plan:") == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["SIGINT", "SIGTERM"])
def test_interrupt_cancels_the_run_on_the_server(api, shared_standin, number):
    held = shared_standin.script("search", hang=True)
    command = [*COMMAND, *ASK, "--server", api.url, "--api-key", KEY]
    # A shell starts its background jobs with SIGINT ignored, and their children would inherit that.
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as asking:
        next(line for line in asking.stderr if line.startswith("Researching"))
        asking.send_signal(number)
        rest = asking.stderr.read()
    held.release()

    newest = httpx.get(f"{api.url}/threads", headers={"Authorization": f"Bearer {KEY}"}).json()["threads"][0]
    assert (asking.returncode, rest.strip(), newest["status"]) == (130, "Cancelled.", "cancelled")


def test_serve_names_a_port_that_is_taken(deepresearch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        finished = deepresearch("serve", "--port", taken.getsockname()[1])

    assert finished.code == 1
    assert "already in use" in finished.error


def test_serve_names_a_data_folder_that_it_cannot_use(deepresearch):
    assert "RESEARCH_DATA_DIR" in deepresearch("serve", "--port", 0, RESEARCH_DATA_DIR=f"{__file__}/data").error
