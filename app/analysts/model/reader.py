"""The reader's judgement: which passages are evidence, and where to look next."""

import re
from collections.abc import Iterator
from itertools import groupby, zip_longest
from typing import Literal

from app.analysts.client import Call
from app.analysts.model import prompts
from app.analysts.model.listing import (
    Role,
    briefing,
    ids_at,
    in_reading_order,
    labelled,
    lines,
    listed,
    passages,
    pointed_at,
    searched,
)
from app.analysts.model.planner import as_queries
from app.analysts.model.replies import Finding, LookingReply, Open, ReadReply
from app.domain.judgements import Excerpt, Lookup, Moves, Notes, Opening, Reading
from app.domain.report import STATES, Fact
from app.text.inline import one_line
from app.text.length import shorten
from app.text.urls import site_of

NOTES_SHOWN = 8
OTHER_SOURCES_SHOWN = 6
CHARS_PER_NOTE = 2_500
LEAST_NOTES, MOST_NOTES = 4, 30
MOST_CITED = 4
LABEL_CHARS = 100
OTHERS_CHARS = 400
REFLECTION_CHARS = 800

_TAG = re.compile(r"(?:source )?s?(\d{1,4})\b", re.IGNORECASE)
_AFTER = re.compile(r"(?:after|past)\D{0,12}(\d{1,4})\W*", re.IGNORECASE)
_PAGES = re.compile(r"(?:^|\b(?:pp?|pages?)\.? ?)(\d{1,5})(?: ?(?:[-–]|to) ?(\d{1,5}))?$", re.IGNORECASE)


class Reader(Role):
    async def read(self, reading: Reading) -> Notes:
        excerpts = in_reading_order(reading.passages)
        tags = tags_of(reading)
        call = Call(
            role="reader",
            stage="research",
            system=prompts.READ,
            head=_head(reading, tags),
            items=passages(excerpts, tags=tags),
            tail=_tail(reading, tags),
            reply=ReadReply,
            output_tokens=450 + 55 * _most_notes(reading),
            accept=lambda reply: _complaint(reply, excerpts),
        )
        answer = await self.client.ask(call)
        reply, shown = answer.value, excerpts[: answer.shown]
        facts = [_fact(finding, "fact", shown) for finding in reply.facts[:MOST_NOTES]]
        facts += [_fact(finding, "opinion", shown) for finding in reply.opinions[:MOST_NOTES]]
        return Notes(
            facts=list(filter(None, facts)),
            keep=ids_at(reply.keep, shown),
            unread=[excerpt.id for excerpt in excerpts[answer.shown :]],
            reflection=reply.reflection,
            enough=reply.enough,
            moves=moves_of(reply, reading, shown),
        )


def tags_of(reading: Reading) -> dict[str, str]:
    return {source_id: f"S{number}" for number, source_id in enumerate(reading.cards, 1)}


