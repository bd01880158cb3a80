"""The caller's JSON Schema for `report.data`: which schemas are accepted, and where a value breaks one."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from jsonschema import Draft3Validator, Draft202012Validator, FormatChecker, SchemaError, ValidationError
from jsonschema.validators import validator_for
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from app.domain.errors import UnusableSchema

MAX_SCHEMA_CHARS = 50_000
MAX_BRANCHES = 3_000  # subschemas that apply to one value, with every `$ref` written out

_REFERENCES = ("$ref", "$dynamicRef")
_APPLIED_IN_PLACE = ("allOf", "anyOf", "oneOf", "not", "if", "then", "else")
_FORMATS = FormatChecker(["date"])  # a type of column; any other `format` only describes

Schema = dict[str, Any]


def small_schema(schema: Schema) -> Schema:
    if len(json.dumps(schema, allow_nan=False)) > MAX_SCHEMA_CHARS:
        raise ValueError(f"may hold at most {MAX_SCHEMA_CHARS:,} characters of JSON")
    return schema


def check_schema(schema: Schema) -> None:
    """Raises UnusableSchema. Like `violations`, it takes as long as the schema makes it: call it through `app.cpu`."""
    try:
        _check_form(schema, schema)
        references = {reference for part in _parts(schema) for reference in _references(part)}
        targets = {reference: _target(reference, schema) for reference in references}
        for target in targets.values():
            _check_form(target, schema)
        counted: dict[int, int] = {}
        if any(_branches(part, targets, counted) > MAX_BRANCHES for part in _parts(schema)):
            raise UnusableSchema(f"applies more than {MAX_BRANCHES:,} subschemas to one value; simplify it")
    except (RecursionError, OverflowError):
        raise UnusableSchema("has a $ref that leads back to itself, or a pattern too large to compile") from None


def violations(value: Any, schema: Schema, part: Schema | bool | None = None) -> list[ValidationError]:
    """Where the value breaks the schema, or that part of it."""
    # An empty registry keeps the validator from fetching anything.
    validator = validator_for(schema, Draft202012Validator)(schema, registry=Registry(), format_checker=_FORMATS)
    return list((validator if part is None else validator.evolve(schema=part)).iter_errors(value))


def resolve(reference: str, schema: Schema) -> Any:
    """The part of the schema that a local `$ref` points to."""
    resolver = Registry().resolver_with_root(DRAFT202012.create_resource(schema))
    return resolver.lookup(reference).contents


def pointer_to(path: Iterable[object]) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in path)


def _check_form(part: Any, schema: Schema) -> None:
    try:
        Draft202012Validator.check_schema({"$schema": schema.get("$schema", "")})
        dialect = validator_for(schema, Draft202012Validator)
        if dialect is Draft3Validator:
            raise UnusableSchema("is in draft 3; use draft 4 or later")
        dialect.check_schema(part)
    except SchemaError as error:
        raise UnusableSchema(f"is not a valid JSON Schema at {error.json_path}: {error.message[:200]}") from None


def _target(reference: str, schema: Schema) -> Schema | bool:
    if not reference.startswith("#"):
        raise UnusableSchema(f"has the remote $ref {reference[:200]!r}; put that definition under $defs")
    try:
        target = resolve(reference, schema)
    except (Unresolvable, ValueError, TypeError):
        target = None
    if not isinstance(target, dict | bool):
        raise UnusableSchema(f"has the $ref {reference[:200]!r}, which points to no schema")
    return target


def _parts(node: Any) -> Iterator[Schema]:
    """Every object in it, at any depth."""
    if isinstance(node, dict):
        yield node
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _parts(child)


def _references(part: Schema) -> list[str]:
    return [part[keyword] for keyword in _REFERENCES if isinstance(part.get(keyword), str)]


def _branches(part: Any, targets: dict[str, Schema | bool], counted: dict[int, int]) -> int:
    """Each part is counted once, however many ways lead to it."""
    if isinstance(part, list):
        return sum(_branches(each, targets, counted) for each in part)
    if not isinstance(part, dict):
        return 0
    if id(part) not in counted:
        applied = [*map(part.get, _APPLIED_IN_PLACE), *map(targets.get, _references(part))]
        counted[id(part)] = 1 + _branches(applied, targets, counted)
    return counted[id(part)]
