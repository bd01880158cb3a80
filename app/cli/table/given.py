"""A table's rows and columns, as they are given at the command line."""

import json
import re
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from app.cli.ask import flags
from app.documents.row_file import read_row_file
from app.domain.errors import InvalidInput, TooLarge, UnreadableFile
from app.domain.notice import Notice
from app.domain.output_schema import Schema
from app.domain.table import MAX_ROWS, GivenRow

_TYPES: dict[str, Schema] = {
    **{name: {"type": name} for name in ("string", "number", "integer", "boolean")},
    "date": {"type": "string", "format": "date"},
    "list": {"type": "array", "items": {"type": "string"}},
}
_COLUMN = re.compile(r"(?P<name>[^:=]*)(?::(?P<type>[^=]*))?(?:=(?P<meaning>.*))?", re.DOTALL)


async def read(file: Path, sheet: str | None) -> tuple[dict[str, Any], list[Notice]]:
    """The request's fields that the file holds, and warnings of what was left out."""
    try:
        data = file.expanduser().read_bytes()
        if file.suffix.lower() == ".json":
            return _from_json(file.name, data), []
        found = await read_row_file(file.name, data, sheet)
    except OSError as error:
        raise InvalidInput(f"Cannot read {file}: {error.strerror}") from None
    except (UnreadableFile, TooLarge) as error:
        raise InvalidInput(error.message) from None
    return {"rows": found.rows}, found.warnings


def columns(each: list[str] | None, whole: str | None) -> dict[str, Any] | None:
    found = flags.schema(whole, "--columns") or {}
    if not isinstance(found, dict):
        raise InvalidInput("--columns: must be an object that gives each name a JSON Schema")
    return found | dict(map(_column, each or [])) or None


def _column(written: str) -> tuple[str, Schema]:
    parts = _COLUMN.fullmatch(written)
    assert parts
    if (kind := (parts["type"] or "string").strip().lower()) not in _TYPES:
        raise InvalidInput(f"--column: {kind!r} is not one of {', '.join(_TYPES)}. A meaning comes after =.")
    return parts["name"], _TYPES[kind] | flags.given(description=parts["meaning"])


def _from_json(name: str, data: bytes) -> dict[str, Any]:
    """The body of `POST /tables`, its `rows`, or a list of inputs."""
    try:
        parsed = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{name} is not valid JSON: {error}") from None
    fields = parsed if isinstance(parsed, dict) else {"rows": parsed}
    if not isinstance(rows := fields.get("rows"), list) or not 1 <= len(rows) <= MAX_ROWS:
        raise InvalidInput(f"{name} must hold a list of 1 to {MAX_ROWS:,} rows, or an object with such `rows`")
    return fields | {"rows": [_json_row(f"{name}: row {number}", row) for number, row in enumerate(rows, 1)]}


def _json_row(place: str, row: Any) -> GivenRow:
    if isinstance(row, dict) and not isinstance(row.get("input"), dict):
        documents = row.pop("documents", None)
        row = {"input": row, "documents": [documents] if isinstance(documents, str) else documents}
    try:
        return GivenRow.model_validate(row)
    except ValidationError as error:
        fault = error.errors()[0]
        said = [place, *map(str, fault["loc"]), fault["msg"].removeprefix("Value error, ")]
        raise InvalidInput(": ".join(said)) from None
