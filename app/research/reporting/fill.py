"""Fill: `report.data`, from values that are checked like claims. One that fails the check is left out."""

import json
from functools import partial

from langgraph.graph import START, StateGraph

from app.domain.errors import BudgetSpent, ModelError, UnusableSchema
from app.domain.judgements import Assertion, Value
from app.domain.notice import Failure
from app.domain.output_schema import pointer_to
from app.domain.ports import Services
from app.research.checking import rule_on, unless_unchecked
from app.research.effort import CHARS_PER_TOKEN, effort_for
from app.research.excerpts import excerpts_of, within_chars
from app.research.judging import in_time
from app.research.nodes import Graph, add_steps
from app.research.reporting.shaping import path_of, shape
from app.research.state import Extraction
from app.text.length import shorten

READING_ROUNDS = 5  # the evidence shown is at most this many rounds' reading
VALUE_CHARS = 80
BUDGET_SHARE = 0.12  # of the report's tokens, for the evidence shown
_FIELD_RULE = "A value must be of that subject, and for the period and in the unit that its field asks for."


def extraction_graph() -> Graph[Extraction]:
    graph: Graph[Extraction] = StateGraph(Extraction, context_schema=Services)
    add_steps(graph, extract, check_values)
    graph.add_edge(START, "extract").add_edge("extract", "check_values")
    return graph


def evidence_chars(services: Services) -> int:
    chars, tokens = (
        READING_ROUNDS * effort_for(services.job.request).reading_chars,
        services.meter.left("report").tokens,
    )
    return chars if tokens is None else min(chars, int(tokens * BUDGET_SHARE * CHARS_PER_TOKEN))


async def extract(extraction: Extraction, services: Services) -> None:
    analyst, schema = services.tools.analyst, services.job.request.output_schema or {}
    evidence = await excerpts_of(within_chars(extraction.evidence, extraction.chars), services)
    try:
        extraction.values = await in_time(
            services, "report", partial(analyst.extract, extraction.assignment, schema, evidence)
        )
    except (BudgetSpent, ModelError) as error:
        extraction.halt = Failure.of(error)


async def check_values(extraction: Extraction, services: Services) -> None:
    values = [value for value in extraction.values if value.value is not None]
    claims = [Assertion(_as_claim(value, values), value.evidence) for value in values]
    cited = {key: extraction.evidence[key] for value in values for key in value.evidence}
    evidence = await excerpts_of(cited, services)
    schema = services.job.request.output_schema or {}
    fields = json.dumps(schema, ensure_ascii=False)
    context = f"Each claim is a field of the answer to: {extraction.assignment.brief}\nSchema: {fields}\n{_FIELD_RULE}"
    judged = await unless_unchecked(
        partial(rule_on, services.tools.checker, claims, evidence, context), len(claims), services
    )
    extraction.halt = extraction.halt or judged.halt
    held = [value for value, ruling in zip(values, judged.value, strict=True) if ruling.support == "supported"]
    try:
        shaped = await shape(held, schema)
    except UnusableSchema as error:
        extraction.halt = Failure.of(error)
        return
    extraction.data, extraction.basis, extraction.missing = shaped.data, shaped.basis, shaped.missing
    refusals = [
        *((value, ruling.reason) for value, ruling in zip(values, judged.value, strict=True) if value not in held),
        *((value, "The schema does not allow it.") for value in shaped.refused),
    ]
    extraction.held, extraction.refusals = (
        shaped.held,
        {pointer_to(path_of(each.pointer)): _why_not(each, reason) for each, reason in refusals},
    )


def _why_not(value: Value, reason: str) -> str:
    return (
        f"The value {shorten(json.dumps(value.value, ensure_ascii=False), VALUE_CHARS)} was left out. {reason}".strip()
    )


def _as_claim(value: Value, values: list[Value]) -> str:
    """`/firms/0/staff` means little to a checker, so the claim also names the item that it belongs to."""
    path = path_of(value.pointer)
    field = " › ".join(step for step in path if not step.isdecimal()) or "answer"
    siblings = (each for each in values if path_of(each.pointer)[:-1] == path[:-1] and isinstance(each.value, str))
    name = next(siblings, value)
    in_list_item = len(path) > 1 and not path[-1].isdecimal()
    label = f"{field} (of {name.value})" if in_list_item and name is not value else field
    # As code, so that the 3 of "top 3 customers" is not sought in the evidence.
    return f"`{label.replace('`', '')}`: {value.value}" + (f"{{={value.formula}}}" if value.formula else "")
