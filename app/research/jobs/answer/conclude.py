"""Conclude: the answer as a short report. One that was not found is complete too, and says where it looked."""

import json

from app.domain.ports import Services
from app.domain.report import TITLE_CHARS, Block, Section
from app.research.jobs.answer.state import AnswerState
from app.research.judging import warn
from app.research.reporting.appendix import remarks
from app.research.reporting.assemble import assemble
from app.research.reporting.translate import translate_phrases
from app.research.wording import answers_phrases, wording_for
from app.text.cards import name_of
from app.text.length import shorten
from app.text.prose import plain_prose
from app.text.urls import is_document, site_of

MOST_SOURCES_NAMED = 12
NO_VALUE = "Not found in the sources that were read."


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
