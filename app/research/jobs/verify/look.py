"""Look: finds passages for each sentence, first at the place that it cites, and then wherever its queries lead."""

import asyncio
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from app.domain.errors import BudgetSpent, ProviderError
from app.domain.events import SearchEvent, WarningEvent
from app.domain.notice import Failure
from app.domain.ports import Services
from app.domain.sources import Candidate, Page, Results, Source, Span
from app.research.jobs.verify.state import Batch, Standing, cited_sources, given_of
from app.research.judging import in_time
from app.research.researcher.search import fits_of, query_for
from app.research.state import Passage
from app.text.cards import card_of
from app.text.contents import pages_from, passages_in, section_named
from app.text.given import GivenSentence, GivenText
from app.text.given.checks import is_quoted_from, missing_amounts, quotations
from app.text.given.pointers import Pointer
from app.text.outline import outline_of
from app.text.ranking import relevance

CITED_CHARS = 7_000  # for one sentence, and for each further clause of it a quarter as much again
NEARBY_CHARS = 4_000
LEAST_CHARS = 1_200  # of one cited place
QUERY_CHARS = 4_600  # which any table fits
RANKED_CHARS = 14_000
MOST_POINTERS = 12
POOL_CHARS = 3_000_000  # of the text's other sources, the nearest first
RESULTS = 3
SENTENCES_AT_ONCE = 5

OPENING_CHARS = 1_500
WEAK = 0.3  # of the best passage's score
WEAK_ROOM = 0.3  # a paraphrase scores low, so weak passages may fill this much of the room
MOST_WEIGHED = 12  # passages whose figures are read

_NUMBER = r"(?:[A-Z]\.)?\d+(?:\.\d+)*"
_NUMBERED = re.compile(rf"(?:§ ?|\bsec(?:tion|\.) ?|第 ?|^|(?<=[;,] ))({_NUMBER})(?:[-–]({_NUMBER}))?", re.IGNORECASE)
_JOINT = re.compile(r"[;；,，()（）]| (?:and|e|y) ")
_OPENING = re.compile(r"\b(?:header|cover|front matter|title page|abstract)\b|开篇|封面|摘要", re.IGNORECASE)


async def look(batch: Batch, services: Services) -> None:
    given, turns = given_of(services), asyncio.Semaphore(SENTENCES_AT_ONCE)
    is_widening = any(standing.queries for standing in batch.standings.values())
    pool = await _pool(given, batch, services) if is_widening else []

    async def look_for(number: int, standing: Standing) -> None:
        sentence = given.sentences[number - 1]
        async with turns:
            found = await _where_cited(sentence, batch, services) if not standing.looks else []
            found += await _further(sentence, standing, pool, batch, services) if standing.queries else []
        new = [key for key in dict.fromkeys(each.key for each in found) if key not in standing.shown]
        standing.is_due = bool(new or standing.note or standing.decision is None)
        standing.looks += not standing.looks or bool(standing.queries)
        standing.tried, standing.queries = [*standing.tried, *standing.queries], []
        standing.shown += new

    await asyncio.gather(*map(look_for, batch.standings, batch.standings.values()))


