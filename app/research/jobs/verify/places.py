"""The passages of a cited source that bear on a sentence: at the page or section that it names, where there is one."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from app.domain.sources import Source, Span
from app.text.contents import pages_from, passages_in, section_named
from app.text.given.checks import is_quoted_from, missing_amounts, quotations
from app.text.given.pointers import Pointer
from app.text.outline import outline_of
from app.text.ranking import relevance

OPENING_CHARS = 1_500
WEAK = 0.3  # of the best passage's score
WEAK_ROOM = 0.3  # a paraphrase scores low, so weak passages may fill this much of the room
MOST_WEIGHED = 12  # passages whose figures are read

_NUMBER = r"(?:[A-Z]\.)?\d+(?:\.\d+)*"
_NUMBERED = re.compile(rf"(?:§ ?|\bsec(?:tion|\.) ?|第 ?|^|(?<=[;,] ))({_NUMBER})(?:[-–]({_NUMBER}))?", re.IGNORECASE)
_JOINT = re.compile(r"[;；,，()（）]| (?:and|e|y) ")
_OPENING = re.compile(r"\b(?:header|cover|front matter|title page|abstract)\b|开篇|封面|摘要", re.IGNORECASE)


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
