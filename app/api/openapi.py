"""What the OpenAPI document holds beyond the routes' own types: problems, events and webhooks."""

from collections.abc import Iterator
from typing import Annotated, Any

from fastapi import FastAPI, Header
from fastapi.openapi.constants import REF_PREFIX, REF_TEMPLATE
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from app.api.problems import Problem
from app.domain.events import Event, StatusEvent, WebhookBody
from app.domain.table import TableWebhookBody

Schemas = dict[str, Any]

# With no `schema`, a generated client would throw the stream's text away.
EVENT_STREAM = {"schema": {"description": "The stream."}, "itemSchema": {"$ref": f"{REF_PREFIX}ThreadEvent"}}
_ADDED_TO_A_STATUS = {"created_at": {"type": "string", "format": "date-time"}, "kind": {"type": "string"}}


def complete_document(app: FastAPI) -> None:
    app.webhooks.post("thread", status_code=204, tags=["Threads"])(thread_webhook)
    app.webhooks.post("table", status_code=204, tags=["Tables"])(table_webhook)
    describe = app.openapi

    def describe_whole() -> dict[str, Any]:
        if app.openapi_schema:
            return app.openapi_schema
        document = describe()
        document["components"]["schemas"] = _further_schemas() | document["components"]["schemas"]
        _drop_null_bodies(document)
        return document

    app.openapi = describe_whole  # type: ignore[method-assign]


def thread_webhook(
    body: WebhookBody,
    webhook_id: Annotated[str, Header(description="The same at every attempt.")],
    webhook_timestamp: Annotated[int, Header(description="When this attempt was made, in Unix seconds.")],
    webhook_signature: Annotated[str, Header(description="As Standard Webhooks, with `GET /webhooks/secret`.")],
) -> None:
    """Posted to a request's `webhook_url`. Any 2xx is a delivery."""


def table_webhook(body: TableWebhookBody) -> None:
    """Posted to a table's `webhook_url`, with the same headers as a thread's."""


def _drop_null_bodies(document: dict[str, Any]) -> None:
    """A body that may be left out is listed as nullable too, and a generated client then cannot leave it out."""
    for operation in (each for methods in document["paths"].values() for each in methods.values()):
        for content in operation.get("requestBody", {}).get("content", {}).values():
            match content["schema"]:
                case {"anyOf": [body, {"type": "null"}]}:
                    content["schema"] = body


def _further_schemas() -> Schemas:
    """FastAPI would list a response's model under application/json, so routes refer to these by name."""
    events = {kind.name: kind for kind in _subclasses(Event) if hasattr(kind, "name")}
    kinds: list[type[BaseModel]] = [Problem, *events.values()]
    _, found = models_json_schema([(kind, "serialization") for kind in kinds], ref_template=REF_TEMPLATE)
    schemas: Schemas = found["$defs"]
    for name, kind in events.items():
        data = schemas[kind.__name__]
        added = {"run_id": {"type": "string"}} | (_ADDED_TO_A_STATUS if kind is StatusEvent else {})
        data["properties"] = added | data["properties"]
        data["required"] = [*added, *data.get("required", [])]
        schemas[f"Sent{kind.__name__}"] = _as_sent(name, kind)
    sent = {name: f"{REF_PREFIX}Sent{kind.__name__}" for name, kind in events.items()}
    schemas["ThreadEvent"] = {
        "description": "One server-sent event.",
        "oneOf": [{"$ref": reference} for reference in sent.values()],
        "discriminator": {"propertyName": "event", "mapping": sent},
    }
    return schemas


def _as_sent(name: str, kind: type[Event]) -> Schemas:
    content = {"contentMediaType": "application/json", "contentSchema": {"$ref": f"{REF_PREFIX}{kind.__name__}"}}
    text = {"type": "string"}
    fields = {"id": text, "event": text | {"const": name}, "data": text | content}
    return {"type": "object", "properties": fields, "required": list(fields)}


def _subclasses(kind: type[Event]) -> Iterator[type[Event]]:
    for subclass in kind.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)
