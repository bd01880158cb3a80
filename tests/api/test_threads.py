from datetime import UTC, datetime

import pytest

from tests.serving import Server


def test_a_question_is_accepted_and_ends_in_a_report_whose_quotes_are_in_its_sources(api):
    accepted = api.post("/research", json={"query": api.question, "depth": "quick", "metadata": {"ticket": 7}})
    assert (accepted.status_code, accepted.json()["status"]) == (202, "queued")
    path = accepted.headers["Location"]
    assert path == f"/threads/{accepted.json()['thread_id']}"

    thread = api.settled(path)
    assert (thread["status"], thread["metadata"]) == ("completed", {"ticket": 7})
    report = api.get(f"{path}/report").json()
    assert report == thread["report"]
    assert report["evidence"]
    for evidence in report["evidence"]:
        text = api.get(f"{path}/sources/{evidence['source_id']}").json()["text"]
        assert text[evidence["start"] : evidence["end"]] == evidence["quote"]


def test_a_request_sent_again_under_its_key_is_one_thread(api, problem):
    key, body = {"Idempotency-Key": "order-1"}, {"query": "What is XQZ?"}
    first, again = (api.post("/research", json=body, headers=key) for _ in range(2))
    assert again.headers["Location"] == first.headers["Location"]
    problem(api.post("/research", json={"query": "Another"}, headers=key), 422, "idempotency_key_reused")


def test_an_edited_plan_is_the_one_researched(api, problem):
    path = api.start(approve=["plan"])
    pending = api.settled(path)["pending"]
    assert pending["kind"] == "plan"
    problem(api.post(f"{path}/messages", json={"approve": True, "in_reply_to": "an-older-one"}), 409, "conflict")

    edit = {"sub_questions": ["What does lock_timeout do?"], "approve": True, "in_reply_to": pending["id"]}
    answer = api.post(f"{path}/messages", json=edit)
    assert (answer.status_code, answer.json()["status"]) == (202, "queued")
    assert [each["question"] for each in api.settled(path)["plan"]["sub_questions"]] == edit["sub_questions"]


def test_a_follow_up_is_a_new_run_and_the_earlier_report_stays(api):
    path = api.start()
    first = api.settled(path)
    api.post(f"{path}/messages", json={"content": "And what are advisory locks?"})
    second = api.settled(path)
    assert second["run_id"] != first["run_id"]
    assert api.get(f"{path}/report").json() == second["report"]
    assert api.get(f"{path}/report", params={"run": first["run_id"]}).json() == first["report"]
    asked = [message["content"] for message in api.get(f"{path}/messages").json() if message["role"] == "user"]
    assert asked == [api.question, "And what are advisory locks?"]


async def test_a_running_thread_takes_no_message_but_can_be_cancelled_and_retried(api, outside, problem):
    held = outside.script("search", hang=True)
    path = api.start()
    await held.reached()
    assert api.get(path, params={"wait": 0.05}).json()["status"] == "running"
    assert "running" in problem(api.post(f"{path}/messages", json={"content": "Hurry"}), 409, "conflict")
    problem(api.get(f"{path}/report"), 409, "no_report")
    problem(api.post(f"{path}/retry"), 409, "conflict")

    assert [api.post(f"{path}/cancel").json()["status"] for _ in range(2)] == ["cancelled", "cancelled"]
    held.release()
    assert api.post(f"{path}/retry").status_code == 202
    assert api.settled(path)["status"] == "completed"


def test_a_deleted_thread_is_gone(api, problem):
    path = api.start("What is XQZ?")
    assert api.delete(path).status_code == 204
    problem(api.get(path), 404, "not_found")
    assert api.get("/threads").json() == {"threads": [], "next_cursor": None}


