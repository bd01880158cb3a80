import asyncio
import subprocess
import sys

import langsmith
import pytest

from app.analysts.client import Models, probe
from app.domain.errors import ModelUnusable, SettingsError
from app.domain.usage import Price
from app.settings import load_settings
from app.settings.models import DEFAULT_MODEL
from evals.harness import ROOT
from evals.standin import StandIn


def test_nothing_heavy_is_imported_until_a_model_is_used():
    code = (
        "import sys; from app.analysts.client import Models; from app.settings import load_settings;"
        "Models(load_settings(model='m')); print({'openai', 'langchain_core', 'genai_prices'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).strip() == "set()"


def test_a_key_alone_picks_a_default_model_with_a_price():
    assert not load_settings().has_model
    settings = load_settings(openai_api_key="sk-test")
    assert settings.has_model
    assert settings.model_for("writer").model == DEFAULT_MODEL
    assert Models(settings).price("writer").output > 0


def test_a_role_overrides_only_what_it_names(monkeypatch):
    monkeypatch.setenv("RESEARCH_MODEL", "shared")
    monkeypatch.setenv("RESEARCH_TIMEOUT", "7")
    monkeypatch.setenv("RESEARCH_WRITER__MODEL", "strong")
    monkeypatch.setenv("RESEARCH_WRITER__API_KEY", "")
    monkeypatch.setenv("RESEARCH_WRITER__EXTRA_BODY", '{"reasoning_effort": "low"}')
    monkeypatch.setenv("RESEARCH_WRITER__FALLBACK__MODEL", "spare")
    settings = load_settings()
    writer, reader = settings.model_for("writer"), settings.model_for("reader")
    assert (writer.model, writer.timeout, writer.extra_body) == ("strong", 7, {"reasoning_effort": "low"})
    assert (reader.model, reader.extra_body) == ("shared", {})
    assert (settings.fallback_for("writer").model, settings.fallback_for("reader")) == ("spare", None)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("OPENAI_BASE_URL", "localhost:11434"),
        ("OPENAI_BASE_URL", "http://local host:port/v1"),
        ("OPENAI_API_KEY", "sk-“pasted”"),
        ("RESEARCH_CONTEXT_WINDOW", "8k"),
        ("RESEARCH_INPUT_PRICE", "1"),
        ("RESEARCH_READER__OUTPUT_PRICE", "1"),
        ("RESEARCH_READER__MODLE", "typo"),
        ("RESEARCH_CHECKER__CONCURRENCY", "0"),
    ],
)
def test_a_wrong_value_is_named(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(SettingsError, match=name):
        load_settings()


def test_a_stated_price_is_for_the_shared_model_and_for_unknown_ones():
    roles = {"writer": {"model": "gpt-4.1"}, "reader": {"model": "home-made"}}
    models = Models(load_settings(model="gpt-4.1-mini", input_price=0, output_price=0, **roles))
    listed = Price(2, 8, cache_read=0.5, cache_write=2)
    assert [models.price(role) for role in ("planner", "writer", "reader")] == [Price(0, 0), listed, Price(0, 0)]


async def test_a_key_never_goes_to_another_roles_endpoint(connect, standin, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "shared-secret")
    with StandIn(respond=standin.respond) as other:
        caller = connect(reader={"base_url": other.model_url}, checker={"base_url": other.model_url, "api_key": "own"})
        for role in ("writer", "reader", "checker"):
            await caller.ask(role=role)
    keys = [call.headers["authorization"] for server in (standin, other) for call in server.meter.calls("chat")]
    assert keys == ["Bearer shared-secret", "Bearer no-key", "Bearer own"]


async def test_a_pasted_endpoint_url_works_with_its_query(connect, standin):
    await connect(openai_base_url=f" {standin.model_url}/chat/completions?api-version=1 ").ask()
    assert standin.meter.calls("chat")[0].path == "/v1/chat/completions?api-version=1"


async def test_calls_honour_the_proxy_variables(connect, standin, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", standin.url)
    monkeypatch.delenv("NO_PROXY")
    await connect().ask()
    assert standin.meter.calls("chat")[0].path == f"{standin.model_url}/chat/completions"


async def test_a_server_with_one_model_needs_no_name(connect, standin):
    listing = standin.script("other", match="/v1/models", body={"data": [{"id": "local.gguf"}]})
    caller = connect(model=None)
    await asyncio.gather(caller.ask(), caller.ask(role="writer"))
    assert [request["model"] for request in caller.requests] == ["local.gguf"] * 2
    assert len(listing.taken) == 1


@pytest.mark.parametrize("answer", [{"body": {"data": [{"id": "a"}, {"id": "b"}]}}, {"status": 404}, {"body": "<p>"}])
async def test_any_other_server_says_to_name_the_model(connect, standin, answer):
    standin.script("other", match="/v1/models", **answer)
    with pytest.raises(ModelUnusable, match="RESEARCH_MODEL"):
        await connect(model=None).ask()


async def test_roles_share_the_concurrency_unless_they_have_their_own(connect, standin):
    caller = connect(concurrency=2, writer={"model": "other"}, checker={"concurrency": 1})
    held = standin.script("chat", hang=True)
    calls = asyncio.gather(*(caller.ask(role=role) for role in ["reader", "writer", "checker"] * 3))
    await held.reached(3)
    await asyncio.sleep(0.2)
    assert len(held.taken) == 3
    held.release()
    assert len(await calls) == 9


async def test_a_probe_tries_the_model_and_its_fallback(connect, standin):
    standin.respond = lambda request: '{"ok": true}'
    caller = connect(fallback={"model": "spare"})
    assert "stand-in at" in await probe(caller.models, "planner")
    caller.refuse(404, "The model spare does not exist", match="spare")
    with pytest.raises(ModelUnusable, match="RESEARCH_FALLBACK__MODEL"):
        await probe(caller.models, "planner")


async def test_a_call_is_traced_under_its_step_when_langsmith_is_on(caller, standin):
    received = standin.script("other", body={})
    tracer = langsmith.Client(api_url=standin.url, api_key="key", auto_batch_tracing=False)
    with langsmith.tracing_context(enabled=True, client=tracer):
        await caller.ask()
    sent = b"".join(call.body for call in received.taken).decode()
    assert all(text in sent for text in ('"name":"notes"', '"run_type":"llm"', "A passage.", "Done.", "total_tokens"))
