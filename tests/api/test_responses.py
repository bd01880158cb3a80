"""OpenAI's Responses API, through its own SDK. Strict validation holds each reply to the SDK's types."""

import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import unquote

import httpx2
import openai
import pytest
from pydantic import BaseModel

from app.api.responses.request import TextFormat
from app.api.responses.run import output_text
from app.domain.report import Report
from app.store.responses import attempt_key
from evals.responder import WORKLOAD_QUERY
from tests.serving import Server

QUESTION = "Which setting aborts a statement that waits too long for a lock?"
ASK = {"model": "o3-deep-research", "input": QUESTION, "reasoning": {"effort": "low"}}

FILE_SEARCH = {"type": "file_search", "vector_store_ids": ["ops"]}


def sdk_for(server, key, **options):
    return openai.OpenAI(base_url=f"{server.url}/v1", api_key=key, _strict_response_validation=True, **options)


@pytest.fixture
def sdk(server, key):
    with sdk_for(server, key) as client:
        yield client


@pytest.fixture
def request_of(server, key):
    def stored(response):
        tenant = server.call(server.keys.caller_of(key)).tenant
        return server.call(server.app.state.service.threads.request_of(tenant, response.id.removeprefix("resp_")))

    return stored


def test_a_response_has_its_searches_then_a_message_whose_annotations_cover_the_citation_marks(sdk, api):
    response = sdk.responses.create(**ASK | {"input": f"🔒 锁 {QUESTION}"}, tools=[{"type": "web_search_preview"}])
    thread = api.get(f"/threads/{response.thread_id}").json()
    *searches, message = response.output
    assert response.status == "completed"
    assert [(item.type, bool(item.action.query)) for item in searches] == [("web_search_call", True)] * thread["usage"][
        "searches"
    ]
    assert response.output_text == thread["report"]["markdown"]
    assert response.usage.input_tokens == thread["usage"]["input_tokens"] > 0

    urls = {f"[{source['number']}]": source["url"] for source in thread["report"]["sources"] if source["number"]}
    cited = {
        response.output_text[each.start_index : each.end_index]: each.url for each in message.content[0].annotations
    }
    assert cited == urls != {}
    assert sdk.responses.retrieve(response.id) == response


def test_a_bracketed_number_in_code_or_in_a_title_is_not_a_citation(finished):
    api, path = finished
    markdown = (
        "😀 `a[1]` and \\[1\\] \\` hold. [1] ``b`[1]``\n\n```python\nc[1]\n```\n\n[99]\n\n1. [1](https://a.example)"
    )
    report = Report.model_validate(api.get(f"{path}/report").json() | {"markdown": markdown})
    [citation] = output_text(report, TextFormat()).annotations
    assert markdown[: citation.end_index].endswith("hold. [1]")


def test_openais_parameters_shape_the_run_and_it_never_asks_back(sdk, request_of):
    response = sdk.responses.create(
        model="o4-mini-deep-research",
        input=[
            {"role": "developer", "content": [{"type": "input_text", "text": "Be brief."}]},
            {"role": "user", "content": f"XQZ: {QUESTION}"},
        ],
        instructions="Write for operators.",
        metadata={"ticket": "7"},
        max_tool_calls=1,
        reasoning={"effort": "high", "summary": "auto"},
        tools=[
            {"type": "web_search", "filters": {"allowed_domains": ["127.0.0.1"], "blocked_domains": ["a.example"]}},
            {"type": "code_interpreter", "container": {"type": "auto"}},
        ],
        temperature=0.2,
    )
    request = request_of(response)
    assert (request.query, request.instructions) == (f"XQZ: {QUESTION}", "Write for operators.\n\nBe brief.")
    assert (request.depth, request.allowed_domains, request.metadata) == ("deep", ["127.0.0.1"], {"ticket": "7"})
    assert request.excluded_domains == ["a.example"]
    assert (response.status, [item.type for item in response.output]) == ("completed", ["web_search_call", "message"])
    assert (response.model, response.metadata, response.max_tool_calls) == ("o4-mini-deep-research", {"ticket": "7"}, 1)


