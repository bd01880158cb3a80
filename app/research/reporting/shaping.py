"""Builds the value that a JSON Schema describes from loose leaves. What was not found is null, never made up."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from jsonschema import ValidationError
from referencing.exceptions import Unresolvable

from app.cpu import OutOfTime, holds_within, within_cpu
from app.domain.errors import UnusableSchema
from app.domain.judgements import Value
from app.domain.output_schema import Schema, pointer_to, resolve, violations

MAX_DEPTH = 32
SECONDS = 5
VALUE_SECONDS = 0.25
_NOT_FOUND: Any = object()

Path = tuple[str, ...]


@dataclass(frozen=True)
class Shaped:
    data: Any
    held: list[Value]  # those in `data`, under the pointers that they have there
    refused: list[Value]  # those that the schema does not take
    missing: list[str]  # where `data` breaks the schema

    @property
    def basis(self) -> dict[str, list[str]]:
        return {value.pointer: value.evidence for value in self.held}


@dataclass
class _Node:
    leaf: Value | None = None
    children: dict[str, "_Node"] = field(default_factory=dict)


def path_of(pointer: str) -> Path:
    steps = pointer.strip().removeprefix("#").strip("/")
    return tuple(step.replace("~1", "/").replace("~0", "~") for step in steps.split("/")) if steps else ()


async def shape(values: Iterable[Value], schema: Schema) -> Shaped:
    """Raises UnusableSchema, for what shows only when a schema meets these values."""
    try:
        return await within_cpu(SECONDS, _shape, list(values), schema)
    except OutOfTime:
        raise UnusableSchema(f"takes over {SECONDS} seconds to apply to what was found; simplify it") from None


def _shape(values: list[Value], schema: Schema) -> Shaped:
    root = _Node()
    for value in values:
        node = root
        for step in path_of(value.pointer)[:MAX_DEPTH]:
            node = node.children.setdefault(step, _Node())
        node.leaf = node.leaf or value
    builder = _Builder(schema)
    try:
        data = builder.build(root, schema, ())
        data = None if data is _NOT_FOUND else data
        missing = [pointer for error in violations(data, schema) for pointer in _pointers(error)]
    except (RecursionError, Unresolvable, re.error):
        raise UnusableSchema("has a $ref or a pattern that cannot be applied to what was found") from None
    return Shaped(data, builder.held, builder.refused, list(dict.fromkeys(missing)))


def _pointers(error: ValidationError) -> Iterator[str]:
    """Within `anyOf`, the field at fault is in the alternative that came closest."""
    deeper = [inner for inner in error.context if len(inner.absolute_path) > len(error.absolute_path)]
    for inner in deeper:
        yield from _pointers(inner)
    if not deeper:
        yield pointer_to(error.absolute_path) or "/"


class _Builder:
    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.held: list[Value] = []
        self.refused: list[Value] = []

    def build(self, node: _Node, part: Any, path: Path) -> Any:
        if node.leaf:
            return self._leaf(node.leaf, part, path)
        forms = list(self._forms(part))
        is_list = bool(node.children) and all(map(str.isdecimal, node.children))
        if lists := [form for form in forms if _is(form, "array", "items") and is_list]:
            return self._array(node, lists[0], path)
        # The root is laid out even when nothing was found, so that the caller sees which fields are null.
        if objects := [form for form in forms if _is(form, "object", "properties") and (node.children or not path)]:
            return self._object(node, self._closest(objects, node), path)
        return self._array(node, {}, path) if is_list and forms == [{}] else _NOT_FOUND

    def _leaf(self, leaf: Value, part: Any, path: Path) -> Any:
        for value in _readings(leaf.value):
            if self._accepts(value, part):
                self.held.append(leaf.model_copy(update={"pointer": pointer_to(path), "value": value}))
                return value
        self.refused.append(leaf)
        return _NOT_FOUND

    def _array(self, node: _Node, form: Schema, path: Path) -> Any:
        items: list[Any] = []
        prefix, rest = form.get("prefixItems", []), form.get("items", {})
        for key in sorted(node.children, key=lambda key: (len(key), key))[: form.get("maxItems")]:
            part = prefix[len(items)] if len(items) < len(prefix) else rest
            item = self.build(node.children[key], part if isinstance(part, dict) else {}, (*path, str(len(items))))
            if item is not _NOT_FOUND:
                items.append(item)
        return items or _NOT_FOUND

    def _object(self, node: _Node, form: Schema, path: Path) -> Any:
        declared, required = form.get("properties", {}), form.get("required", [])
        others = form.get("additionalProperties", not declared)
        found: dict[str, Any] = {}
        for name in dict.fromkeys([*declared, *required, *(node.children if others is not False else ())]):
            part = declared.get(name, others if isinstance(others, dict) else {})
            value = self.build(node.children.get(name, _Node()), part, (*path, name))
            if value is not _NOT_FOUND:
                found[name] = value
            elif name in required or (name in declared and self._accepts(None, part)):
                found[name] = None
        return found if not path or any(value is not None for value in found.values()) else _NOT_FOUND

    def _forms(self, part: Any, depth: int = 0) -> Iterator[Schema]:
        """The alternatives that a schema allows, each with its `$ref` and `allOf` folded in."""
        if not isinstance(part, dict) or depth > 4:
            yield {}
            return
        form = {key: value for key, value in part.items() if key not in ("$ref", "allOf", "anyOf", "oneOf")}
        for base in [*part.get("allOf", []), *([resolve(part["$ref"], self.schema)] if "$ref" in part else [])]:
            form = _both(form, next(self._forms(base, depth + 1)))
        for option in [*part.get("anyOf", []), *part.get("oneOf", [])] or [None]:
            yield from (_both(form, each) for each in self._forms(option, depth + 1))

    def _closest(self, forms: list[Schema], node: _Node) -> Schema:
        return max(forms, key=lambda form: len(node.children.keys() & form.get("properties", {}).keys()))

    def _accepts(self, value: Any, part: Any) -> bool:
        """A pattern that backtracks without end costs only the value that it cannot match."""
        return holds_within(VALUE_SECONDS, lambda: not violations(value, self.schema, part))


def _is(form: Schema, kind: str, keyword: str) -> bool:
    kinds = form.get("type", [])
    return kind in ([kinds] if isinstance(kinds, str) else kinds) or keyword in form or (not form and kind == "object")


def _both(first: Schema, second: Schema) -> Schema:
    both = first | second
    if "properties" in first and "properties" in second:
        both["properties"] = first["properties"] | second["properties"]
    if "required" in first and "required" in second:
        both["required"] = first["required"] + second["required"]
    return both


def _readings(value: Any) -> Iterator[Any]:
    """Models give 12 for "12" and the reverse."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    yield value
    if not isinstance(value, str):
        yield json.dumps(value)
        return
    with suppress(ValueError):
        yield json.loads(value, parse_constant=int)
