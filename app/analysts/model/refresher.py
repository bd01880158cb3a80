"""A refresh's judgements: which differences are news, and the author's edits for those."""

from dataclasses import replace

from pydantic import BaseModel

from app.analysts.client import Call
from app.analysts.model import prompts
from app.analysts.model.author import for_editing
from app.analysts.model.listing import Role, briefing, fenced, labelled, lines, listed, passages
from app.analysts.model.replies import Edit, Prose
from app.domain.errors import ModelError
from app.domain.judgements import Part
from app.domain.languages import language_name
from app.domain.refresh import Updating, Variance, Weighing, Weight
from app.domain.report import Change
from app.text.edits import edited, places, to_draft
from app.text.inline import one_line
from app.text.length import estimate_tokens, shorten
from app.text.marks import Shown, marks_for

REPORT_SHARE = 0.4  # of the window
CLAIMS_SHOWN = 2
AROUND_CHARS = 250  # on each side of a difference
REMAINS_CHARS = 1_500
QUOTE_CHARS = 1_500
TOKENS_PER_CHANGE = 250


class News(BaseModel):
    n: int
    note: Prose = ""


class WeighReply(BaseModel):
    news: list[News]
    same: list[int] = []
    noise: list[int] = []


class UpdateReply(BaseModel):
    edits: list[Edit]
    title: Prose | None = ""


class Refresher(Role):
    async def weigh(self, weighing: Weighing) -> list[Weight]:
        variances, report = weighing.variances, weighing.report
        room = int((await self.client.room("reader")).window * REPORT_SHARE)
        report = shorten(report, len(report) * room // max(estimate_tokens(report), 1))
        needs_report = not all(each.is_evidence for each in variances)
        call = Call(
            role="reader",
            stage="research",
            system=prompts.WEIGH,
            head=lines(briefing(weighing.assignment), f"<report>\n{report}\n</report>" if needs_report else ""),
            items=[_item(number, each) for number, each in enumerate(variances, 1)],
            tail="Put each item above in one list.",
            reply=WeighReply,
            output_tokens=80 + 50 * len(variances),
            accept=lambda reply: _complaint(reply, len(variances)),
        )
        answer = await self.client.ask(call)
        if not answer.shown:
            raise ModelError("A changed passage does not fit the reader's window or the budget.")
        weights = dict.fromkeys(answer.value.noise, Weight("noise")) | dict.fromkeys(answer.value.same, Weight("same"))
        weights |= {each.n: Weight("news", each.note) for each in answer.value.news}
        # Of an item that it left out, the safer guess is that changed evidence matters, and that other text does not.
        guesses = (Weight("news" if each.is_evidence else "same") for each in variances[: answer.shown])
        return [weights.get(number, guess) for number, guess in enumerate(guesses, 1)]

    async def update(self, updating: Updating) -> Part:
        sections, due = updating.sections, {key for ids in updating.resting for key in ids}
        opening = {each.id for each in places(sections[:1])}
        report, rewriting = for_editing(sections, due | opening, (await self.client.room("writer")).window)
        changes = zip(updating.changes, updating.resting, strict=True)
        call = Call(
            role="writer",
            stage="report",
            system=prompts.UPDATE,
            head=lines(
                briefing(updating.assignment, for_writing=True),
                f"<report>\n# {updating.title}\n\n{report}\n</report>",
                *(_change(number, *each) for number, each in enumerate(changes, 1)),
                "Passages, as they are now:" if updating.evidence else "No passage is left.",
            ),
            items=passages(updating.evidence, by_id=True),
            tail=f"Give your edits, in {language_name(updating.assignment.language)}.",
            reply=UpdateReply,
            output_tokens=300 + rewriting + TOKENS_PER_CHANGE * len(updating.changes),
        )
        reply = (await self.client.ask(call)).value
        # The author also sees the marks in the report, and may move them.
        shown = Shown.of(updating.evidence, f"{updating.assignment.query}\n{to_draft(sections, labelled=True)}")
        marks = {key for section in sections for sentence in section.sentences for key in sentence.evidence}
        edits = {edit.id.strip("<> "): edit.text for edit in reply.edits}
        return Part(reply.title or updating.title, edited(sections, edits, replace(shown, ids={*shown.ids, *marks})))


def _item(number: int, variance: Variance) -> str:
    passage, before, after = variance.passage, variance.before, variance.after
    path, _, lead = passage.heading.partition("\n")
    place = " ".join(filter(None, (passage.card, f"p. {passage.page}" if passage.page else "", one_line(path))))
    return lines(
        f"Item {number}, in {place}",
        listed("Under", filter(None, [fenced(lead or _header(passage.text, after))])),
        listed("Before", filter(None, [fenced(before)])),
        f"Now:\n{fenced(after)}" if after else "Now: gone.",
        listed("The text there now", filter(None, [fenced(_around(variance))])),
        listed("The report says", (f"- {claim}" for claim in variance.claims[:CLAIMS_SHOWN])),
    )


def _header(passage: str, after: str) -> str:
    """A row says little without its table's first lines."""
    top = passage[: passage.find("\n", passage.find("|") + 1)] if after.startswith("|") else ""
    return "" if after in top else shorten(top, REMAINS_CHARS)


def _around(variance: Variance) -> str:
    """Words that seem lost or new may only have moved into the next sentence."""
    text, after = variance.passage.text, variance.after
    if not after:
        return "" if variance.before in text else shorten(text, REMAINS_CHARS)
    start = text.find(after)
    around = text[max(start - AROUND_CHARS, 0) : start + len(after) + AROUND_CHARS]
    return "" if around == after or after.startswith("|") else around


def _change(number: int, change: Change, resting: list[str]) -> str:
    return lines(
        one_line(f"Change {number}, in {change.title}: {change.kind}. {change.note}"),
        listed("Before", filter(None, [fenced(shorten(change.before or "", QUOTE_CHARS))])),
        listed(
            f"Now, in {marks_for(change.evidence)}", filter(None, [fenced(shorten(change.after or "", QUOTE_CHARS))])
        ),
        labelled("These cite that passage", (f"<{key}>" for key in resting)),
    )


def _complaint(reply: WeighReply, items: int) -> str | None:
    numbers = {*reply.same, *reply.noise, *(each.n for each in reply.news)}
    if numbers and numbers <= set(range(1, items + 1)):
        return None
    return "Put every item's number, as it is shown after the word Item, in one of the lists."
