"""A short answer's judgements. They have prompts of their own, since a report's would cost more than the passages."""

import json
from dataclasses import replace

from app.analysts.client import Call
from app.analysts.model import answer_prompts
from app.analysts.model.filler import without_invented_links
from app.analysts.model.listing import Role, briefing, in_reading_order, labelled, lines, listed, passages, searched
from app.analysts.model.planner import as_queries, language_of, turns
from app.analysts.model.reader import leads, moves_of, remarks_of, tags_of, what_is_left
from app.analysts.model.replies import AimReply, AnswerReply, DataReply, LookingReply
from app.domain.answers import Aim, Aiming, Answered, Answering
from app.domain.judgements import Excerpt, Moves, Notes, Value
from app.domain.output_schema import Schema, pointer_to
from app.domain.report import Block
from app.text.drafts import read_draft
from app.text.inline import one_line
from app.text.length import estimate_tokens, tokens_per_word
from app.text.marks import Shown

CARDS_SHOWN = 5
USUAL_WORDS = 200
REPLY_TOKENS = 200  # besides the answer itself


class Answerer(Role):
    async def aim(self, aiming: Aiming) -> Aim:
        assignment, holdings = aiming.assignment, aiming.holdings
        call = Call(
            role="planner",
            stage="planning",
            system=answer_prompts.AIM,
            head=lines(
                f"Today: {assignment.today}",
                searched(holdings),
                listed("The best matches", (f"- {card}" for card in holdings.cards[:CARDS_SHOWN])),
                labelled(
                    "All the documents", map(one_line, holdings.names) if holdings.documents > CARDS_SHOWN else ()
                ),
                listed("Conversation", turns(aiming.conversation)),
                _report(aiming.report),
            ),
            items=[],
            tail=lines(
                f"Question: {assignment.query}",
                _schema(aiming.schema),
                f"Language: {assignment.language}",
                f"Give at most {aiming.most_queries} queries.",
            ),
            reply=AimReply,
            output_tokens=100
            + 40 * aiming.most_queries
            + estimate_tokens(assignment.query) * bool(aiming.conversation),
        )
        reply = (await self.client.ask(call)).value
        question = reply.question.strip() if aiming.conversation else ""
        return Aim(
            question or assignment.query, language_of(reply.language, assignment.language), as_queries(reply.queries)
        )

    async def answer(self, answering: Answering) -> Answered:
        reading = answering.reading
        excerpts = in_reading_order(list({each.id: each for each in (*reading.kept, *reading.passages)}.values()))
        marked = [replace(each, id=f"e{number}") for number, each in enumerate(excerpts, 1)]
        call: Call[LookingReply] = Call(
            role="writer",
            stage="report",
            system=answer_prompts.ANSWER if answering.schema is None else answer_prompts.DATA,
            head=_head(answering),
            items=passages(marked, by_id=True, tags=tags_of(reading)),
            tail=_tail(answering),
            reply=AnswerReply if answering.schema is None else DataReply,
            output_tokens=REPLY_TOKENS + _answer_tokens(answering),
            accept=lambda reply: _complaint(_answered(reply, answering, excerpts, marked), answering),
        )
        answer = await self.client.ask(call)
        return _answered(answer.value, answering, excerpts[: answer.shown], marked[: answer.shown])


def _head(answering: Answering) -> str:
    reading = answering.reading
    return lines(
        briefing(reading.assignment, for_writing=True),
        _schema(answering.schema),
        _report(answering.report),
        searched(reading.holdings),
        labelled("Queries so far", reading.tried),
        f"Your last note: {reading.reflection}" if reading.reflection else "",
        "Passages:" if reading.passages or reading.kept else "There are no passages.",
    )


def _tail(answering: Answering) -> str:
    reading, tags = answering.reading, tags_of(answering.reading)
    return lines(
        *(leads(reading, tags) if reading.chars_left else ()),
        *(remarks_of(reading, tags) if reading.chars_left else ()),
        listed("Mend these, and give all values again", (f"{key}: {why}" for key, why in answering.faults.items())),
        f"Length: about {answering.words} words." if answering.words and answering.schema is None else "",
        what_is_left(reading),
    )


