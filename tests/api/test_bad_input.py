import http.client
import json
import tracemalloc

import pytest

from app.api.bodies import MAX_JSON_BYTES, MAX_NESTING, MAX_UPLOAD_BYTES
from tests.serving import Server

DRAFT_3 = "http://json-schema.org/draft-03/schema#"
JSON = {"Content-Type": "application/json"}


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({}, "query"),
        ({"query": "  "}, "query"),
        ({"query": "x" * 20_001}, "20000"),
        ({"query": "Why?", "dept": "deep"}, "dept: unknown field"),
        ({"query": "Why?", "budget": {"tokens": 1}}, "budget.tokens: unknown field"),
        ({"query": "Why?", "depth": "x" * 100_000}, "depth"),
        ({"query": "Why?", "x" * 100_000: 1}, "unknown field"),
        ({"query": "Why?", "words": 10**400}, "words"),
        ({"query": "Why?", "\ud800\x00": 1}, "string"),
        ({"query": "Why?", "output_schema": {"type": "thing"}}, "output_schema"),
        ({"query": "Why?", "output_schema": {"pattern": "a{99999999999999999999}"}}, "output_schema"),
        ({"query": "Why?", "output_schema": {"pattern": "(" * 5_000}}, "output_schema"),
        ({"query": "Why?", "output_schema": {"$ref": "#/x", "x": {"type": 7}}}, "output_schema"),
        ({"query": "Why?", "output_schema": {"$schema": DRAFT_3, "type": "thing"}}, "output_schema"),
        ({"query": "Why?"} | dict.fromkeys(map(str, range(20_000))), "unknown field"),
        (["Why?"], "body"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_request_is_told_its_cause_briefly(api, problem, body, named):
    response = api.post("/research", content=json.dumps(body), headers=JSON)
    assert named in problem(response, 422, "invalid_request")
    assert len(response.content) < 2_000


@pytest.mark.parametrize(
    "body", [b'{"query": ', b'{"query": "\xff"}', b'{"metadata": {"a": NaN}}', b'{"words": %s}' % (b"9" * 5_000)]
)
def test_a_body_that_is_not_json_is_called_that(api, problem, body):
    problem(api.post("/research", content=body, headers=JSON), 422, "invalid_json")


def test_json_under_another_content_type_is_told_which_to_use(api, problem):
    response = api.post("/research", content='{"query": "Why?"}', headers={"Content-Type": "text/plain"})
    assert "Content-Type: application/json" in problem(response, 422, "invalid_request")


def test_unknown_routes_and_methods_are_problems_too(api, problem):
    assert "/thread" in problem(api.get("/thread"), 404, "not_found")
    response = api.put("/threads/a")
    problem(response, 405, "method_not_allowed")
    assert response.headers["Allow"] == "GET, DELETE"


def nested(levels, key="a"):
    return f'{{"{key}":' * (levels - 1) + "{}" + "}" * (levels - 1)


@pytest.mark.parametrize("path", ["/research", "/v1/responses", "/mcp"])
@pytest.mark.parametrize(
    "body",
    [nested(MAX_NESTING + 1).encode(), nested(500).encode("utf-16"), b"[" * 50_000, b"[%s0]" % (b"[]," * 99_000)],
    ids=len,
)
def test_a_deeply_nested_or_crowded_body_is_refused(api, path, body):
    response = api.post(path, content=body, headers=JSON)
    assert response.is_client_error
    assert "too_complex" in response.text


@pytest.mark.parametrize(("field", "keyword"), [("metadata", "a"), ("output_schema", "items")])
def test_the_deepest_body_allowed_is_stored_and_served(api, field, keyword):
    body = f'{{"query": "What is XQZ?", "{field}": {nested(MAX_NESTING - 1, keyword)}}}'
    response = api.post("/research", content=body, headers=JSON)
    assert response.status_code == 202, response.text
    assert api.settled(response.headers["Location"])["status"] == "needs_input"


@pytest.mark.parametrize(
    ("path", "limit"), [("/research", MAX_JSON_BYTES), ("/collections/a/documents", MAX_UPLOAD_BYTES)]
)
def test_a_body_declared_too_large_is_refused_before_it_is_sent(server, key, path, limit):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=30)
    connection.request("POST", path, headers={"Content-Length": str(limit + 1), "Authorization": f"Bearer {key}"})
    response = connection.getresponse()
    assert response.status == 413
    assert f"{limit:,} bytes" in json.load(response)["detail"]
    connection.close()


