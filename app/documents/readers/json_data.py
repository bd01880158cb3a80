"""JSON and JSON Lines: a list of records as a table, and anything else as a line for each value."""

import json
from collections.abc import Iterator
from functools import partial

from app.documents.content import Content, joined, paragraph, table
from app.documents.readers.decoding import decode
from app.domain.errors import UnreadableFile

Value = str | bool | None | list["Value"] | dict[str, "Value"]

_MOST_COLUMNS = 60
_LONGEST_PATH = 200

# Numbers stay as they are written: 1.10 is not 1.1, and a long one is not rounded.
_parse = partial(json.loads, parse_float=str, parse_int=str, parse_constant=str, strict=False)


def read(data: bytes) -> Content:
    text = decode(data)
    try:
        value = _parse(text)
    except json.JSONDecodeError as error:
        try:
            value = [_parse(line) for line in text.split("\n") if line.strip()]
        except json.JSONDecodeError:
            raise UnreadableFile(f"it is not valid JSON: {error}") from error
    return Content("", joined(_lines("", value)))


def _lines(path: str, value: Value) -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _lines(_below(path, key), inner)
    elif isinstance(value, list) and not _is_flat(value):
        if rows := _rows(value):
            yield from ["", paragraph(path), *table(rows)]
        else:
            yield from (line for at, inner in enumerate(value, 1) for line in ("", *_lines(f"{path}[{at}]", inner), ""))
    else:
        yield paragraph(f"{path}: {_spelt(value)}" if path else _spelt(value))


def _rows(records: list[Value]) -> list[list[str]]:
    """Empty for records that are too unlike, or that hold lists of records themselves."""
    if all(isinstance(record, list) and _is_flat(record) for record in records):
        return [list(map(_spelt, record)) for record in records if isinstance(record, list)]
    flat = [dict(_fields("", record)) for record in records]
    columns = dict.fromkeys(name for record in flat for name in record)
    is_nested = any(isinstance(value, list) and not _is_flat(value) for record in flat for value in record.values())
    if is_nested or "" in columns or len(columns) > _MOST_COLUMNS or len(records) < 2:
        return []
    return [list(columns), *([_spelt(record.get(name, "")) for name in columns] for record in flat)]


def _fields(path: str, value: Value) -> Iterator[tuple[str, Value]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _fields(_below(path, key), inner)
    else:
        yield path, value


def _below(path: str, key: str) -> str:
    return (f"{path}.{key}" if path else key)[-_LONGEST_PATH:]


def _is_flat(values: list[Value]) -> bool:
    return not any(isinstance(value, list | dict) for value in values)


def _spelt(value: Value) -> str:
    if isinstance(value, list):
        return ", ".join(map(_spelt, value))
    return value if isinstance(value, str) else json.dumps(value)