def test_threads_are_listed_newest_first_by_page_and_by_filter(api):
    paths = [api.start("What is XQZ?", metadata={"team": team, "n": n}) for n, team in enumerate("aab")]
    oldest, middle, newest = (api.settled(path) for path in paths)
    api.post(f"{paths[0]}/cancel")

    def listed(**params):
        return [thread["metadata"]["n"] for thread in api.get("/threads", params=params).json()["threads"]]

    assert listed(limit=2) == [2, 1]
    assert listed(cursor=api.get("/threads?limit=2").json()["next_cursor"]) == [0]
    assert listed(status="cancelled") == [0]
    assert listed(status="cancelled,needs_input") == listed(status=["cancelled", "needs_input"]) == [2, 1, 0]
    assert listed(**{"metadata.team": "a"}) == [1, 0]
    assert listed(**{"metadata.team": "a", "metadata.n": "1"}) == [1]
    assert listed(created_after=oldest["created_at"], created_before=newest["created_at"]) == [middle["metadata"]["n"]]
    assert listed(created_before="2001-01-01") == []
    assert len(api.get("/threads?created_after=2001-01-01T00:00:00+02:00").json()["threads"]) == 3
    misspelt = api.get("/threads?metadata[team]=a")
    assert (misspelt.status_code, "metadata.KEY" in misspelt.json()["detail"]) == (422, True)


def test_threads_are_searched_by_words(api):
    api.start("Is XQZ a ferry?", metadata={"n": 0})
    api.start("Is XQZ a bridge?", metadata={"n": 1})
    found = api.get("/threads", params={"q": " ferry\0 is"}).json()["threads"]
    assert [thread["metadata"]["n"] for thread in found] == [0]


def test_a_thread_echoes_its_request_and_dates_its_statuses(api):
    path = api.start(budget={"max_searches": 9})
    request = api.settled(path)["request"]
    assert (request["query"], request["depth"], request["budget"]["max_searches"]) == (api.question, "quick", 9)
    times = [datetime.fromisoformat(data["created_at"]) for _, name, data in api.events(path) if name == "status"]
    assert times == sorted(times)
    assert times[0] < times[-1] <= datetime.now(UTC)


def test_a_follow_up_to_a_run_is_refused_once_the_thread_has_moved_on(api):
    path = api.start(approve=["plan"])
    follow_up = {"content": "And idle sessions?", "in_reply_to": api.post(f"{path}/cancel").json()["run_id"]}
    assert api.post(f"{path}/messages", json=follow_up).status_code == 202
    assert api.settled(path)["status"] == "needs_input"
    assert api.post(f"{path}/messages", json=follow_up).status_code == 409
    api.post(f"{path}/cancel")
    assert api.post(f"{path}/messages", json=follow_up).status_code == 409


@pytest.mark.parametrize(
    ("format", "media_type", "suffix", "start"),
    [
        ("markdown", "text/markdown", ".md", b"# "),
        ("html", "text/html", ".html", b"<!doctype html"),
        ("pdf", "application/pdf", ".pdf", b"%pdf"),
        ("docx", "application/vnd.openxmlformats", ".docx", b"pk"),
    ],
)
def test_a_report_downloads_as_a_document_that_cannot_act_on_this_origin(finished, format, media_type, suffix, start):
    api, path = finished
    response = api.get(f"{path}/report", params={"format": format})
    assert response.headers["Content-Type"].startswith(media_type)
    assert response.content.lstrip().lower().startswith(start)
    assert response.headers["Content-Disposition"].startswith("attachment; ")
    assert response.headers["Content-Disposition"].endswith(suffix)
    assert "default-src 'none'" in response.headers["Content-Security-Policy"]


def test_a_title_cannot_break_out_of_the_download_header(embedded):
    with Server(embedded.without_model().settings()) as server, server.client() as api:
        path = api.start('lock_timeout "锁"\r\nSet-Cookie: a=b; ../../x')
        api.settled(path)
        headers = api.get(f"{path}/report?format=markdown").headers
    assert headers["Content-Disposition"].startswith(
        "attachment; filename=\"report.md\"; filename*=UTF-8''lock_timeout-%E9%94%81-"
    )
    assert not set(headers["Content-Disposition"]) & set("/\r\n")
