"""The reader's judgement: which passages are evidence, and where to look next."""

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
)
from app.analysts.model.planner import as_queries
from app.analysts.model.replies import Finding, ReadReply
from app.domain.judgements import Excerpt, Notes, Reading
from app.domain.report import STATES, Fact
from app.text.inline import one_line
from app.text.length import shorten
from app.text.urls import site_of

KNOWN_FACTS_SHOWN = 24
CHARS_PER_FACT = 1_200
LEAST_FACTS, MOST_FACTS = 8, 30
MOST_CITED = 4
LABEL_CHARS = 100


class Reader(Role):
    async def read(self, reading: Reading) -> Notes:
        excerpts = in_reading_order(reading.passages)
        call = Call(
            role="reader",
            stage="research",
            system=prompts.READ,
            head=_head(reading),
            items=passages(excerpts),
            tail=_tail(reading),
            reply=ReadReply,
            output_tokens=250 + 55 * _most_facts(reading),
            accept=lambda reply: _complaint(reply, excerpts),
        )
        answer = await self.client.ask(call)
        reply, shown = answer.value, excerpts[: answer.shown]
        facts = [_fact(finding, "fact", shown) for finding in reply.facts[:MOST_FACTS]]
        facts += [_fact(finding, "opinion", shown) for finding in reply.opinions[:MOST_FACTS]]
        return Notes(
            facts=list(filter(None, facts)),
            reflection=reply.reflection,
            enough=reply.enough,
            next_queries=as_queries(reply.queries),
            read_on=ids_at(reply.read_on, shown),
            follow=[link.url for link in pointed_at(reply.follow, reading.links)],
        )


def _most_facts(reading: Reading) -> int:
    """A dozen for a standard round: each one takes the model about half a second to write."""
    chars = sum(len(passage.text) for passage in reading.passages)
    return min(max(chars // CHARS_PER_FACT, LEAST_FACTS), MOST_FACTS)


def _head(reading: Reading) -> str:
    sub_question = reading.sub_question
    return lines(
        briefing(reading.assignment),
        f"Sub-question: {sub_question.question}",
        labelled("Cells to fill", sub_question.cells),
        labelled("Preferred sources", sub_question.source_types),
        f"Sources needed: {sub_question.sources_needed}",
        labelled("Queries so far", reading.tried),
        listed("Known facts", (f"- {fact.statement}" for fact in reading.known[-KNOWN_FACTS_SHOWN:])),
        "Passages:" if reading.passages else "This round found no new passages.",
    )


def _tail(reading: Reading) -> str:
    links = (
        f"Link {number}: {shorten(one_line(link.label), LABEL_CHARS)} ({site_of(link.url)})"
        for number, link in enumerate(reading.links, 1)
    )
    sources = len({passage.source_id for passage in reading.passages})
    return lines(
        *links,
        f"Only {max(reading.sources_left, 1)} new sources can be kept." if reading.sources_left < sources else "",
        f"Take at most {_most_facts(reading)} notes. Rounds left after this one: {reading.rounds_left}.",
    )


def _complaint(reply: ReadReply, excerpts: list[Excerpt]) -> str | None:
    if excerpts and reply.facts and not any(ids_at(finding.cite, excerpts) for finding in reply.facts):
        return f"`cite` must hold the numbers of passages, from 1 to {len(excerpts)}."
    return None


def _fact(finding: Finding, kind: Literal["fact", "opinion"], shown: list[Excerpt]) -> Fact | None:
    cited = pointed_at(finding.cite, shown)[:MOST_CITED]
    parts = [part.strip() for part in finding.triple.split("|", 2)]
    if not cited or not finding.triple:
        return None
    subject, predicate, thing = parts if len(parts) == 3 else (cited[0].title, STATES, " ".join(parts))
    return Fact(subject=subject, predicate=predicate, object=thing, kind=kind, evidence=[each.id for each in cited])
