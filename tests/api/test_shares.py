"""Links that show one report to someone who has no key."""

import logging

import pytest

from tests.serving import Server

# The server trusts this header from a proxy on loopback, so the client looks remote without leaving the machine.
ELSEWHERE = {"X-Forwarded-For": "203.0.113.9", "Host": "research.example", "Origin": "https://chat.example"}


def test_a_link_shows_a_stranger_the_export_until_it_is_revoked(server, finished, problem, caplog):
    caplog.set_level(logging.INFO, "uvicorn.access")
    (api, path), stranger = finished, server.client()
    created = api.post(f"{path}/shares")
    share = created.json()
    page = stranger.get(share["url"], headers=ELSEWHERE)

    assert (created.status_code, page.text) == (201, api.get(f"{path}/report?format=html").text)
    assert (page.headers["Referrer-Policy"], page.headers["Cache-Control"]) == ("no-referrer", "no-store")
    assert "noindex" in page.headers["X-Robots-Tag"]
    assert path.removeprefix("/threads/") not in share["url"] + page.text
    token = share.pop("url").rpartition("/")[2]
    assert share in api.get(f"{path}/shares").json()["shares"]
    problem(server.client(token).get(path), 401, "unauthorized")

    assert api.delete(f"{path}/shares/{share['id']}").status_code == 204
    assert share not in api.get(f"{path}/shares").json()["shares"]
    gone, guessed = stranger.get(page.url), stranger.get(f"/shared/{share['id']}%00")
    assert (gone.status_code, gone.text) == (404, guessed.text)
    assert [each for each in caplog.records if each.name == "uvicorn.access" and token in each.getMessage()] == []


def test_a_link_to_an_answer_that_is_only_data_shows_its_values_and_quotes(server, finished):
    api, _ = finished
    schema = {"type": "object", "properties": {"setting": {"type": "string"}, "since": {"format": "date"}}}
    schema["required"] = list(schema["properties"])
    path = api.start(mode="answer", output_schema=schema)
    report = api.settled(path)["report"]

    page = server.client().get(api.post(f"{path}/shares").json()["url"]).text

    assert f'<td>{report["data"]["setting"]}<span class="citations">' in page
    assert report["reasons"]["/since"] in page
    assert report["evidence"][0]["quote"] in page.partition('id="sources"')[2]
    assert report["data"]["setting"] in api.get(f"{path}/report?format=markdown").text


def test_a_link_expires(server, finished):
    api, path = finished
    share = api.post(f"{path}/shares", json={"expires_in_hours": 1e-9}).json()
    assert server.client().get(share["url"]).status_code == 404
    assert share["id"] not in api.get(f"{path}/shares").text


def test_a_link_stays_on_its_run_and_goes_with_its_thread_on_a_server_with_no_key(embedded):
    with Server(embedded.without_model().settings(public_url="https://research.example/team/")) as server:
        api = server.client()
        first = api.settled(path := api.start())["run_id"]
        links = [api.post(f"{path}/shares").json()["url"]]
        api.post(f"{path}/messages", json={"content": "What does an advisory lock protect?"})
        api.settled(path)
        links += [api.post(f"{path}/shares", json=body).json()["url"] for body in ({"run": first}, {})]

        def shown():
            return [api.get(url.removeprefix("https://research.example/team"), headers=ELSEWHERE) for url in links]

        old, new = (api.get(f"{path}/report", params={"format": "html", **run}).text for run in ({"run": first}, {}))
        assert [page.text for page in shown()] == [old, old, new] != [old] * 3
        api.delete(path)
        assert {page.status_code for page in shown()} == {404}


def test_only_its_tenant_shares_a_report_and_only_a_report_is_shared(api, finished, problem):
    owner, theirs = finished
    share, own = owner.post(f"{theirs}/shares").json(), api.start("What is XQZ?")
    problem(api.post(f"{own}/shares"), 409, "no_report")
    for trespass in (
        api.post(f"{theirs}/shares"),
        api.post(f"{own}/shares", json={"run": share["run_id"]}),
        api.get(f"{theirs}/shares"),
        api.delete(f"{theirs}/shares/{share['id']}"),
        api.delete(f"{own}/shares/{share['id']}"),
    ):
        problem(trespass, 404, "not_found")


@pytest.mark.parametrize("body", [{"expires_in_hours": 0}, {"expires_in_hours": 1e300}, {"run": "\x00"}, {"days": 1}])
def test_a_wrong_share_is_told_which_field(finished, problem, body):
    api, path = finished
    assert next(iter(body)) in problem(api.post(f"{path}/shares", json=body), 422, "invalid_request")