@pytest.mark.parametrize("most", [3, 7])
def test_running_out_of_tool_calls_is_an_ordinary_end_that_warns(sdk, api, most):
    response = sdk.responses.create(model="deepresearch", input=WORKLOAD_QUERY, max_tool_calls=most)
    assert api.get(f"/threads/{response.thread_id}").json()["status"] == "incomplete"
    assert (response.status, len(response.output)) == ("completed", most + 1)
    assert "budget" in [warning["code"] for warning in response.warnings]


def test_a_report_cut_short_otherwise_is_incomplete_and_still_there(sdk):
    schema = {
        "type": "object",
        "properties": {"year": {"type": "integer", "minimum": 10**12, "multipleOf": 977}},
        "required": ["year"],
    }
    wanted = {"format": {"type": "json_schema", "name": "answer", "schema": schema}}
    last = list(sdk.responses.create(**ASK, text=wanted, stream=True))[-1]
    assert (last.type, last.response.output[-1].status) == ("response.incomplete", "incomplete")
    assert "year" in json.loads(last.response.output_text)


def test_a_history_that_the_caller_keeps_reaches_the_run_however_long_its_answers(sdk, request_of):
    history = [
        {"role": "user", "content": QUESTION},
        {"type": "web_search_call", "id": "ws_1", "status": "completed"},
        {"role": "assistant", "content": [{"type": "output_text", "text": "It is lock_timeout. " * 5_000}]},
        {"role": "user", "content": "And its default?"},
    ]
    query = request_of(sdk.responses.cancel(sdk.responses.create(**ASK | {"input": history}, background=True).id)).query
    assert re.fullmatch(rf"User: {re.escape(QUESTION)}\n\nAssistant: It is .*\n\nUser: And its default\?", query)


def test_file_search_reads_the_collections_that_it_names_and_nothing_else(sdk, api):
    api.post(
        "/collections/ops/documents",
        files={"file": ("a.txt", b"Our lock_timeout setting aborts a statement that waits 9 s for a lock.")},
    )
    response = sdk.responses.create(**ASK, tools=[{"type": "file_search", "vector_store_ids": ["ops"]}])
    assert {each.url for each in response.output[-1].content[0].annotations} == {"docs://collections/ops/a.txt"}


def test_a_json_schema_gives_output_that_the_sdk_parses(sdk, api):
    class Answer(BaseModel):
        setting: str

    response = sdk.responses.parse(**ASK, text_format=Answer)
    assert response.output_parsed.model_dump() == api.get(f"/threads/{response.thread_id}/report").json()["data"]


def test_a_previous_response_makes_a_follow_up_and_keeps_its_own_output(sdk, api):
    first = sdk.responses.create(**ASK)
    second = sdk.responses.create(
        **ASK | {"input": "And advisory locks?"}, previous_response_id=first.id, background=True
    )
    assert (second.thread_id, second.previous_response_id) == (first.thread_id, first.id)
    assert sdk.responses.cancel(first.id) == first
    assert api.settled(f"/threads/{first.thread_id}")["status"] == "completed"
    assert not {item.id for item in first.output} & {item.id for item in sdk.responses.retrieve(second.id).output}


def test_continuing_an_earlier_response_branches_and_a_retry_joins_its_own_branch(sdk, request_of):
    first = sdk.responses.create(**ASK)

    def continued(text, attempt):
        options = {"background": True, "extra_headers": {"x-stainless-retry-count": attempt}}
        return sdk.responses.create(**ASK | {"input": text}, previous_response_id=first.id, **options)

    second, branch = continued("And advisory locks?", "0"), continued("And deadlocks?", "0")
    assert second.thread_id == first.thread_id != branch.thread_id
    assert [continued(text, "1").id for text in ("And advisory locks?", "And deadlocks?")] == [second.id, branch.id]
    query = request_of(branch).query
    assert query.startswith(f"User: {QUESTION}")
    assert query.endswith(f"{first.output_text}\n\nUser: And deadlocks?")
    assert "And advisory locks?" not in query
    with pytest.raises(openai.ConflictError, match="other responses"):
        sdk.responses.delete(sdk.responses.cancel(second.id).id)
    sdk.responses.delete(branch.id)


