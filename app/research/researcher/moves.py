"""The moves that cost no search: opening a source at a place, and finding words in it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice

from app.domain.judgements import Lookup, Opening, Remark
from app.domain.sources import Source, Span
from app.research.state import Inquiry, Passage
from app.text.contents import (
    HOLDS_ALL,
    contents_of,
    pages_from,
    passages_holding,
    passages_in,
    section_named,
    text_after,
)

CONTENTS_CHARS = 3_000
GLIMPSE_CHARS = 1_000  # of the contents of a long source, given unasked
GLIMPSES = 2
LONG_CHARS = 15_000
READ_WHOLE_CHARS = 6_000  # a shorter source is opened instead of outlined
PASSAGES_FOUND = 3
FOUND_SHARE = 0.8  # of the best one's score
SOURCES_LOOKED_IN = 8


@dataclass
class _Wish:
    """The passages that one move asks for, in the order in which it wants them."""

    passages: list[Passage]
    is_stretch: bool = False


def make_moves(inquiry: Inquiry, sources: Mapping[str, Source], room: int) -> list[Passage]:
    """The moves take a passage each in turn, so that the short ones are met whole and the long ones share the rest."""
    opened = (
        _open(each, sources[each.source_id], inquiry) for each in inquiry.moves.openings if each.source_id in sources
    )
    wishes = [*opened, *(_find(lookup, sources, inquiry) for lookup in inquiry.moves.lookups)]
    taken: list[Passage] = []
    while wishes := [wish for wish in wishes if wish.passages]:
        for wish in wishes:
            passage = wish.passages.pop(0)
            if any(map(passage.overlaps, taken)):
                continue
            if passage.end - passage.start <= room or not taken:
                room -= passage.end - passage.start
                taken.append(passage)
                inquiry.opened += [passage] * wish.is_stretch
            elif wish.is_stretch:
                inquiry.broken_off.append(passage)
                wish.passages.clear()
    return taken


def give_contents(inquiry: Inquiry, sources: Mapping[str, Source]) -> None:
    """Those of the best long sources, once, which saves the reader the step of asking for them."""
    best = {max(fits, key=fits.__getitem__) for fits in inquiry.results.values() if fits}
    shown = dict.fromkeys(passage.source_id for passage in inquiry.unread)
    long = (
        key for place, key in enumerate(shown) if (key in best or not place) and len(sources[key].text) >= LONG_CHARS
    )
    for key in islice(long, GLIMPSES):
        if key not in inquiry.outlined:
            _outline(sources[key], GLIMPSE_CHARS, inquiry)


def _open(opening: Opening, source: Source, inquiry: Inquiry) -> _Wish:
    place = _place(opening, source)
    if place is None:
        if opening.section or opening.pages:
            missing = f"no section “{opening.section}”" if opening.section else "no such page"
            inquiry.remarks.append(Remark(source_id=source.id, text=f"It has {missing}."))
        if len(source.text) > READ_WHOLE_CHARS and _outline(source, CONTENTS_CHARS, inquiry):
            return _Wish([])
        place = Span(0, READ_WHOLE_CHARS)
    # What a search showed and the reader let go comes again: it may have been waiting for the whole.
    read = [*inquiry.kept, *set(inquiry.opened).intersection(inquiry.seen)]
    passages = _unread(source, passages_in(source, place), read)
    if not passages:
        inquiry.remarks.append(Remark(source_id=source.id, text="You have read all that is at the place you opened."))
    return _Wish(passages, is_stretch=True)


def _place(opening: Opening, source: Source) -> Span | None:
    if opening.after is not None:
        return text_after(source, opening.after)
    if opening.pages:
        return pages_from(source, *opening.pages)
    return section_named(source, opening.section) if opening.section else None


def _find(lookup: Lookup, sources: Mapping[str, Source], inquiry: Inquiry) -> _Wish:
    """What the reader saw and let go may come again, since it now looks for something else."""
    ids = [lookup.source_id] if lookup.source_id else [*(each.source_id for each in inquiry.kept), *inquiry.met]
    among = [sources[key] for key in dict.fromkeys(ids) if key in sources][:SOURCES_LOOKED_IN]
    found = [
        (score, passage)
        for source in among
        for span, score in passages_holding(source, lookup.words, inquiry.sub_question.question)
        for passage in [Passage(source.id, *span)]
    ]
    kept = inquiry.kept
    fresh = sorted((each for each in found if not any(map(each[1].overlaps, kept))), key=lambda each: -each[0])
    passages = [passage for score, passage in fresh[:PASSAGES_FOUND] if score >= FOUND_SHARE * fresh[0][0]]
    if not fresh or fresh[0][0] < HOLDS_ALL:
        where = "only in what you have kept" if any(score >= HOLDS_ALL for score, _ in found) else "in no passage"
        nearest = " The nearest are shown." if passages else ""
        inquiry.remarks.append(Remark(source_id=lookup.source_id, text=f"“{lookup.words}” is {where}.{nearest}"))
    return _Wish(passages)


def _unread(source: Source, spans: Iterable[Span], read: list[Passage]) -> list[Passage]:
    read = [each for each in read if each.source_id == source.id]
    unread = (span for span in spans if not any(each.start <= span.start and span.end <= each.end for each in read))
    return [Passage(source.id, *span) for span in unread]


def _outline(source: Source, chars: int, inquiry: Inquiry) -> bool:
    """Whether it has any sections."""
    inquiry.outlined.append(source.id)
    if contents := contents_of(source, " ".join([inquiry.sub_question.question, *inquiry.tried]), chars):
        inquiry.remarks.append(Remark(source_id=source.id, text=f"Sections: {contents}"))
    return bool(contents)
