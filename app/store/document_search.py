"""Ranks a collection's documents by their cards, by the words that they dwell on, and by their best passage."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

from sqlalchemy import (
    BigInteger,
    BindParameter,
    ColumnClause,
    Float,
    Integer,
    Select,
    bindparam,
    case,
    cast,
    column,
    func,
    or_,
    select,
    values,
)
from sqlalchemy.ext.asyncio import AsyncConnection

from app.store.document_tables import PACKED_AS, TIMES_LIMIT, documents, postings
from app.text.scoring import rarity

# Each weight is about the log of the odds that one unit of that evidence adds.
CARD_WEIGHT = 0.3
DWELLING_WEIGHT = 0.4
PASSAGE_WEIGHT = 0.5
QUESTION_SHARE = 0.5
# A word counts half once a document uses it this many times as often as the collection does.
USUAL_RATE = 1
SHORT_LENGTH = 200
SHORTLIST = 40  # every document is scored, and these are looked into for their best passage


class SearchWord(NamedTuple):
    """One word that is searched for: its term in each language of the collection."""

    terms: frozenset[int]
    in_query: bool = False
    in_question: bool = False
    only_in_cards: bool = False


@dataclass(frozen=True)
class Statistics:
    documents: int
    passages: int
    length: int
    languages: list[str]  # the commonest first


class _Wanted(NamedTuple):
    term: int
    in_query: int
    in_card: float
    in_text: float
    in_passage: float
    rate: float


async def statistics(connection: AsyncConnection, collection_id: str) -> Statistics:
    passages = func.sum(documents.c.sections)
    by_language = (
        select(func.count(), passages, func.sum(documents.c.length), documents.c.language)
        .where(documents.c.collection_id == collection_id, documents.c.sections > 0)
        .group_by(documents.c.language)
        .order_by(passages.desc(), documents.c.language)
    )
    rows = (await connection.execute(by_language)).all()
    held, cut_into, length = (sum(int(row[place]) for row in rows) for place in range(3))
    return Statistics(held, cut_into, length, [row.language for row in rows])


async def ranked(
    connection: AsyncConnection,
    size: Statistics,
    words: Sequence[SearchWord],
    limit: int,
    among: Sequence[str] | None,
    published_after: date | None,
) -> dict[str, float]:
    """The best documents' ids with their scores, in order. A term belongs to one collection."""
    wanted = await _weighed(connection, size, words)
    if not any(each.in_query for each in wanted):
        return {}
    scored = _scored(wanted).limit(max(limit, SHORTLIST))
    if among is not None:
        scored = scored.where(documents.c.id.in_(_listed(among)))
    if published_after:
        scored = scored.where(or_(documents.c.published_at.is_(None), documents.c.published_at >= published_after))
    shortlist = (await connection.execute(scored)).all()
    weights = {each.term: each.in_passage for each in wanted if each.in_query}
    held = await _passages(connection, list(weights), [row.id for row in shortlist])
    scores: dict[str, float] = {}
    for document_id, score, best_possible in shortlist:
        if sum(other > best_possible for other in scores.values()) >= limit:
            break
        scores[document_id] = score + _best_passage(held[document_id], weights)
    return dict(sorted(scores.items(), key=lambda item: -round(item[1], 6))[:limit])


async def _weighed(connection: AsyncConnection, size: Statistics, words: Sequence[SearchWord]) -> list[_Wanted]:
    """The terms that occur at all, each weighed by how rare its word is."""
    in_card = case((postings.c.in_card > 0, 1), else_=0)
    sums = map(func.sum, (in_card, postings.c.times, func.length(postings.c.passages)))
    asked = postings.c.term.in_({term for word in words for term in word.terms})
    found = await connection.execute(select(postings.c.term, *sums).where(asked).group_by(postings.c.term))
    totals = {term: list(map(int, numbers)) for term, *numbers in found}
    wanted: dict[int, _Wanted] = {}
    for word in words:
        if known := sorted(word.terms & totals.keys()):
            cards, times, packed = map(sum, zip(*(totals[term] for term in known), strict=True))
            rare = 0 if word.only_in_cards else rarity(packed // array(PACKED_AS).itemsize, size.passages)
            share = word.in_query + QUESTION_SHARE * word.in_question
            weights = (share * CARD_WEIGHT * rarity(cards, size.documents), share * DWELLING_WEIGHT * rare)
            rate = USUAL_RATE * times / max(size.length, 1)
            for term in known if cards or rare else ():
                wanted.setdefault(term, _Wanted(term, int(word.in_query), *weights, PASSAGE_WEIGHT * rare, rate))
    return list(wanted.values())


def _scored(words: Sequence[_Wanted]) -> Select[str, float, float]:
    kinds = (BigInteger, Integer, Float, Float, Float, Float)
    columns: Iterable[ColumnClause[Any]] = map(column, _Wanted._fields, kinds)
    wanted = values(*columns, name="wanted", literal_binds=True).data(words).cte("wanted")
    times = cast(postings.c.times, Float)
    dwelling = times / (times + 1 + cast(wanted.c.rate, Float) * (documents.c.length + SHORT_LENGTH))
    score = func.sum(cast(wanted.c.in_card, Float) * postings.c.in_card + cast(wanted.c.in_text, Float) * dwelling)
    most = cast(postings.c.most, Float)
    best_possible = score + func.sum(wanted.c.in_query * cast(wanted.c.in_passage, Float) * most / (most + 1))
    return (
        select(documents.c.id, score, best_possible)
        .select_from(wanted.join(postings, postings.c.term == wanted.c.term))
        .join(documents, documents.c.id == postings.c.document_id)
        .group_by(documents.c.id)
        .having(func.max(wanted.c.in_query) > 0)
        .order_by(best_possible.desc(), documents.c.id)
    )


async def _passages(
    connection: AsyncConnection, terms: Sequence[int], document_ids: Sequence[str]
) -> dict[str, dict[int, bytes]]:
    found = select(*postings.c["document_id", "term", "passages"]).where(
        postings.c.term.in_(terms), postings.c.document_id.in_(_listed(document_ids))
    )
    held: dict[str, dict[int, bytes]] = defaultdict(dict)
    for document_id, term, packed in await connection.execute(found):
        held[document_id][term] = packed
    return held


def _best_passage(held: Mapping[int, bytes], weights: Mapping[int, float]) -> float:
    scores: dict[int, float] = defaultdict(float)
    for term, packed in held.items():
        worth = [weights[term] * times / (times + 1) for times in range(TIMES_LIMIT)]
        for item in array(PACKED_AS, packed):
            scores[item // TIMES_LIMIT] += worth[item % TIMES_LIMIT]
    return max(scores.values(), default=0)


def _listed(document_ids: Sequence[str]) -> BindParameter[Any]:
    """Written into the statement, since there may be more than a database takes parameters."""
    return bindparam(None, list(document_ids), expanding=True, literal_execute=True)
