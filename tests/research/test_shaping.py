"""No schema can make shaping take long."""

import pytest

from app.domain.errors import UnusableSchema
from app.domain.judgements import Value
from app.research.reporting import shaping

BACKTRACKING = r"^(\w+\s?)*$"
STUMBLING_BLOCK = "a" * 60 + "!"


def found(values):
    return [Value(pointer=pointer, value=value, evidence=["e1"]) for pointer, value in values.items()]


async def test_a_pattern_that_backtracks_without_end_costs_only_the_value_that_it_cannot_match():
    words = {"pattern": BACKTRACKING}
    schema = {"properties": {"a": words, "b": words, "c": {"pattern": r"^(?!x)\w+$"}}}
    shaped = await shaping.shape(found({"/a": STUMBLING_BLOCK, "/b": "two words", "/c": "ahead"}), schema)
    assert shaped.data == {"a": None, "b": "two words", "c": "ahead"}


async def test_whatever_keyword_multiplies_the_work_it_is_stopped_and_the_next_schema_is_served(monkeypatch):
    monkeypatch.setattr(shaping, "SECONDS", 0.2)
    doubling = {"properties": {"a": {"$ref": "#"}}, "patternProperties": {"a": {"$ref": "#"}}}
    unevaluated = {"type": "object"}
    for _ in range(30):
        unevaluated = {"type": "object", "allOf": [unevaluated], "unevaluatedProperties": True}
    keyed = {"type": "object", "patternProperties": {BACKTRACKING: True}}
    for schema, pointer in [(doubling, "/a" * 30), (unevaluated, "/a"), (keyed, f"/{STUMBLING_BLOCK}")]:
        with pytest.raises(UnusableSchema, match="output_schema: takes over"):
            await shaping.shape(found({pointer: 1}), schema)
    with pytest.raises(UnusableSchema, match=r"^output_schema: has a \$ref"):
        await shaping.shape(found({"/a": 1}), {"type": "object", "dependentSchemas": {"a": {"$ref": "#"}}})
    assert (await shaping.shape(found({"": "7"}), {"type": "integer"})).data == 7