async def _where_cited(sentence: GivenSentence, batch: Batch, services: Services) -> list[Passage]:
    clauses: dict[Pointer, list[str]] = {}
    for part in sentence.parts:
        for pointer in part.pointers or sentence.cited or sentence.nearby:
            clauses.setdefault(pointer, []).append(part.words)
    readable = [pointer for pointer in clauses if batch.opened[pointer.work].sources][:MOST_POINTERS]
    chars = (CITED_CHARS if sentence.cited else NEARBY_CHARS) * (3 + min(len(sentence.parts), 5)) // 4
    found: list[Passage] = []
    for pointer in readable:
        for source in await services.sources.get(batch.opened[pointer.work].sources):
            spans = await asyncio.to_thread(passages_at, source, pointer)
            spans = spans or await _ranked(source, clauses[pointer], sentence, services)
            room = max(chars // len(readable), LEAST_CHARS)
            best = await asyncio.to_thread(best_among, source, spans, clauses[pointer], sentence.words, room)
            found += (Passage(source.id, *span) for span in best)
    return found + await _stray_figures(sentence, found, batch, services)


async def _stray_figures(
    sentence: GivenSentence, found: list[Passage], batch: Batch, services: Services
) -> list[Passage]:
    """A printed page's number is seldom the file's, so a figure that is not at its place may be close by."""
    sources = {each.id: each for each in await services.sources.get(cited_sources(sentence, batch.opened))}
    held = [_text(sources[each.source_id], each.span) for each in found if each.source_id in sources]
    stray: list[Passage] = []
    for source in sources.values() if await asyncio.to_thread(lacking, sentence.words, held) else ():
        texts = {span: _text(source, span) for span in await _ranked(source, [sentence.words], sentence, services)}
        spans = await asyncio.to_thread(holding, sentence.words, texts, held)
        stray += (Passage(source.id, *span) for span in spans[:1])
    return stray


async def _ranked(source: Source, clauses: Sequence[str], sentence: GivenSentence, services: Services) -> list[Span]:
    candidates = [Candidate(source, clause, is_asked_for=True) for clause in clauses[:MOST_POINTERS]]
    question = f"{sentence.words} {sentence.lead} {sentence.section}"
    return [pick.span for pick in await services.tools.ranker.pick(question, candidates, RANKED_CHARS)]


async def _further(
    sentence: GivenSentence, standing: Standing, pool: list[Source], batch: Batch, services: Services
) -> list[Passage]:
    """Each query goes to the whole of what it cites, to the text's other sources, and to what a search finds."""
    cited = await services.sources.get(cited_sources(sentence, batch.opened))
    results = await _search(sentence, standing, batch, services)
    own = {source.url for source in cited}
    found: list[Passage] = []
    for query in standing.queries:
        fits = relevance(query, [card_of(source) for source in pool])
        others = {page.url: Candidate(page, query, 0.6 + 0.4 * fit) for page, fit in zip(pool, fits, strict=True)}
        for page, fit in zip(results.pages, fits_of(results), strict=True):
            known = others.get(page.url)
            others[page.url] = Candidate(known.page if known else page, query, max(fit, known.weight if known else 0.3))
        elsewhere = [each for url, each in others.items() if url not in own]
        for candidates in ([Candidate(source, query) for source in cited], elsewhere):
            found += await _picked(sentence, candidates, services)
    return found


async def _picked(sentence: GivenSentence, candidates: list[Candidate], services: Services) -> list[Passage]:
    """Only a page that has something to say is stored."""
    picks = await services.tools.ranker.pick(sentence.words, candidates, QUERY_CHARS)
    pages = [candidates[pick.candidate].page for pick in picks]
    stored = zip(picks, pages, await services.sources.add(pages), strict=True)
    return [Passage(source.id, *pick.span) for pick, page, source in stored if _is_same(page, source, pick.span)]


async def _search(sentence: GivenSentence, standing: Standing, batch: Batch, services: Services) -> Results:
    provider, text = services.tools.provider, standing.queries[0]
    if provider is None:
        return Results([])
    query = replace(query_for(text, sentence.words, services.job.request), limit=RESULTS)
    try:
        results = await in_time(services, "research", lambda: provider.search(query))
    except (ProviderError, BudgetSpent) as error:
        results, standing.unsearched = Results([]), Failure.of(error)
    error_message = standing.unsearched.message if standing.unsearched else None
    await services.events.emit(
        f"search:{batch.key}:{sentence.number}",
        SearchEvent(sub_question=0, round=standing.looks, query=text, results=len(results.pages), error=error_message),
        *(WarningEvent(**dict(warning)) for warning in results.warnings),
    )
    return results


async def _pool(given: GivenText, batch: Batch, services: Services) -> list[Source]:
    first = min(batch.standings)
    nearest = sorted(given.sentences, key=lambda sentence: abs(sentence.number - first))
    works = [*services.job.request.urls, *(each.work for sentence in nearest for each in sentence.cited), *batch.opened]
    ids = dict.fromkeys(key for work in works for key in batch.opened[work].sources)
    return list(_within(await services.sources.get(list(ids)), POOL_CHARS))


def _within(sources: Iterable[Source], chars: int) -> Iterable[Source]:
    for source in sources:
        if chars > 0:
            chars -= len(source.text)
            yield source


def _is_same(page: Page, source: Source, span: Span) -> bool:
    """The run's first snapshot of an address stands, and the page may have changed since."""
    return page.text[slice(*span)] == source.text[slice(*span)]


def _text(source: Source, span: Span) -> str:
    return outline_of(source).with_lead(span)


def passages_at(source: Source, pointer: Pointer) -> list[Span]:
    """None if it names no place, or one that the source lacks."""
    places = [pages_from(source, page, page) for page in pointer.pages]
    places = list(filter(None, places)) or list(_sections(source, pointer.place))
    return list(dict.fromkeys(span for place in places if place for span in passages_in(source, place)))


def best_among(source: Source, spans: Sequence[Span], clauses: Sequence[str], words: str, room: int) -> list[Span]:
    """Those that hold its figures and quotations, and then each clause's best in turn."""
    outline = outline_of(source)
    texts = {span: f"{outline.heading(span)}\n{source.text[slice(*span)]}" for span in spans}
    overall = relevance(words, list(texts.values()))
    orders, strong = [], set[Span]()
    for clause in clauses:
        own = relevance(clause, list(texts.values()))
        scores = {span: score + whole / 3 for span, score, whole in zip(texts, own, overall, strict=True)}
        orders.append(order := sorted(scores, key=scores.__getitem__, reverse=True))
        strong.update(span for span in order if scores[span] >= WEAK * scores[order[0]])
    ranked = list(dict.fromkeys(chain.from_iterable(zip(*orders, strict=True))))
    taken = list(dict.fromkeys([*holding(words, {span: texts[span] for span in ranked[:MOST_WEIGHED]}), *ranked[:1]]))
    chars = sum(end - start for start, end in taken)
    for span in ranked:
        if span not in taken and chars < (room if span in strong else room * WEAK_ROOM):
            taken.append(span)
            chars += span.end - span.start
    return taken


def holding(words: str, texts: dict[Span, str], held: Sequence[str] = ()) -> list[Span]:
    """The fewest and earliest that hold the figures and quotations that `held` lacks."""
    wanted = lacking(words, held)
    holds = {span: wanted - lacking(words, [text]) for span, text in texts.items()} if wanted else {}
    taken = []
    while holds and holds[best := max(holds, key=lambda span: len(holds[span] & wanted))] & wanted:
        taken.append(best)
        wanted -= holds[best]
    return taken


def lacking(words: str, texts: Sequence[str]) -> set[str]:
    return {*missing_amounts(words, texts), *(each for each in quotations(words) if not is_quoted_from(each, texts))}


def _sections(source: Source, place: str) -> Iterator[Span | None]:
    sections = outline_of(source).sections
    for numbers in _NUMBERED.findall(place):
        named = [each for each in sections if each.title.split(" ")[0].rstrip(".") in numbers]
        yield Span(named[0].start, named[-1].end) if named else None
    if _OPENING.search(place):
        yield Span(0, OPENING_CHARS)
    for name in re.split("[;；]", _NUMBERED.sub("", place)):
        # A title may have a comma or an "and" in it, and so may a list of titles.
        names = dict.fromkeys(each.strip(" §\"“”'.") for each in (name, *_JOINT.split(name)))
        yield from (section_named(source, each) for each in names if each)