def _most_notes(reading: Reading) -> int:
    """Seven for a standard step: each one takes the model about half a second to write."""
    chars = sum(len(passage.text) for passage in reading.passages)
    return min(max(chars // CHARS_PER_NOTE, LEAST_NOTES), MOST_NOTES)


def _head(reading: Reading, tags: dict[str, str]) -> str:
    sub_question = reading.sub_question
    notes = [fact.statement for fact in reading.known if fact.predicate != STATES]
    return lines(
        briefing(reading.assignment),
        searched(reading.holdings),
        labelled("Documents", map(one_line, reading.holdings.names)),
        f"Sub-question: {sub_question.question}",
        labelled("Cells to fill", sub_question.cells),
        labelled("Preferred sources", sub_question.source_types if reading.holdings.services else []),
        f"Sources needed: {sub_question.sources_needed}" if sub_question.sources_needed > 1 else "",
        listed("Other researchers found", (f"- {shorten(one_line(each), OTHERS_CHARS)}" for each in reading.others)),
        labelled("Queries so far", reading.tried),
        listed("Kept so far", _kept(reading.kept, tags)),
        listed("Your notes", (f"- {note}" for note in notes[-NOTES_SHOWN:])),
        f"Your last reflection: {shorten(reading.reflection, REFLECTION_CHARS)}" if reading.reflection else "",
        labelled("You were sent back for", reading.gaps),
        "Passages:" if reading.passages else "This step found no new passages.",
    )


def _kept(kept: list[Excerpt], tags: dict[str, str]) -> Iterator[str]:
    for source_id, excerpts in groupby(in_reading_order(kept), key=lambda excerpt: excerpt.source_id):
        places = (
            f"{shorten(each.section, LABEL_CHARS // 2)} {f'p.{each.page}' * bool(each.page)}" for each in excerpts
        )
        yield one_line(f"- {tags[source_id]}: {'; '.join(dict.fromkeys(map(str.strip, places))) or 'passages'}")


def _tail(reading: Reading, tags: dict[str, str]) -> str:
    sources = {passage.source_id for passage in reading.passages}
    return lines(
        *(leads(reading, tags) if reading.chars_left else ()),
        *remarks_of(reading, tags),
        f"Only {max(reading.sources_left, 1)} new sources can be kept." if reading.sources_left < len(sources) else "",
        f"Take at most {_most_notes(reading)} notes. {what_is_left(reading)}",
    )


def remarks_of(reading: Reading, tags: dict[str, str]) -> list[str]:
    return [one_line(f"{tags.get(each.source_id or '', 'Your sources')}: {each.text}") for each in reading.remarks]


def leads(reading: Reading, tags: dict[str, str]) -> Iterator[str]:
    """Sources that it may open though none of their passages is shown, and links that it may follow."""
    shown = {passage.source_id for passage in reading.passages}
    named = [*(each.source_id for each in reading.kept), *(each.source_id or "" for each in reading.remarks)]
    found = [key for turn in zip_longest(*reading.results.values()) for key in turn]
    others = [key for key in dict.fromkeys([*named, *found, *reading.cards]) if key in tags and key not in shown]
    yield listed("Other sources", (f"{tags[key]}: {reading.cards[key]}" for key in others[:OTHER_SOURCES_SHOWN]))
    for number, link in enumerate(reading.links, 1):
        yield f"Link {number}: {shorten(one_line(link.label), LABEL_CHARS)} ({site_of(link.url)})"


def what_is_left(reading: Reading) -> str:
    if not reading.chars_left:
        return "This is your last step: make no moves."
    chars = f"about {round(reading.chars_left, -3):,} more characters (a printed page has 4,000)"
    steps = (
        "as little as one step, so ask now for all you need"
        if reading.steps_left == 1
        else f"{reading.steps_left} steps"
    )
    return f"You may read {chars} in {steps}." + " No more searches." * (not reading.rounds_left)


def moves_of(reply: ReadReply | LookingReply, reading: Reading, shown: list[Excerpt]) -> Moves:
    """A move that names no source that the reader has met is dropped."""
    lookups = ((_source(each.source, reading), words) for each in reply.find for words in as_queries([each.words]))
    return Moves(
        queries=as_queries(reply.queries),
        openings=list(filter(None, (_opening(each, reading, shown) for each in reply.open))),
        lookups=[Lookup(source_id=source_id, words=words) for source_id, words in lookups],
        follow=[link.url for link in pointed_at(reply.follow, reading.links)],
    )


def _source(named: str, reading: Reading) -> str | None:
    """By its tag, or else by its title or its file's name."""
    named = named.strip(" []")
    if tag := _TAG.match(named):
        return next(iter(pointed_at([int(tag[1])], list(reading.cards))), None)
    return next((key for key, card in reading.cards.items() if named and named.casefold() in card.casefold()), None)


def _opening(wish: Open, reading: Reading, shown: list[Excerpt]) -> Opening | None:
    at = shorten(one_line(wish.at), 2 * LABEL_CHARS)
    if after := _AFTER.fullmatch(at):
        passage = next(iter(pointed_at([int(after[1])], shown)), None)
        return Opening(source_id=passage.source_id, after=passage.start + len(passage.text)) if passage else None
    if not (source_id := _source(wish.source, reading)):
        return None
    pages = _PAGES.search(at)
    if pages and not pages.start():
        return Opening(source_id=source_id, pages=(int(pages[1]), int(pages[2] or pages[1])))
    # "Liquidity p.43", as the list of sections has it, means the section.
    return Opening(source_id=source_id, section=at[: pages.start()].strip(" ,") if pages else at)


def _complaint(reply: ReadReply, excerpts: list[Excerpt]) -> str | None:
    numbers = [*reply.keep, *(number for finding in reply.facts for number in finding.cite)]
    if excerpts and (reply.keep or reply.facts) and not ids_at(numbers, excerpts):
        return f"`keep` and `cite` must hold the numbers of passages, from 1 to {len(excerpts)}."
    return None


def _fact(finding: Finding, kind: Literal["fact", "opinion"], shown: list[Excerpt]) -> Fact | None:
    cited = pointed_at(finding.cite, shown)[:MOST_CITED]
    parts = [part.strip() for part in finding.triple.split("|", 2)]
    if not cited or not finding.triple:
        return None
    subject, predicate, thing = parts if len(parts) == 3 else (cited[0].title, STATES, " ".join(parts))
    return Fact(subject=subject, predicate=predicate, object=thing, kind=kind, evidence=[each.id for each in cited])
