"""Turns the spans in the graph's state into text that an analyst can read."""

import asyncio
from collections.abc import Iterable, Mapping

from app.domain.judgements import Excerpt
from app.domain.ports import Services
from app.domain.sources import Source
from app.research.state import Passage
from app.text.cards import card_of
from app.text.outline import outline_of, place_of


async def sources_of(passages: Iterable[Passage], services: Services) -> dict[str, Source]:
    ids = list(dict.fromkeys(passage.source_id for passage in passages))
    return dict(zip(ids, await services.sources.get(ids), strict=True))


async def excerpts_of(passages: Mapping[str, Passage], services: Services) -> list[Excerpt]:
    sources = await sources_of(passages.values(), services)
    return await asyncio.to_thread(_excerpts, passages, sources)


def within_chars(evidence: Mapping[str, Passage], chars: int) -> dict[str, Passage]:
    """The first passages that fit, and always one."""
    kept: dict[str, Passage] = {}
    for key, passage in evidence.items():
        chars -= passage.end - passage.start
        if chars < 0 and kept:
            break
        kept[key] = passage
    return kept


def _excerpts(passages: Mapping[str, Passage], sources: Mapping[str, Source]) -> list[Excerpt]:
    cards = {key: card_of(source) for key, source in sources.items()}
    return [_excerpt(key, each, sources[each.source_id], cards[each.source_id]) for key, each in passages.items()]


def _excerpt(key: str, passage: Passage, source: Source, card: str) -> Excerpt:
    outline, place = outline_of(source), place_of(source, passage.span)
    return Excerpt(
        id=key,
        text=source.text[passage.start : passage.end],
        source_id=source.id,
        title=source.title,
        card=card,
        type=source.type,
        heading=outline.heading(passage.span),
        section=outline.section(passage.span),
        start=passage.start,
        page=place.page,
        file=place.file,
        ocr=place.ocr,
        goes_on=outline.goes_on(passage.span),
    )
