"""Turns the spans in the graph's state into text that an analyst can read."""

from collections.abc import Iterable, Mapping

from app.domain.judgements import Excerpt
from app.domain.ports import Services
from app.domain.sources import Source, Span
from app.research.state import Passage
from app.text.passages import heading_of
from app.text.urls import site_of


async def sources_of(passages: Iterable[Passage], services: Services) -> dict[str, Source]:
    ids = list(dict.fromkeys(passage.source_id for passage in passages))
    return dict(zip(ids, await services.sources.get(ids), strict=True))


async def excerpts_of(passages: Mapping[str, Passage], services: Services) -> list[Excerpt]:
    sources = await sources_of(passages.values(), services)
    return [_excerpt(key, passage, sources[passage.source_id]) for key, passage in passages.items()]


def within_chars(evidence: Mapping[str, Passage], chars: int) -> dict[str, Passage]:
    """The first passages that fit, and always one."""
    kept: dict[str, Passage] = {}
    for key, passage in evidence.items():
        chars -= passage.end - passage.start
        if chars < 0 and kept:
            break
        kept[key] = passage
    return kept


def _excerpt(key: str, passage: Passage, source: Source) -> Excerpt:
    heading = heading_of(source.text, Span(passage.start, passage.end))
    return Excerpt(
        id=key,
        text=source.text[passage.start : passage.end],
        source_id=source.id,
        title=source.title,
        site=site_of(source.url),
        type=source.type,
        published_at=source.published_at,
        heading=heading,
        section="" if heading.startswith("|") else heading.partition("\n")[0],
        start=passage.start,
        page=source.page_at(passage.start),
    )