@pytest.mark.parametrize(
    ("path", "content_type"),
    [("/research", "application/json"), ("/collections/a/documents", "multipart/form-data; boundary=b")],
)
def test_a_chunked_body_past_the_limit_is_refused_without_being_held(api, problem, path, content_type):
    def chunks():
        yield b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\n'
        yield from [b"x" * 2**20] * (MAX_UPLOAD_BYTES // 2**20 + 5)

    tracemalloc.start()
    response = api.post(path, content=chunks(), headers={"Content-Type": content_type})
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    problem(response, 413, "too_large")
    assert peak < MAX_UPLOAD_BYTES / 4


ODD_TEXT = ["%00", "a%00b", "%ED%A0%80", "%FF", "NaN", "inf", "-1", "1e999", "9" * 30, "9" * 5_000, "%0A", "😀", ""]
ODD_TIMES = ["0001-01-01T00:00:00%2B23:00", "9999-12-31T23:59:59-23:00", "0001-01-01", "0000-01-01"]
PLACES = [
    "GET /threads/{}",
    "GET THREAD?wait={}",
    "GET THREAD/events?after={}",
    "GET THREAD/report?run={}",
    "GET THREAD/report?format={}",
    "GET THREAD/sources/{}",
    "POST /threads/{}/cancel",
    "DELETE /threads/{}",
    *(f"GET /threads?{name}={{}}" for name in ("status", "created_after", "created_before", "limit", "cursor")),
    "GET /threads?metadata.{0}={0}",
    "GET /collections/{}/documents",
    "DELETE /collections/a/documents/{}",
    "GET /v1/responses/{}",
    "GET /v1/responses/a?starting_after={}",
    "GET /static/{}",
    "GET /docs/assets/{}",
    "GET /{}",
]


def test_odd_text_anywhere_in_a_request_never_fails_the_server(deployment):
    with Server(deployment.settings(rate_limit=0)) as server, server.client(server.new_key()) as api:
        odd = "nul \x00, lone \ud800"
        body = {"query": f"XQZ {odd}", "instructions": odd, "metadata": {odd: [odd, 10**400]}}
        path = api.post("/research", content=json.dumps(body), headers=JSON).headers["Location"]
        assert api.post(f"{path}/cancel").json()["metadata"] == {"nul  , lone \ufffd": ["nul  , lone \ufffd", 10**400]}

        requests = [
            place.replace("THREAD", path).format(text).split() for place in PLACES for text in ODD_TEXT + ODD_TIMES
        ]
        assert [request for request in requests if api.request(*request).is_server_error] == []

        for value in (b"\xff\xfe", b"NaN", b"-1", b"9" * 5_000, b"Bearer \xe9"):
            for name in ("Last-Event-ID", "Authorization", "Origin", "Idempotency-Key", "X-Stainless-Retry-Count"):
                assert not api.get(f"{path}/events", headers={name: value}).is_server_error
                assert not api.post("/v1/responses", json={"input": ""}, headers={name: value}).is_server_error

        for fields in (
            {"metadata": {"a": 1e999}},
            {"budget": {"max_seconds": 1e999}},
            {"output_schema": {"minimum": 1e999}},
        ):
            overflowing = json.dumps({"query": "Why?", **fields}).replace("Infinity", "1e999")
            assert api.post("/research", content=overflowing, headers=JSON).status_code == 422


@pytest.mark.parametrize("keyword", ["anyOf", "allOf", "oneOf"])
def test_a_schema_whose_branches_double_at_each_level_is_refused(api, problem, keyword):
    levels = {str(level): {keyword: [{"$ref": f"#/$defs/{level + 1}"}] * 2} for level in range(40)}
    schema = {"properties": {"a": {"$ref": "#/$defs/0"}}, "$defs": levels | {"40": {}}}
    response = api.post("/research", json={"query": "Why?", "output_schema": schema})
    assert "3,000 subschemas" in problem(response, 422, "invalid_request")
    assert response.json()["errors"][0]["field"] == "output_schema"


def test_a_schema_that_is_slow_even_to_check_is_refused(api, problem, monkeypatch):
    monkeypatch.setattr("app.runs.admission._SCHEMA_SECONDS", 0.2)
    schema = {
        "$schema": DRAFT_3.replace("03", "04"),
        "enum": [*range(6_000), "a"],
    }  # must be unique, and cannot be sorted
    response = api.post("/research", json={"query": "Why?", "output_schema": schema})
    assert "seconds to check" in problem(response, 422, "invalid_request")