def _schema(schema: Schema | None) -> str:
    return "" if schema is None else f"Schema: {json.dumps(schema, ensure_ascii=False)}"


def _report(text: str) -> str:
    return f"From the report that the user has:\n<report>\n{text}\n</report>" if text else ""


def _answer_tokens(answering: Answering) -> int:
    if answering.schema is None:
        return int((answering.words or USUAL_WORDS) * tokens_per_word(answering.reading.assignment.language))
    schema = json.dumps(answering.schema)
    return 60 * max(schema.count('"type"'), len(answering.schema.get("properties", ()))) + 600 * ('"array"' in schema)


def _answered(reply: LookingReply, answering: Answering, excerpts: list[Excerpt], marked: list[Excerpt]) -> Answered:
    reading, cited_as = answering.reading, {mark.id: each.id for mark, each in zip(marked, excerpts, strict=True)}
    blocks, values, reasons, is_found = _blocks(reply, marked), _values(reply, marked, answering.schema), {}, False
    if isinstance(reply, AnswerReply):
        is_found = reply.found and bool(blocks)
    elif isinstance(reply, DataReply):
        is_found, reasons = (
            bool(values),
            {_as_declared(each.pointer, answering.schema): each.reason for each in reply.missing},
        )
    cited = [key for block in blocks for sentence in block.sentences for key in sentence.evidence]
    cited += [key for value in values for key in value.evidence]
    new = [each.id for each in reading.passages]
    kept = (cited_as.get(key) for key in (*cited, *(f"e{number}" for number in reply.keep)))
    notes = Notes(
        keep=[key for key in dict.fromkeys(kept) if key and key in new],
        unread=[key for key in new if key not in cited_as.values()],
        reflection=reply.note,
        moves=Moves() if is_found and blocks else moves_of(reply, reading, excerpts),
    )
    return Answered(notes, cited_as, blocks, values, reasons, is_found)


def _blocks(reply: LookingReply, marked: list[Excerpt]) -> list[Block]:
    sections = read_draft(reply.answer, Shown.of(marked)).sections if isinstance(reply, AnswerReply) else []
    return [block for section in sections for block in section.blocks]


def _values(reply: LookingReply, marked: list[Excerpt], schema: Schema | None) -> list[Value]:
    ids = {each.id for each in marked}
    values = [
        Value(
            pointer=_as_declared(each.pointer, schema),
            value=each.value,
            evidence=[key for number in dict.fromkeys(each.cite) if (key := f"e{number}") in ids],
            formula=each.formula.strip("{=} ") if any(map(str.isdigit, str(each.value))) else "",
        )
        for each in (reply.values if isinstance(reply, DataReply) else [])
        if each.value is not None
    ]
    return [without_invented_links(value, marked) for value in values]


def _as_declared(pointer: str, schema: Schema | None) -> str:
    """Models write a field such as `P/E ratio` without its escape, in another case, or as `p/e_ratio`."""

    def loosely(name: str) -> str:
        return name.strip("/ ").replace("_", " ").casefold()

    fields = {pointer_to([name]): name for name in (schema or {}).get("properties", {})}
    steps = pointer.strip().removeprefix("/").split("/")
    for depth in range(len(steps), 0, -1):
        head = "/".join(steps[:depth])
        fitting = [key for key, name in fields.items() if loosely(head) in (loosely(name), loosely(key))]
        if fitting and f"/{head}" not in fields:
            return "/".join([fitting[0], *steps[depth:]])
    return pointer


def _complaint(answered: Answered, answering: Answering) -> str | None:
    cites = any(sentence.evidence for block in answered.blocks for sentence in block.sentences)
    if answered.blocks and answered.is_found and not (cites or answering.report):
        return "Cite the passages that the answer rests on, with marks such as [e1]. If none does, it is not found."
    if answered.says_something or (answered.notes.moves and answering.reading.chars_left):
        return None
    return "Answer, or say what was not found." + " Or make a move." * bool(answering.reading.chars_left)
