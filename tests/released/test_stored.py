"""What a release stored opens whole in today's code, and what it left unfinished finishes."""

import io
import lzma
import tarfile
from contextlib import ExitStack
from dataclasses import dataclass

import docx
import psycopg
import pypdfium2
import pytest
from anyio.from_thread import start_blocking_portal

from app.wiring import open_service
from evals.standin import StandIn
from tests.released.frozen import RELEASES, load
from tests.serving import Client, Server

# The frozen timestamps only get older. Their leases have run out, as after any upgrade, but no question may expire.
A_THOUSAND_YEARS = {"answer_hours": 1000 * 365 * 24}
REPLIES = {
    "clarification": {"content": "It is our PostgreSQL cluster."},
    "plan": {"approve": True},
    "findings": {"approve": True},
}
BY_KEY = "/usage?group_by=key"
KILLED = ("researching", "reporting")


@dataclass
class Upgraded:
    """Today's service on a release's data, and what that release answered."""

    api: Client
    then: dict
    now: dict  # the same answers, taken before any test changes a thread

    def path(self, name):
        return self.then["threads"][name]


@pytest.fixture(scope="module", params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture(scope="module", params=["embedded", "production"])
def upgraded(request, release, deploy):
    then = load(release, request.param)
    with ExitStack() as stack:
        deployment = stack.enter_context(deploy(request.param, stack.enter_context(StandIn())))
        restore(release, deployment)
        settings = deployment.settings(rate_limit=0, **A_THOUSAND_YEARS)
        api = stack.enter_context(stack.enter_context(Server(settings)).client(then["key"]))
        if deployment.production:
            portal = stack.enter_context(start_blocking_portal())
            stack.enter_context(portal.wrap_async_context_manager(open_service(settings, "worker")))
        yield Upgraded(api, then, {path: api.get(path).json() for path in [*then["answers"], BY_KEY]})


def restore(release, deployment):
    if deployment.production:
        with psycopg.connect(deployment.environment["DATABASE_URL"]) as connection:
            connection.execute(lzma.decompress((release / "production.sql.xz").read_bytes()))
    else:
        with tarfile.open(release / "embedded.tar.xz") as archive:
            archive.extractall(deployment.environment["RESEARCH_DATA_DIR"], filter="data")


def as_far_as(then, now):
    """Today's answer without the fields that were added since."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {name: as_far_as(then[name], now[name]) for name in then if name in now}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return list(map(as_far_as, then, now))
    return now


def completed_report(api, path):
    """Waits for the thread's report, which must cite, and whose quotes must stand in its stored sources."""
    thread = api.settled(path)
    assert (thread["status"], thread["error"]) == ("completed", None)
    report = thread["report"]
    assert any(claim["evidence"] and claim["support"] == "supported" for claim in report["claims"])
    for each in report["evidence"]:
        source = api.get(f"{path}/sources/{each['source_id']}").json()
        assert source["text"][each["start"] : each["end"]] == each["quote"]
    return report


def assert_history_is_kept(upgraded, path):
    messages, events = upgraded.then["answers"][f"{path}/messages"], upgraded.then["events"][path]
    assert as_far_as(messages, upgraded.api.get(f"{path}/messages").json()[: len(messages)]) == messages
    replayed = [list(event) for event in upgraded.api.events(path)]
    assert as_far_as(events, replayed[: len(events)]) == events
    assert [number for number, _, _ in replayed] == list(range(1, len(replayed) + 1))


def test_threads_reports_sources_messages_and_uploads_read_as_they_did(upgraded):
    moving = tuple(map(upgraded.path, KILLED))
    for path, answer in upgraded.then["answers"].items():
        if not path.startswith(moving):
            assert as_far_as(answer, upgraded.now[path]) == answer, path


def test_what_its_runs_spent_is_in_the_books(upgraded):
    [books] = upgraded.now[BY_KEY]["usage"]
    spent = [upgraded.then["answers"][path]["usage"] for path in upgraded.then["threads"].values()]
    assert (books["group"], books["runs"]) == ("unknown", len(spent))
    assert books["input_tokens"] >= sum(usage["input_tokens"] for usage in spent) > 0  # the killed runs are going on


def test_a_key_is_still_valid_and_a_revoked_one_still_refused(upgraded):
    assert upgraded.api.get("/threads").status_code == 200
    revoked = {"Authorization": f"Bearer {upgraded.then['revoked']}"}
    assert upgraded.api.get("/threads", headers=revoked).status_code == 401


def test_an_idempotency_key_still_gives_its_thread(upgraded):
    again = upgraded.api.post("/research", json=upgraded.then["first"], headers={"Idempotency-Key": "first"})
    assert again.headers.get("Location") == upgraded.path("finished"), again.text


@pytest.mark.parametrize("format", ["markdown", "html", "docx", "pdf"])
def test_a_report_downloads_in_every_format(upgraded, format):
    path = upgraded.path("finished")
    thread = upgraded.then["answers"][path]
    download = upgraded.api.get(f"{path}/report", params={"format": format, "run": thread["run_id"]})
    assert download.status_code == 200, download.text
    words = "".join(filter(str.isalnum, text_of(download, format)))
    prose = [claim["text"] for claim in thread["report"]["claims"] if "|" not in claim["text"]]
    titles = [source["title"] for source in thread["report"]["sources"] if source["number"]]
    assert [each for each in (*prose, *titles) if "".join(filter(str.isalnum, each)) not in words] == []


def text_of(download, format):
    if format == "docx":
        return " ".join(docx.Document(io.BytesIO(download.content)).element.xpath("//w:t/text()"))
    if format == "pdf":
        return " ".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(download.content))
    return download.text


