"""The writer's filling of the caller's `output_schema`."""

import json
from collections.abc import Sequence

from app.analysts.client import Call
from app.analysts.model import prompts
from app.analysts.model.listing import (
    Role,
    briefing,
    ids_at,
    in_reading_order,
    lines,
    passages,
)
from app.analysts.model.replies import (
    ExtractReply,
)
from app.domain.judgements import Assignment, Excerpt, Value
from app.domain.output_schema import Schema
from app.text.prose import plain_prose


class Filler(Role):
    async def extract(self, assignment: Assignment, schema: Schema, evidence: Sequence[Excerpt]) -> list[Value]:
        excerpts = in_reading_order(evidence)
        call = Call(
            role="writer",
            stage="report",
            system=prompts.EXTRACT,
            head=lines(briefing(assignment), f"Schema: {json.dumps(schema, ensure_ascii=False)}", "Passages:"),
            items=passages(excerpts),
            tail="Fill in the document.",
            reply=ExtractReply,
            output_tokens=500 + 40 * len(excerpts),
        )
        answer = await self.client.ask(call)
        shown = excerpts[: answer.shown]
        values = [
            Value(pointer=each.pointer, value=each.value, evidence=ids_at(each.cite, shown))
            for each in answer.value.values
        ]
        return [without_invented_links(value, shown) for value in values]


def without_invented_links(value: Value, shown: list[Excerpt]) -> Value:
    """A schema may ask for a URL, so a value that is quoted whole from its evidence stays as it is."""
    cited = [excerpt.text for excerpt in shown if excerpt.id in value.evidence]
    if isinstance(value.value, str) and not any(value.value in text for text in cited):
        value.value = plain_prose(value.value) or None
    return value
