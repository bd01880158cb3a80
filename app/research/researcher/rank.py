"""Rank: what the reader is shown next. That is the text that it asked for, and the best passages for its queries."""

import asyncio
from collections.abc import Iterator, Mapping

from app.domain.ports import Services
from app.domain.sources import Candidate, Page, Source
from app.research.effort import LEAST_READING_CHARS, STEP_CHARS, effort_for, reading_chars
from app.research.researcher.moves import give_contents, make_moves
from app.research.researcher.search import source_event
from app.research.state import Inquiry, Passage
from app.text.urls import is_document, source_id

PREFERRED_WEIGHT = 1.2
LEAST_FIT = 0.15
# A source this short costs little more to show than its card, and may be the next link in a chain of facts.
BRIEF_CHARS = 2_000
AT_HAND_FIT = 0.8
LATER_QUERY_SHARE = 0.25  # of a step's reading: after a full first look, a query is for one thing
FIRST_LOOK_SHARE = 0.3  # of what the researcher may read; the rest is for its own moves


async def rank(inquiry: Inquiry, services: Services) -> None:
    ids = [key for key in (*inquiry.met, *inquiry.given, *inquiry.at_hand) if key not in inquiry.refused]
    sources = {source.id: source for source in await services.sources.get(ids)}
    found = list(_candidates(inquiry, sources, services))
    budget = _budget(inquiry, services)
    # The reader's own moves come first, but leave each query room for a passage or two.
    for_queries = min(len({each.query for _, each in found}) * LEAST_READING_CHARS, budget // 2)
    moved = await asyncio.to_thread(make_moves, inquiry, sources, budget - for_queries)
    budget -= sum(passage.end - passage.start for passage in moved)
    picked = await _picked(found, max(budget, LEAST_READING_CHARS), inquiry, services)
    inquiry.unread = [*moved, *(each for each in picked if not any(map(each.overlaps, moved)))]
    if reused := list(dict.fromkeys(each.source_id for each in inquiry.unread if each.source_id not in inquiry.met)):
        inquiry.met += reused
        await services.events.emit(inquiry.key("rank"), *(source_event(sources[key], inquiry, None) for key in reused))
    await asyncio.to_thread(give_contents, inquiry, sources)


def weight_of(page: Page, fit: float, quality: float) -> float:
    """0 for a page that is not worth ranking. Quality counts, but never outweighs being about the question."""
    fit = max(fit, LEAST_FIT) if len(page.text) <= BRIEF_CHARS else fit
    return fit * (0.75 + quality / 2) if fit >= LEAST_FIT else 0


async def _picked(
    found: list[tuple[str, Candidate]], budget: int, inquiry: Inquiry, services: Services
) -> list[Passage]:
    candidates = [candidate for _, candidate in found]
    if inquiry.seen and not any(each.is_asked_for for each in candidates):
        step = effort_for(services.job.request).reading_chars
        unused = max(step - sum(passage.end - passage.start for passage in inquiry.seen), 0)
        budget = min(budget, int(LATER_QUERY_SHARE * step * len({each.query for each in candidates})) + unused // 2)
    picks = await services.tools.ranker.pick(inquiry.sub_question.question, candidates, budget)
    return [Passage(found[number][0], *span) for number, span in picks]


def _budget(inquiry: Inquiry, services: Services) -> int:
    effort, share = effort_for(services.job.request), inquiry.share
    window = services.tools.reader_window
    fitting = reading_chars(effort, window and window * 3 // 4)  # the rest is for the reply and what is known
    allowed = share.chars - STEP_CHARS if inquiry.seen else max(share.chars * FIRST_LOOK_SHARE, STEP_CHARS)
    return max(min(reading_chars(effort, share.tokens), fitting, int(allowed)), LEAST_READING_CHARS)


def _candidates(inquiry: Inquiry, sources: Mapping[str, Source], services: Services) -> Iterator[tuple[str, Candidate]]:
    types = [*inquiry.sub_question.source_types, *services.job.request.required_source_types]
    for query, key, fit in _fits(inquiry, sources):
        source = sources[key]
        if weight := weight_of(source, fit, source.quality) * (PREFERRED_WEIGHT if source.type in types else 1):
            read = [passage.span for passage in inquiry.seen if passage.source_id == key]
            is_asked_for = key in inquiry.given or query not in inquiry.tried  # a followed link has no query
            yield key, Candidate(source, query, weight, read, is_asked_for)


def _fits(inquiry: Inquiry, sources: Mapping[str, Source]) -> Iterator[tuple[str, str, float]]:
    """Each query's results, and beside them the pages that need no search. A search finds documents by itself."""
    newer = {source_id(sources[key].url) for key in (*inquiry.met, *inquiry.given) if key in sources}
    earlier = (sources[key] for key in inquiry.at_hand if key in sources and not is_document(sources[key].url))
    at_hand = [each.id for each in earlier if each.id in inquiry.met or source_id(each.url) not in newer]
    unsearched = dict.fromkeys(at_hand, AT_HAND_FIT) | dict.fromkeys(inquiry.given, 1.0)
    for query in dict.fromkeys([*inquiry.moves.queries, *inquiry.results]):
        fits = inquiry.results.get(query, {})
        fits = unsearched | fits if query in inquiry.tried else fits
        yield from ((query, key, fit) for key, fit in fits.items() if key in sources)