def test_a_finished_thread_takes_a_follow_up_and_keeps_its_first_report(upgraded):
    api, path = upgraded.api, upgraded.path("finished")
    first = upgraded.then["answers"][path]
    assert api.post(f"{path}/messages", json={"content": "What does an advisory lock protect?"}).status_code == 202
    assert "advisory" in completed_report(api, path)["markdown"]
    earlier = api.get(f"{path}/report", params={"run": first["run_id"]}).json()
    assert as_far_as(first["report"], earlier) == first["report"]
    assert_history_is_kept(upgraded, path)


def test_a_thread_of_the_release_can_be_refreshed(upgraded):
    path = upgraded.path("finished")
    assert upgraded.api.post(f"{path}/refresh").status_code == 202
    assert completed_report(upgraded.api, path)["changes"] is not None


def test_an_upload_is_still_searched(upgraded):
    path = upgraded.api.start("How much does the Orla quay crane lift?", providers=["handbooks"])
    assert any("41 tonnes" in each["quote"] for each in completed_report(upgraded.api, path)["evidence"])


@pytest.mark.parametrize("wait", REPLIES)
def test_a_waiting_thread_takes_its_answer_and_finishes(upgraded, wait):
    api, path = upgraded.api, upgraded.path(wait)
    pending = upgraded.then["answers"][path]["pending"]
    assert pending["kind"] == wait
    assert api.post(f"{path}/messages", json=REPLIES[wait] | {"in_reply_to": pending["id"]}).status_code == 202
    assert "lock_timeout" in completed_report(api, path)["markdown"]
    assert_history_is_kept(upgraded, path)


@pytest.mark.parametrize("phase", KILLED)
def test_a_run_whose_worker_was_killed_finishes_on_the_plan_that_was_approved(upgraded, phase):
    api, path = upgraded.api, upgraded.path(phase)
    killed = upgraded.then["answers"][path]
    assert (killed["status"], killed["phase"]) == ("running", phase)
    assert "lock_timeout" in completed_report(api, path)["markdown"]
    kept = {name: killed[name] for name in ("run_id", "brief", "plan")}
    assert as_far_as(kept, api.get(path).json()) == kept
    assert_history_is_kept(upgraded, path)
