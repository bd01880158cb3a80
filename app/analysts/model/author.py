"""The author's judgements: the report, in parts where the window or the output limit is too small, and edits to it."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate
from math import ceil

from app.analysts.client import Call, Room, TextCall, Written
from app.analysts.model import prompts
from app.analysts.model.listing import Role, briefing, in_reading_order, labelled, lines, listed, passages, searched
from app.analysts.model.replies import ReviseReply
from app.domain.judgements import Excerpt, Part, Researched, Revising, Writing
from app.domain.languages import language_name
from app.domain.report import STATES, Fact, Section
from app.text.drafts import read_draft, whole_lines
from app.text.edits import places, to_draft
from app.text.inline import one_line
from app.text.length import count_words, counts_characters, estimate_tokens, shorten, tokens_per_word
from app.text.marks import Shown, marks_for

OUTPUT_SHARE = 0.25  # of the window
BACKGROUND_SHARE = 0.1  # likewise, for each of: what researchers said, the earlier report, the parts so far
SPARE_TOKENS = 300
LEAST_PART_WORDS = 100
ENDED_SHARE = 0.6  # a part this much shorter than was asked for has said all that there is

REPORT_SHARE = 0.4  # of the window; a longer report is shown only where it is to change
NEW_SECTION_TOKENS = 1_000


@dataclass(frozen=True)
class _Portion:
    """What one call is to write, and from what."""

    evidence: list[Excerpt]
    words: int
    is_last: bool


class Author(Role):
    async def write(self, writing: Writing, on_text: Callable[[str], Awaitable[None]]) -> Part:
        room = await self.client.room("writer")
        head = _head(writing, int(room.window * BACKGROUND_SHARE))
        portion = _portion(writing, room, estimate_tokens(prompts.WRITE + head) + SPARE_TOKENS)
        excerpts = in_reading_order(portion.evidence)
        call = TextCall(
            step="write",
            role="writer",
            stage="report",
            system=prompts.WRITE,
            head=head,
            items=_items(excerpts, writing.researched),
            tail=_task(writing, portion),
            output_tokens=100 + int(portion.words * tokens_per_word(writing.assignment.language)),
            accept=lambda text: _complaint(text, excerpts),
        )
        written, is_out_of_time = await self._write_in_time(call, on_text, writing.seconds)
        text = whole_lines(written.text) if written.cut_off else written.text
        await on_text(f"{text}\n")
        shown = excerpts[: written.shown]
        title, sections = read_draft(text, Shown.of(shown, writing.assignment.query))
        ended = portion.is_last or count_words(text) < ENDED_SHARE * portion.words
        left_over = [] if is_out_of_time else _left_over(writing, shown, ended and not written.cut_off)
        return Part(title, sections, left_over, is_out_of_time)

    async def _write_in_time(
        self, call: TextCall, on_text: Callable[[str], Awaitable[None]], seconds: float | None
    ) -> tuple[Written, bool]:
        """And whether the time ran out. What was written by then is worth more than nothing."""
        so_far = ""

        async def keep(text: str) -> None:
            nonlocal so_far
            so_far = text
            await on_text(text)

        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                return await self.client.write(call, keep), False
        return Written(text=so_far, shown=len(call.items), cut_off=True), True


def _portion(writing: Writing, room: Room, fixed_tokens: int) -> _Portion:
    """An even share of the words and the evidence, among as few parts as will hold them."""
    output = min(room.output, int(room.window * OUTPUT_SHARE))
    space = max(room.window - output - fixed_tokens, SPARE_TOKENS)
    # The opening needs the best of everything; each later part needs all there is on something.
    evidence = _by_sub_question(writing) if writing.so_far else writing.evidence
    totals = list(accumulate(map(estimate_tokens, _items(evidence, writing.researched))))
    for_words = ceil(writing.words * tokens_per_word(writing.assignment.language) / output)
    parts = min(max(for_words, ceil(totals[-1] / space)), writing.words // LEAST_PART_WORDS) or 1
    fitting = max(sum(total <= space for total in totals), 1)
    return _Portion(evidence[:fitting], writing.words // parts, is_last=parts == 1)


def _by_sub_question(writing: Writing) -> list[Excerpt]:
    excerpts = {excerpt.id: excerpt for excerpt in writing.evidence}
    noted = (key for each in writing.researched for fact in each.facts for key in fact.evidence)
    return [excerpts[key] for key in dict.fromkeys([*noted, *excerpts]) if key in excerpts]


def _left_over(writing: Writing, shown: list[Excerpt], ended: bool) -> list[str]:
    """An opening does not use its evidence up, and neither does a part that was shown all there is."""
    everything = [excerpt.id for excerpt in writing.evidence]
    if len(shown) == len(everything):
        return [] if ended else everything
    used = {excerpt.id for excerpt in shown} if writing.so_far else set()
    return [key for key in everything if key not in used]


def _head(writing: Writing, tokens: int) -> str:
    assignment = writing.assignment
    disputes = (
        f"- {each.topic}: " + " / ".join(f"{side.statement} {marks_for(side.evidence)}" for side in each.positions)
        for each in writing.conflicts
    )
    research = lines(
        listed("What was researched", (_standing(each) for each in writing.researched if each.question)),
        listed("Where sources disagree", disputes),
        searched(writing.holdings),
        labelled("All the documents", map(one_line, writing.holdings.names)),
    )
    headings = (section.heading for section in writing.so_far)
    return lines(
        briefing(assignment, for_writing=True),
        f"Request: {assignment.query}" if assignment.query != assignment.brief else "",
        labelled("The user approved this outline", writing.outline),
        _start_of(research, tokens),
        _quoted("The earlier report, which the request follows up", _start_of(to_draft(writing.earlier), tokens)),
        labelled("Sections written so far", filter(None, headings)),
        _quoted("Your report so far", _start_of(to_draft(writing.so_far)[::-1], tokens)[::-1]),
        "Passages:",
    )


def _standing(researched: Researched) -> str:
    return one_line(f"- {researched.question} {researched.reflection} {labelled('Not found', researched.gaps)}")


def _quoted(label: str, draft: str) -> str:
    return f"{label}:\n<report>\n{draft}\n</report>" if draft else ""


def _start_of(text: str, tokens: int) -> str:
    return shorten(text, len(text) * tokens // max(estimate_tokens(text), 1))


def _items(excerpts: list[Excerpt], researched: list[Researched]) -> list[str]:
    """A note stands under the first passage that it cites, unless it only quotes that."""
    notes: dict[str, list[Fact]] = {}
    for fact in (fact for each in researched for fact in each.facts):
        notes.setdefault(fact.evidence[0], []).append(fact)
    return [
        lines(passage, *(_note(fact) for fact in notes.get(excerpt.id, ()) if not _quotes(fact, excerpt)))
        for excerpt, passage in zip(excerpts, passages(excerpts, by_id=True), strict=True)
    ]


def _quotes(fact: Fact, excerpt: Excerpt) -> bool:
    said = fact.object if fact.predicate == STATES else fact.statement
    return one_line(said) in one_line(excerpt.text)


def _note(fact: Fact) -> str:
    return one_line(f"Note: {fact.statement}" + (f" (Doubtful. {fact.doubt})" if fact.doubt else ""))


def _task(writing: Writing, portion: _Portion) -> str:
    language = writing.assignment.language
    size = f"{portion.words} {'characters' if counts_characters(language) else 'words'}"
    in_language = f"in {language_name(language)}"
    if writing.so_far:
        then = "These are its last sections." if portion.is_last else "More will follow, so do not conclude."
        return f"Go on with your report from where it stops, {in_language}: about {size}, and nothing twice. {then}"
    if not portion.is_last:
        return (
            f"Write the report's title, its answer and what comes next, {in_language}: about {size}. More will follow."
        )
    if writing.is_length_asked:
        return f"Write the report, {in_language}. Length: about {size}."
    length = f"as short as a thorough answer can be, and at most {size}, not counting code, marks and formulas"
    return f"Write the report, {in_language}. Length: {length}."


def _complaint(text: str, excerpts: list[Excerpt]) -> str | None:
    sections = read_draft(text, Shown.of(excerpts)).sections
    if any(sentence.evidence for section in sections for sentence in section.sentences):
        return None
    return f"Write the report in Markdown, and cite the passages with their marks, such as [{excerpts[0].id}]."


def for_editing(sections: list[Section], due: set[str], window: int) -> tuple[str, int]:
    """The labelled report, or only the places that are due if it is too long; and the tokens to rewrite those."""
    whole, part = to_draft(sections, labelled=True), to_draft(sections, labelled=True, only=due)
    return whole if estimate_tokens(whole) <= REPORT_SHARE * window else part, estimate_tokens(part) * 3 // 2


class Reviser(Role):
    async def revise(self, revising: Revising) -> dict[str, str]:
        sections = revising.sections
        due = {
            each.id for each in places(sections) if each.id in revising.faults or each.section_id in revising.changing
        }
        report, rewriting = for_editing(sections, due, (await self.client.room("writer")).window)
        call = Call(
            role="writer",
            stage="report",
            system=prompts.REVISE,
            head=lines(
                briefing(revising.assignment, for_writing=True),
                f"<report>\n{report}\n</report>",
                "Passages:",
            ),
            items=passages(revising.evidence, by_id=True),
            tail=_editing_task(revising),
            reply=ReviseReply,
            output_tokens=150 + rewriting + NEW_SECTION_TOKENS * bool(revising.changing),
            accept=lambda reply: "Make the change, with edits." if revising.changing and not reply.edits else None,
        )
        return {edit.id.strip("<> "): edit.text for edit in (await self.client.ask(call)).value.edits}


def _editing_task(revising: Revising) -> str:
    assignment = revising.assignment
    asked = f"The user asks: {assignment.query}\nSections to change: {', '.join(revising.changing)}"
    return lines(
        listed("Faults", (f"<{key}> {reason}" for key, reason in revising.faults.items())),
        asked if revising.changing else "",
        f"Give your edits, in {language_name(assignment.language)}.",
    )