def test_a_low_max_output_tokens_shortens_the_report_and_store_false_is_told_how_to_delete(sdk, api, request_of):
    for tokens, words in [(400, 200), (100_000, None)]:
        response = sdk.responses.create(**ASK, background=True, max_output_tokens=tokens, store=False)
        assert (request_of(response).words, response.max_output_tokens) == (words, tokens)
        assert (response.store, response.warnings[-1]["code"]) == (True, "stored")
        sdk.responses.delete(response.id)
    assert api.get("/threads").json()["threads"] == []


def test_the_stream_helper_builds_the_response_and_any_replay_numbers_it_the_same(sdk):
    with sdk.responses.stream(**ASK) as stream:
        events, final = list(stream), stream.get_final_response()
    assert [event.sequence_number for event in events] == list(range(len(events)))
    assert "".join(event.delta for event in events if event.type == "response.output_text.delta") == final.output_text
    assert sum(event.type.endswith("annotation.added") for event in events) == len(
        final.output[-1].content[0].annotations
    )

    with sdk.responses.stream(response_id=final.id, starting_after=4) as resumed:
        assert [(event.sequence_number, event.type) for event in resumed] == [
            (each.sequence_number, each.type) for each in events[5:]
        ]


async def test_a_dropped_background_stream_resumes_with_no_gap_or_repeat(sdk, outside):
    held = outside.script("search", hang=True)
    with sdk.responses.create(**ASK, background=True, stream=True) as stream:
        before = [next(stream), next(stream)]
    response_id = before[0].response.id
    await held.reached()
    assert sdk.responses.retrieve(response_id).status == "in_progress"
    held.release()
    after = list(sdk.responses.retrieve(response_id, stream=True, starting_after=before[-1].sequence_number))
    assert before + after == list(sdk.responses.retrieve(response_id, stream=True))
    assert after[-1].response == sdk.responses.retrieve(response_id)


async def test_a_cancelled_response_says_so_and_ends_its_stream(sdk, outside):
    held = outside.script("search", hang=True)
    response = sdk.responses.create(**ASK, background=True)
    await held.reached()
    with pytest.raises(openai.ConflictError) as busy:
        sdk.responses.create(**ASK, previous_response_id=response.id)
    assert busy.value.request.headers["x-stainless-retry-count"] == "0"
    assert [sdk.responses.cancel(response.id).status for _ in range(2)] == ["cancelled", "cancelled"]
    assert list(sdk.responses.retrieve(response.id, stream=True))[-1].response.status == "cancelled"


def test_a_run_that_fails_is_a_failed_response_with_its_cause(sdk, outside):
    outside.script("search", body={"results": []})
    last = list(sdk.responses.create(**ASK, stream=True))[-1]
    assert (last.type, last.response.output_text) == ("response.failed", "")
    assert last.response.error.message.startswith("no_evidence: ")


@pytest.mark.parametrize(
    ("wrong", "named"),
    [
        ({"input": " "}, "input"),
        ({"input": []}, "input"),
        ({"input": [{"role": "user", "content": [{"type": "input_image", "file_id": "a"}]}]}, "input.0.content.0.type"),
        ({"max_tool_calls": 0}, "max_tool_calls"),
        ({"tools": [{"type": "function", "name": "f"}]}, "function"),
        ({"text": {"format": {"type": "json_schema", "name": "a", "schema": {"type": 1}}}}, "text.format.schema"),
        ({"conversation": "conv_1"}, "conversation"),
        ({"tool_choice": "none"}, "tool_choice"),
        ({"tools": [{"type": "web_search", "external_web_access": False}]}, "external_web_access"),
        ({"tools": [{"type": "web_search", "filters": {"languages": ["de"]}}]}, "filters.languages"),
        ({"tools": [{"type": "web_search", "filters": {"blocked_domains": ["a b"]}}]}, "blocked_domains"),
        ({"tools": [{"type": "file_search", "vector_store_ids": []}]}, "vector_store_ids"),
        ({"tools": [FILE_SEARCH | {"filters": {"type": "eq", "key": "year", "value": "2024"}}]}, "file_search.filters"),
        (
            {"tools": [FILE_SEARCH | {"filters": {"type": "ne", "key": "filename", "value": "a"}}]},
            "file_search.filters",
        ),
    ],
)
def test_a_wrong_request_raises_the_sdks_error_and_names_the_parameter(sdk, wrong, named):
    with pytest.raises(openai.BadRequestError) as refusal:
        sdk.responses.create(**ASK | wrong)
    assert refusal.value.type == "invalid_request_error"
    assert named in refusal.value.body["message"]


