"""Conclude: the answer as a short report. One that was not found is complete too, and says where it looked.

With an `output_schema` the values are checked first, those that fail go back once, and each gets its own short quote.
"""

import asyncio
import json
import re
from collections.abc import Iterator

from app.domain.judgements import Value
from app.domain.ports import Services
from app.domain.report import TITLE_CHARS, Block, Section
from app.domain.sources import Span
from app.research.excerpts import sources_of
from app.research.jobs.answer.state import AnswerState
from app.research.judging import warn
from app.research.reporting.assemble import assemble
from app.research.reporting.fill import check_values
from app.research.reporting.shortfalls import remarks
from app.research.reporting.translate import translate_phrases
from app.research.state import Extraction, Passage
from app.research.wording import answers_phrases, wording_for
from app.text.cards import name_of
from app.text.length import shorten
from app.text.numbers import holds_number
from app.text.prose import plain_prose
from app.text.ranking import relevance
from app.text.sentences import split_sentences
from app.text.urls import is_document, site_of

_OPERAND = re.compile(r"\d+(?:\.\d+)?")
_LARGEST_CONSTANT = 12  # as in an average, or the months of a year

MOST_SOURCES_NAMED = 12
NO_VALUE = "Not found in the sources that were read."


async def check_data(state: AnswerState, services: Services) -> None:
    extraction = state.extraction
    assert extraction
    if not (extraction.halt and state.is_mending):
        await check_values(extraction, services)
    state.is_mending = bool(extraction.refusals) and not (state.is_mending or extraction.halt)
    state.is_answered, state.is_found = not state.is_mending, bool(extraction.held)
    if state.is_answered:
        texts = {key: source.text for key, source in (await sources_of(state.evidence.values(), services)).items()}
        await asyncio.to_thread(_narrow, extraction, texts, state)


def _narrow(extraction: Extraction, texts: dict[str, str], state: AnswerState) -> None:
    """A passage may be a page of figures, where the reader wants the one row."""
    ids = {passage: key for key, passage in state.evidence.items()}
    for value in extraction.held:
        quotes = []
        for passage in (state.evidence[key] for key in value.evidence):
            spans = _holding(value, texts[passage.source_id], passage.span, extraction.assignment.brief)
            quotes += [Passage(passage.source_id, *span) for span in spans] or [passage]
        for quote in quotes:
            ids[quote] = ids.get(quote) or state.add_evidence(quote)
        extraction.basis[value.pointer] = [ids[quote] for quote in quotes]


def _holding(value: Value, text: str, passage: Span, question: str) -> list[Span]:
    """The sentences or rows that state the value, or the figures that it is worked out from."""
    spans = list(_statements(text, passage))
    statements = [text[start:end] for start, end in spans]
    scores = relevance(f"{value.pointer.replace('_', ' ')} {question}", statements)
    best = (
        max((at for at, each in enumerate(statements) if _states(each, sought)), key=scores.__getitem__, default=None)
        for sought in _sought(value)
    )
    return [spans[at] for at in sorted({at for at in best if at is not None})]


def _sought(value: Value) -> list[float | str]:
    if value.formula:
        return [
            number for number in map(float, _OPERAND.findall(value.formula)) if number > _LARGEST_CONSTANT or number % 1
        ]
    return [] if isinstance(value.value, bool) else [value.value]


def _states(statement: str, sought: float | str) -> bool:
    if isinstance(sought, str):
        return bool(re.search(rf"(?<![a-z0-9]){re.escape(sought.casefold())}(?![a-z0-9])", statement.casefold()))
    return holds_number(statement, sought)


def _statements(text: str, passage: Span) -> Iterator[Span]:
    for line in re.compile(r"[^\n]+").finditer(text, *passage):
        parts = [Span(0, len(line[0]))] if line[0].startswith("|") else split_sentences(line[0])
        yield from (Span(line.start() + start, line.start() + end) for start, end in parts)


async def conclude(state: AnswerState, services: Services) -> None:
    extraction, draft = state.extraction, state.draft
    cited = (each.evidence for section in draft.sections for each in section.sentences)
    used = {key for keys in (extraction.basis.values() if extraction else cited) for key in keys}
    state.evidence = {key: passage for key, passage in state.evidence.items() if key in used}
    state.known, state.stop_reason = [], "sufficient" if state.is_found else "stuck"
    draft.title = shorten(plain_prose(state.assignment.query), TITLE_CHARS)
    if extraction:
        explained = {key: why for key, why in state.unfilled.items() if why}
        unfilled = dict.fromkeys(extraction.missing, NO_VALUE) | explained
        extraction.refusals |= {
            key: why for key, why in unfilled.items() if key not in {*extraction.basis, *extraction.refusals}
        }
        extraction.missing = []  # or the run would be incomplete, though a retry would find no more
    else:
        await translate_phrases(answers_phrases(state.assignment.language), state, services)
        draft.sections[0].heading = wording_for(state).answer
    if not state.is_found:
        await _say_where_it_looked(state, services)
    await assemble(state, services)
    if extraction and state.outcome:
        state.outcome.report.markdown = f"```json\n{json.dumps(extraction.data, ensure_ascii=False, indent=2)}\n```\n"


async def _say_where_it_looked(state: AnswerState, services: Services) -> None:
    wording, inquiry = wording_for(state), state.inquiry
    read = await services.sources.get(list(dict.fromkeys(passage.source_id for passage in inquiry.seen)))
    names = [name_of(each.url) if is_document(each.url) else f"{each.title} ({site_of(each.url)})" for each in read]
    places = [
        wording.searched_for.format(queries="; ".join(f"“{query}”" for query in inquiry.tried)) * bool(inquiry.tried),
        wording.read_in.format(sources="; ".join(names[:MOST_SOURCES_NAMED])) * bool(names),
    ]
    places = [plain_prose(place) for place in places if place]
    await warn(services, "not_found", "not_found", " ".join([wording.not_found, *places]))
    if not state.extraction:
        state.draft.sections[0].blocks.insert(0, Block(sentences=remarks(wording.not_found)))
        looked = Block(type="bullets", sentences=remarks(*places))
        state.draft.sections += [Section(heading=wording.looked, role="method", blocks=[looked])] * bool(places)
