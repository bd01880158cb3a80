"""Cite by pointing: what a model is shown is numbered, and only those numbers mean anything in its reply."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from app.analysts.client import ModelClient
from app.domain.judgements import Assignment, Excerpt
from app.domain.languages import language_name
from app.domain.sources import Holdings
from app.text.inline import one_line
from app.text.length import shorten

T = TypeVar("T")

LEAD_CHARS = 1_200
ADJOINING_CHARS = 4


class Role:
    """A part of the model analyst."""

    def __init__(self, client: ModelClient) -> None:
        self.client = client


def pointed_at(numbers: Iterable[int], shown: Sequence[T]) -> list[T]:
    return [shown[number - 1] for number in dict.fromkeys(numbers) if 1 <= number <= len(shown)]


def ids_at(numbers: Iterable[int], shown: Sequence[Excerpt]) -> list[str]:
    return [excerpt.id for excerpt in pointed_at(numbers, shown)]


def numbered(lines: Iterable[str], start: int = 1) -> list[str]:
    return [f"[{number}] {one_line(line)}" for number, line in enumerate(lines, start)]


def in_reading_order(excerpts: Sequence[Excerpt]) -> list[Excerpt]:
    """The best source first, and each source's passages as they stand in it."""
    order = {source_id: place for place, source_id in enumerate(dict.fromkeys(each.source_id for each in excerpts))}
    return sorted(excerpts, key=lambda excerpt: (order[excerpt.source_id], excerpt.start))


def passages(excerpts: Sequence[Excerpt], *, by_id: bool = False, tags: Mapping[str, str] | None = None) -> list[str]:
    """Labelled with their numbers from 1, or with their ids. A reader has `tags` for the sources, to open them by."""
    items = []
    for number, (previous, excerpt) in enumerate(zip([None, *excerpts], excerpts, strict=False), 1):
        before = previous if previous and previous.source_id == excerpt.source_id else None
        path, lead = _context(excerpt, before)
        place = [f"p. {excerpt.page}" if excerpt.page else "", path, "(goes on)" if tags and excerpt.goes_on else ""]
        label = f"[{excerpt.id if by_id else number}] {' '.join(filter(None, place))}".rstrip()
        source = "" if before else _source(excerpt, tags[excerpt.source_id] if tags else "")
        items.append(lines(source, label, fenced(lead), fenced(excerpt.text)))
    return items


def searched(holdings: Holdings) -> str:
    """What kind of sources the queries go to."""
    count = holdings.documents
    own = f"the user's own document{f's ({count:,})' if count > 1 else ''}" if count else ""
    services = ("the web" if name == "web" else name for name in holdings.services)
    return labelled("Searches go to", filter(None, [own, *services]))


def fenced(text: str) -> str:
    """No line of a page can then pass for one of ours, such as another passage's label or the brief."""
    return "\n".join(f"> {line}" for line in text.splitlines() if line.strip())


def briefing(assignment: Assignment, *, for_writing: bool = False) -> str:
    """The same for every call of a run, so it comes first."""
    lines = [f"Today: {assignment.today}", f"Report language: {language_name(assignment.language)}"]
    if for_writing and assignment.instructions:
        lines.append(f"The user's instructions: {assignment.instructions}")
    lines += [f"Changed source, which the report must mention: {one_line(each)}" for each in assignment.changes]
    return "\n".join([*lines, f"Brief: {assignment.brief}"])


def labelled(label: str, values: Iterable[str]) -> str:
    """Nothing at all when there are no values."""
    text = "; ".join(values)
    return f"{label}: {text}" if text else ""


def listed(label: str, items: Iterable[str]) -> str:
    text = "\n".join(items)
    return f"{label}:\n{text}" if text else ""


def lines(*parts: str) -> str:
    return "\n".join(filter(None, parts))


def _source(excerpt: Excerpt, tag: str) -> str:
    kind = "" if excerpt.type == "other" else f" {excerpt.type}"
    return f"{f'Source {tag}'.rstrip()}: {excerpt.card}{kind}"


def _context(excerpt: Excerpt, before: Excerpt | None) -> tuple[str, str]:
    """Its headings and its lead, less what the passage before it has just given."""
    path, _, lead = excerpt.heading.partition("\n")
    if before and 0 <= excerpt.start - before.start - len(before.text) <= ADJOINING_CHARS:
        return "", ""
    return one_line(path), shorten(lead, LEAD_CHARS)
