"""A table: rows by columns, where each row is one answer with a schema."""

import json
import re
from datetime import datetime
from typing import Annotated, Any, Literal
from urllib.parse import quote

from pydantic import AfterValidator, BaseModel, Field, StringConstraints, field_validator

from app.domain.notice import Failure, Notice
from app.domain.output_schema import Schema, pointer_to, small_schema
from app.domain.report import Support
from app.domain.request import Budget, HttpUrl, Input, Line, Prose, ResearchRequest
from app.domain.strings import Storable
from app.domain.usage import Usage

MAX_ROWS = 5_000
MAX_COLUMNS = 100
MAX_INPUT_CHARS = 8_000
MAX_TABLE_QUERY_CHARS = 4_000

TableStatus = Literal["running", "completed", "incomplete", "failed", "cancelled"]
RowStatus = Literal["queued", "running", "completed", "incomplete", "failed", "cancelled"]
ColumnName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]

_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")


def as_text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


class GivenRow(Input):
    input: Annotated[dict[str, Any], Storable]
    """What the row is about, such as `{"company": "Nike", "year": 2023}`."""
    documents: list[Line] = Field([], max_length=1_000)
    """Names or globs: the only files that this row may search. Default: the table's `documents`."""

    @field_validator("input")
    @classmethod
    def _says_something(cls, given: dict[str, Any]) -> dict[str, Any]:
        if not any(as_text(value).strip() for value in given.values()):
            raise ValueError("must hold a value that says what the row is about")
        if len(json.dumps(given, ensure_ascii=False, allow_nan=False)) > MAX_INPUT_CHARS:
            raise ValueError(f"may hold at most {MAX_INPUT_CHARS:,} characters of JSON")
        return given


class TableOptions(ResearchRequest):
    """A table, less its rows. A request's other fields apply to every row."""

    columns: Annotated[dict[ColumnName, Schema], Storable, AfterValidator(small_schema)] = Field(
        min_length=1, max_length=MAX_COLUMNS
    )
    """What to find for each row: a name, and a JSON Schema whose `description` says what is meant."""
    query: Prose = Field("", max_length=MAX_TABLE_QUERY_CHARS)
    """What to ask of each row, if the columns do not say it all. `{company}` stands for that entry of its `input`."""
    mode: Literal["answer"] = "answer"
    output_schema: None = None
    """The columns take its place."""
    budget: Budget = Budget()
    """For the whole table."""
    webhook_url: HttpUrl | None = None
    """Called when the table ends."""

    def request_for(self, row: GivenRow, budget: Budget) -> ResearchRequest:
        fields: dict[str, Any] = {name: getattr(self, name) for name in ResearchRequest.model_fields}
        fields |= {"query": self.question_for(row), "documents": row.documents or self.documents, "budget": budget}
        fields |= {"output_schema": self.row_schema, "webhook_url": None}
        return ResearchRequest.model_construct(**fields)

    @property
    def row_schema(self) -> Schema:
        fields = {name: _rooted(schema, name) for name, schema in self.columns.items()}
        return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}

    def question_for(self, row: GivenRow) -> str:
        """Entries that the query does not name are listed below it."""
        texts = {name: as_text(value).strip() for name, value in row.input.items()}
        by_name = {name.casefold(): text for name, text in texts.items()}
        named = {name.casefold() for name in _PLACEHOLDER.findall(self.query)}
        asked = _PLACEHOLDER.sub(lambda found: by_name.get(found[1].casefold(), found[0]), self.query)
        rest = (f"{name}: {text}" for name, text in texts.items() if text and name.casefold() not in named)
        return "\n".join([asked or f"Find {', '.join(self.columns)[:MAX_TABLE_QUERY_CHARS]} for:", *rest])


class TableRequest(TableOptions):
    """Rows, and the columns to find for each. A request's other fields apply to every row."""

    rows: list[GivenRow] = Field(min_length=1, max_length=MAX_ROWS)


def _rooted(part: Any, column: str) -> Any:
    """A column's `$ref` starts from the column's own schema, which is now a part of the row's."""
    if isinstance(part, list):
        return [_rooted(each, column) for each in part]
    if not isinstance(part, dict):
        return part
    rooted = {key: _rooted(value, column) for key, value in part.items()}
    if isinstance(target := part.get("$ref"), str) and (target == "#" or target.startswith("#/")):
        rooted["$ref"] = f"#/properties{quote(pointer_to([column]))}{target[1:]}"
    return rooted


class CellEvidence(BaseModel):
    """`quote` is the text from `start` to `end` of that source of the row's thread."""

    quote: str
    url: str
    page: int | None
    file: str | None = None  # in an archive or a message, the one whose page it is
    ocr: bool = False  # it was read by OCR, so a figure may be misread
    title: str
    source_id: str
    start: int
    end: int


class FoundCell(BaseModel):
    value: Any = None
    support: Support | None = None  # null with the value
    evidence: list[CellEvidence] = []
    formula: str | None = None  # where the value was worked out from the quoted figures
    reason: str | None = None  # why the value is null, or a part of it is missing


class TableRow(BaseModel):
    input: dict[str, Any]
    documents: list[str]
    thread_id: str | None  # null until the row's turn comes
    status: RowStatus
    error: Failure | None
    cells: dict[str, FoundCell]


class RowCounts(BaseModel):
    total: int = 0
    queued: int = 0
    running: int = 0
    completed: int = 0
    incomplete: int = 0
    failed: int = 0
    cancelled: int = 0

    @property
    def ended(self) -> int:
        return self.total - self.queued - self.running


class TableSummary(BaseModel):
    table_id: str
    status: TableStatus
    query: str
    columns: dict[str, Schema]
    counts: RowCounts
    usage: Usage
    budget: Budget
    warnings: list[Notice]
    metadata: dict[str, Any]
    created_at: datetime
    updated_at: datetime


class ResearchTable(TableSummary):
    rows: list[TableRow]


class TablePage(BaseModel):
    tables: list[TableSummary]
    next_cursor: str | None


class TableWebhookBody(BaseModel):
    """A table has ended. `timestamp` is when that happened, and the same at every attempt."""

    type: Literal["table.completed", "table.incomplete", "table.failed", "table.cancelled"]
    timestamp: datetime
    table_id: str
    status: TableStatus
    counts: RowCounts
    metadata: dict[str, Any]
