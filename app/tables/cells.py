"""A row's cells, from the report of its answer."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from app.domain.output_schema import pointer_to
from app.domain.report import Report
from app.domain.table import CellEvidence, FoundCell

T = TypeVar("T")

NOT_FOUND = "Not found in the sources that were read."


def cells_of(report: Report, columns: Iterable[str], shortfall: str | None) -> dict[str, FoundCell]:
    """`shortfall` says what cut the run short. It then explains an empty cell, which a retry may fill."""
    sources = {source.id: source for source in report.sources}
    evidence = {
        each.id: CellEvidence(**dict(each), url=sources[each.source_id].url, title=sources[each.source_id].title)
        for each in report.evidence
    }
    return {column: _cell(column, report, evidence, shortfall) for column in columns}


def _cell(column: str, report: Report, evidence: Mapping[str, CellEvidence], shortfall: str | None) -> FoundCell:
    value = (report.data or {}).get(column)
    reason = " ".join(dict.fromkeys(_within(column, report.reasons)))
    if value is None:
        return FoundCell(reason=" ".join(filter(None, [shortfall, reason])) or NOT_FOUND)
    cited = dict.fromkeys(key for keys in _within(column, report.basis or {}) for key in keys)
    return FoundCell(
        value=value,
        support="supported",  # an answer leaves out any other value
        evidence=[evidence[key] for key in cited],
        formula="; ".join(_within(column, report.formulas)) or None,
        reason=reason or None,
    )


def _within(column: str, by_pointer: Mapping[str, T]) -> list[T]:
    """What is said of the column's value or, of a list or an object, of its parts."""
    return [each for pointer, each in by_pointer.items() if f"{pointer}/".startswith(f"{pointer_to([column])}/")]
