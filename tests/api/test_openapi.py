import json
import re

import jsonschema
import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from app.api import examples
from app.api.application import create_app
from app.domain.events import Event
from app.domain.request import Reply, ResearchRequest
from app.domain.thread import Thread
from evals.harness import wait_until
from tests.serving import Server

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
CASES_PER_MODE = 6


def confined(case, standin, thread_id):
    """Nothing generated may name a place to contact. Half the cases get a real thread, to reach past the 404."""
    if isinstance(case.body, dict):
        safe = {"urls": [f"{standin.url}/page/a"], "webhook_url": standin.url, "providers": ["web"], "tools": []}
        case.body |= {name: value for name, value in safe.items() if name in case.body}
        case.body.pop("stream", None)  # with no worker, only a background response ends
        if "input" in case.body:
            case.body["background"] = True
    if len(str(case.path_parameters.get("thread_id", ""))) % 2:
        case.path_parameters["thread_id"] = thread_id
    return case


def test_generated_requests_get_only_the_answers_that_the_document_promises(production, standin):
    with Server(production.settings(rate_limit=0)) as server, server.client() as api:
        schema = schemathesis.openapi.from_url(f"{server.url}/openapi.json")

        def fuzz(operation, mode):
            @settings(
                max_examples=CASES_PER_MODE,
                derandomize=True,
                deadline=None,
                phases=[Phase.generate],
                suppress_health_check=list(HealthCheck),
            )
            @given(operation.as_strategy(generation_mode=mode))
            def send(case):
                api.post(f"{path}/cancel")  # so that streams and long polls end
                confined(case, standin, path.removeprefix("/threads/")).call_and_validate(checks=CHECKS)

            send()

        for operation in (result.ok() for result in schema.get_all_operations()):
            path = api.start()
            fuzz(operation, GenerationMode.POSITIVE)
            if operation.body or operation.query:
                fuzz(operation, GenerationMode.NEGATIVE)


def test_the_documents_examples_are_valid():
    assert all(ResearchRequest(**example["value"]) for example in examples.REQUESTS.values())
    assert all(Reply(**example["value"]) for example in examples.REPLIES.values())
    assert Thread(**examples.WAITING).pending


def test_the_docs_page_needs_no_key_and_loads_nothing_from_another_host(server):
    browser = server.client()
    assets = re.findall(r'(?:src|href)="([^"]+)"', browser.get("/docs").text)
    assert assets
    assert all(asset.startswith("/docs/") and browser.get(asset).status_code == 200 for asset in assets)


def test_info_says_what_is_in_use_and_shows_no_key(api, outside):
    response = api.get("/info")
    assert (response.json()["analyst"], response.json()["models"]["writer"]) == ("model", "stand-in")
    assert "web" in response.json()["providers"]
    assert outside.environment["OPENAI_API_KEY"] not in response.text


def test_an_event_that_is_added_later_is_in_the_document(embedded):
    class LaterEvent(Event):
        name = "later"
        size: int

    schemas = create_app(embedded.settings()).openapi()["components"]["schemas"]
    assert "later" in schemas["ThreadEvent"]["discriminator"]["mapping"]
    assert schemas["LaterEvent"]["required"] == ["run_id", "size"]


def test_every_event_and_webhook_of_a_run_fits_its_schema(embedded, standin):
    hook = standin.script("other", match="/hook", status=200, body={})
    with Server(embedded.settings(allow_hosts="127.0.0.1")) as server, server.client() as api:
        api.settled(path := api.start(webhook_url=f"{standin.url}/hook"))
        wait_until(lambda: hook.taken)
        document, events = api.get("/openapi.json").json(), api.events(path)

    def check(value, schema):
        jsonschema.Draft202012Validator(document | schema).validate(value)

    schemas = document["components"]["schemas"]
    for _, name, data in events:
        sent = schemas[schemas["ThreadEvent"]["discriminator"]["mapping"][name].rpartition("/")[2]]
        check(data, sent["properties"]["data"]["contentSchema"])
    with pytest.raises(jsonschema.ValidationError):
        check(events[0][2], schemas["SearchEvent"])
    body = document["webhooks"]["thread"]["post"]["requestBody"]["content"]["application/json"]["schema"]
    check(json.loads(hook.taken[0].body), body)
