"""An answer that is only data, as a table that every format can draw."""

from collections.abc import Iterator
from typing import Any

from app.domain.output_schema import pointer_to
from app.domain.report import CELL_SEPARATOR, Block, Cited, Report, Section, Sentence, Working
from app.domain.table import as_text
from app.text.inline import one_line

NO_VALUE = "—"


def with_values(report: Report) -> Report:
    """A report that has prose stays as it is."""
    if report.basis is None or any(section.role != "changes" for section in report.sections):
        return report
    values = dict(_leaves(report.data, ()))
    rows = [_row(pointer, values.get(pointer), report) for pointer in dict.fromkeys([*values, *report.reasons])]
    table = Section(heading="", blocks=[Block(type="table", columns=["Field", "Value"], sentences=rows)])
    owners = {each.id: each.source_id for each in report.evidence}
    cited = (owners[key] for section in (*report.sections, table) for row in section.sentences for key in row.evidence)
    numbers = {key: number for number, key in enumerate(dict.fromkeys(cited), 1)}
    sources = [each.model_copy(update={"number": numbers.get(each.id)}) for each in report.sources]
    return report.model_copy(update={"sections": [*report.sections, table], "sources": sources})


def _leaves(value: Any, path: tuple[object, ...]) -> Iterator[tuple[str, Any]]:
    if not isinstance(value, dict | list):
        yield pointer_to(path), value
        return
    for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield from _leaves(inner, (*path, step))


def _row(pointer: str, value: Any, report: Report) -> Sentence:
    name = " › ".join(pointer.split("/")[1:]).replace("~1", "/").replace("~0", "~") or "Value"
    text = one_line(report.reasons.get(pointer, NO_VALUE) if value is None else as_text(value))
    evidence = (report.basis or {}).get(pointer, [])
    working = [Working(figure=text, formula=report.formulas[pointer])] if pointer in report.formulas else []
    parts = [Cited(text=one_line(name)), Cited(text=text, evidence=evidence, working=working)]
    return Sentence(text=f"{name}{CELL_SEPARATOR}{text}", evidence=evidence, support="supported", parts=parts)