def test_a_response_is_only_its_tenants_and_goes_with_its_thread(sdk, server, api):
    response = sdk.responses.create(**ASK, background=True)
    with pytest.raises(openai.AuthenticationError):
        sdk_for(server, "wrong").responses.retrieve(response.id)
    other = sdk_for(server, server.new_key()).responses
    for trespass in (
        other.retrieve,
        other.cancel,
        other.delete,
        lambda id_: other.create(**ASK, previous_response_id=id_),
    ):
        with pytest.raises(openai.NotFoundError):
            trespass(response.id)
    api.delete(f"/threads/{response.thread_id}")
    with pytest.raises(openai.NotFoundError):
        sdk.responses.retrieve(response.id)


class LosingFirstAnswers(httpx2.HTTPTransport):
    """A load balancer that loses the answer to each first attempt, and sends retries to another process."""

    def __init__(self, other_port):
        super().__init__()
        self._other_port = other_port

    def handle_request(self, request):
        if request.headers["x-stainless-retry-count"] == "0":
            super().handle_request(request).read()
            raise httpx2.ReadTimeout("lost", request=request)
        request.url = request.url.copy_with(port=self._other_port)
        return super().handle_request(request)


def test_the_sdks_retry_joins_its_run_on_any_process_and_asking_again_starts_another(production):
    with Server(production.settings()) as first, Server(production.settings()) as second:
        key = first.new_key()
        sdk = sdk_for(first, key, http_client=httpx2.Client(transport=LosingFirstAnswers(second.port)))
        ids = [sdk.responses.create(**ASK, background=True).thread_id for _ in range(2)]
        assert [thread["thread_id"] for thread in second.client(key).get("/threads").json()["threads"]] == ids[::-1]


def test_identical_requests_at_once_each_get_a_run_and_no_tenant_joins_anothers(sdk, server, outside):
    outside.script("chat", hang=True)
    with ThreadPoolExecutor() as pool:
        ids = set(pool.map(lambda _: sdk.responses.create(**ASK, background=True).id, range(3)))
    other = sdk_for(server, server.new_key()).responses
    retried = other.create(**ASK, background=True, extra_headers={"x-stainless-retry-count": "1"})
    assert len(ids | {retried.id}) == 4
    for responses, response_id in [(other, retried.id), *((sdk.responses, each) for each in ids)]:
        responses.cancel(response_id)


def test_a_first_attempt_that_its_retry_overtook_joins_it(server):
    def key_for(*, is_retry, arrived_at):
        return server.call(
            attempt_key(server.app.state.service.database, "same", is_retry=is_retry, arrived_at=arrived_at)
        )

    retry = key_for(is_retry=True, arrived_at=time.time())
    assert key_for(is_retry=False, arrived_at=time.time() - 60) == retry
    assert key_for(is_retry=False, arrived_at=time.time()) != retry


def test_file_search_filters_that_name_files_keep_the_run_to_those(sdk, api):
    names = ["a.txt", "b [1].txt", "b 1.txt"]
    files = [("file", (name, f"In {name}, lock_timeout aborts a statement that waits for a lock.")) for name in names]
    api.post("/collections/ops/documents", files=files)
    named = {"type": "or", "filters": [{"type": "in", "key": "filename", "value": ["b [1].txt"]}]}
    response = sdk.responses.create(**ASK, tools=[FILE_SEARCH | {"filters": named}])
    sources = api.get(f"/threads/{response.thread_id}/report").json()["sources"]
    assert [unquote(source["url"]).rpartition("/")[2] for source in sources] == ["b [1].txt"]
