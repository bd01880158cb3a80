"""What each key has spent, and what it may."""

import openai
import pytest

from evals.harness import wait_until
from evals.responder import WORKLOAD_QUERY
from tests.serving import Server

AMOUNTS = ("input_tokens", "output_tokens", "searches", "cost_usd")


def groups(api, **params):
    return {each.pop("group"): each for each in api.get("/usage", params=params).json()["usage"]}


def total(*usages):
    return {"runs": len(usages)} | {name: pytest.approx(sum(usage[name] for usage in usages)) for name in AMOUNTS}


def key_id(key):
    return key.split("_")[1]


@pytest.fixture(scope="module")
def priced(deploy, shared_standin):
    with deploy("embedded", shared_standin) as deployment:
        deployment.environment |= {"RESEARCH_INPUT_PRICE": "1", "RESEARCH_OUTPUT_PRICE": "4"}
        deployment.environment |= {f"RESEARCH_READER__{name}": "2" for name in ("INPUT_PRICE", "OUTPUT_PRICE")}
        deployment.environment["RESEARCH_READER__MODEL"] = "small"
        with Server(deployment.settings(house_instructions="Use British spelling.")) as server:
            yield server


def test_usage_adds_up_by_day_key_and_model_and_outlives_its_threads(priced):
    first, second = (priced.new_key("acme") for _ in range(2))
    api, other = priced.client(first), priced.client(second)
    thread = api.settled(path := api.start())
    other.post(f"{path}/messages", json={"content": "What does an advisory lock protect?"})
    one, two = thread["usage"], api.settled(path)["usage"]
    api.delete(path)

    assert groups(api) == {"total": total(one, two)}
    assert groups(api, group_by="key") == {key_id(first): total(one), key_id(second): total(two)}
    assert min(groups(api, group_by="day")) >= thread["created_at"][:10]
    by_model = groups(api, group_by="model")
    assert by_model["small"]["input_tokens"] == sum(each["roles"]["reader"]["input_tokens"] for each in (one, two))
    assert total(*by_model.values()) == groups(api)["total"]
    assert groups(api, group_by="day", until="2020-01-01") == {}
    assert groups(priced.client(priced.new_key())) == {"total": total()}


@pytest.mark.parametrize(
    "params", [{"group_by": "week"}, {"groupby": "day"}, {"since": "2026-02-02", "until": "2026-01-01"}]
)
def test_a_wrong_parameter_is_named(api, problem, params):
    assert next(iter(params)) in problem(api.get("/usage", params=params), 422, "invalid_request")


def test_deleting_a_thread_in_mid_call_does_not_hide_what_it_spent(api, outside):
    held = outside.script("chat", hang=True)
    path = api.start()
    wait_until(lambda: held.taken)
    api.delete(path)
    assert groups(api, group_by="model")["stand-in"]["input_tokens"] > 0
    assert groups(api)["total"]["cost_usd"] is None


def test_a_run_keeps_within_its_keys_cap_and_the_next_is_refused_until_the_cap_is_raised(priced, problem):
    key = priced.call(priced.keys.create("thrifty", monthly_tokens=20_000))
    api = priced.client(key)
    thread = api.settled(api.start(WORKLOAD_QUERY, depth="standard", clarify=False))
    assert (thread["status"], thread["warnings"][-1]["code"]) == ("incomplete", "monthly_cap")
    assert thread["usage"]["input_tokens"] + thread["usage"]["output_tokens"] <= 20_000

    priced.call(priced.keys.cap(key, monthly_tokens=None, monthly_usd=thread["usage"]["cost_usd"]))
    refused = api.post("/research", json={"query": "Why?"})
    assert "keys cap" in problem(refused, 429, "monthly_cap")
    assert int(refused.headers["Retry-After"]) > 0
    with pytest.raises(openai.RateLimitError) as raised:
        openai.OpenAI(base_url=f"{priced.url}/v1", api_key=key).responses.create(model="any", input="Why?")
    assert raised.value.request.headers["x-stainless-retry-count"] == "0"
    assert priced.client(priced.new_key("thrifty")).start("What is XQZ?")
    priced.call(priced.keys.cap(key, monthly_usd=100))
    assert api.start("What is XQZ?")


def test_a_cap_in_dollars_needs_a_price(server, problem):
    api = server.client(server.call(server.keys.create("unpriced", monthly_usd=5)))
    problem(api.post("/research", json={"query": "Why?"}), 422, "unknown_price")


def test_house_instructions_join_each_requests_own_once_and_are_not_stored_as_its(priced, shared_standin):
    api = priced.client(priced.new_key())
    api.settled(path := api.start(instructions="Write for operators."))
    shared_standin.meter.reset()
    api.post(f"{path}/messages", json={"content": "What does an advisory lock protect?"})
    assert api.settled(path)["request"]["instructions"] == "Write for operators."
    prompts = [str(call.request) for call in shared_standin.meter.calls("chat")]
    assert {prompt.count("Use British spelling.") for prompt in prompts if "Write for operators." in prompt} == {1}
