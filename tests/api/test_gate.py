import pytest

from evals.harness import wait_until
from tests.serving import Server

# The server trusts this header from a proxy on loopback, so the client looks remote without leaving the machine.
REMOTE = {"X-Forwarded-For": "203.0.113.9"}


@pytest.fixture(scope="module")
def keyless(deploy, shared_standin):
    with deploy("embedded", shared_standin) as deployment, Server(deployment.settings()) as server:
        yield server.client()


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"Authorization": "Bearer anything"},
        {"Host": "localhost:8000", "Origin": "http://localhost:8000"},
        {"Host": "[::1]:8000"},
    ],
)
def test_with_no_key_a_local_caller_is_let_in(keyless, headers):
    assert keyless.get("/threads", headers=headers).status_code == 200


@pytest.mark.parametrize("path", ["/threads", "/", "/metrics", "/mcp"])
@pytest.mark.parametrize(
    ("headers", "code"),
    [
        (REMOTE, "loopback_only"),
        ({"Host": "rebound.example:8000"}, "foreign_host"),
        ({"Host": "localhost.example"}, "foreign_host"),
        ({"Host": "127.0.0.1.example"}, "foreign_host"),
        ({"Origin": "https://elsewhere.example"}, "foreign_origin"),
        ({"Origin": "http://127.0.0.1:1"}, "foreign_origin"),
        ({"Origin": "null"}, "foreign_origin"),
    ],
)
def test_with_no_key_the_network_and_web_pages_are_refused_and_told_the_cure(keyless, problem, path, headers, code):
    assert "deepresearch keys create" in problem(keyless.get(path, headers=headers), 403, code)


@pytest.mark.parametrize("path", ["/healthz", "/readyz"])
def test_probes_answer_anyone(keyless, server, path):
    assert keyless.get(path, headers=REMOTE).status_code == 200
    assert server.client().head(path, headers=REMOTE).status_code == 200


def test_with_keys_every_route_that_holds_data_needs_one(server, key):
    routes = server.client().get("/openapi.json").json()["paths"] | {"/mcp": ["post"]}
    for stranger in (server.client(), server.client(key[:-1])):
        open_to_all = {
            path for path in routes for method in routes[path] if stranger.request(method, path).status_code != 401
        }
        assert open_to_all == {"/healthz", "/readyz", "/metrics", "/shared/{token}"}
    assert server.client().get("/threads").headers["WWW-Authenticate"] == "Bearer"


def test_a_read_only_key_reads_its_tenants_threads_and_does_nothing_else(server, problem):
    path = server.client(server.new_key("audited")).start("What is XQZ?")
    reader = server.client(server.call(server.keys.create("audited", read_only=True)))
    assert {reader.get(each).status_code for each in (path, "/threads", "/usage", "/collections")} == {200}
    problem(reader.get("/webhooks/secret"), 403, "read_only_key")
    routes = reader.get("/openapi.json").json()["paths"]
    routes.pop("/search", None)  # which only reads
    changes = [reader.request(method, route) for route in routes for method in routes[route] if method != "get"]
    assert {(response.status_code, "read_only_key" in response.text) for response in changes} == {(403, True)}


def test_a_key_lets_in_any_address_under_any_name(api):
    assert api.get("/threads", headers=REMOTE | {"Host": "research.example"}).status_code == 200


def test_the_first_key_closes_the_server_and_revoking_the_last_does_not_open_it(embedded, problem):
    with Server(embedded.settings()) as server:
        assert server.client().get("/threads").status_code == 200
        key = server.new_key("acme")
        problem(server.client().get("/threads"), 401, "unauthorized")
        server.call(server.keys.revoke("acme"))
        for client in (server.client(), server.client(key)):
            assert key not in problem(client.get("/threads", headers=REMOTE), 401, "unauthorized")


def test_the_configured_key_is_the_default_tenants_and_can_guard_the_metrics(embedded):
    with Server(embedded.settings(api_key="from-the-environment", private_metrics=True)) as server:
        assert [server.client().get(path).status_code for path in ("/threads", "/metrics")] == [401, 401]
        configured = server.client("from-the-environment")
        assert configured.get("/metrics").status_code == 200
        assert server.client(server.new_key("default")).get(configured.start("What is XQZ?")).status_code == 200


def test_revoking_a_key_also_cuts_off_its_open_streams(server):
    key, spare = server.new_key("leaky"), server.client(server.new_key("leaky"))
    path = spare.start("What is XQZ?")
    last = spare.settled(path)["last_event_id"]
    with server.client(key) as api, api.stream("GET", f"{path}/events?after={last}") as response:
        server.call(server.keys.revoke(key))
        spare.post(f"{path}/cancel")
        assert b"id:" not in response.read()


def test_another_tenants_thread_is_not_found_by_any_route(api, finished, problem):
    owner, path = finished
    thread = owner.get(path).json()
    source = thread["report"]["sources"][0]["id"]
    for part in ("", "/events", "/messages", "/report", "/report?format=markdown", f"/sources/{source}"):
        problem(api.get(path + part), 404, "not_found")
    for part, body in {"/messages": {"content": "Mine now"}, "/cancel": None, "/retry": None}.items():
        problem(api.post(path + part, json=body), 404, "not_found")
    problem(api.delete(path), 404, "not_found")
    assert api.get("/threads").json()["threads"] == []
    problem(api.get(f"{api.start('What is XQZ?')}/report?run={thread['run_id']}"), 404, "not_found")
    assert api.get("/webhooks/secret").json()["secret"] != owner.get("/webhooks/secret").json()["secret"]
    assert owner.get(path).json() == thread


def test_past_its_rate_a_tenant_is_told_how_long_to_wait_and_others_go_on(embedded, problem):
    with Server(embedded.settings(rate_limit=0.01, rate_burst=3)) as server:
        busy, calm = server.client(server.new_key()), server.client(server.new_key())
        assert [busy.get("/threads").status_code for _ in range(3)] == [200] * 3
        refused = busy.get("/threads")
        problem(refused, 429, "rate_limited")
        assert 1 < int(refused.headers["Retry-After"]) <= 100
        assert (calm.get("/threads").status_code, busy.get("/healthz").status_code) == (200, 200)


def test_while_the_database_is_down_the_answer_is_503_and_afterwards_all_is_there(production, postgres, problem):
    with Server(production.settings()) as server, server.client(server.new_key()) as api:
        path = api.start()
        postgres.stop()
        try:
            for response in (
                api.get(path),
                api.post("/research", json={"query": "Why?"}),
                api.get("/readyz"),
                api.get("/collections"),
            ):
                problem(response, 503, "unavailable")
                assert response.headers["Retry-After"]
            assert api.get("/healthz").status_code == 200
        finally:
            postgres.start()
        wait_until(lambda: api.get("/readyz").status_code == 200)
        assert api.get(path).json()["status"] == "queued"
