"""The verifier's judgement: which sentences of someone else's text are claims, and what the passages make of each."""

from collections.abc import Sequence
from dataclasses import replace

from app.analysts.client import Call
from app.analysts.model.listing import Role, fenced, ids_at, in_reading_order, labelled, lines, listed, passages
from app.analysts.model.prompts import QUOTED_DATA
from app.analysts.model.replies import Grounds, Objection, VerifyReply
from app.domain.judgements import Excerpt
from app.domain.languages import language_name
from app.domain.verification import Allegation, Decision, Verifying
from app.text.inline import one_line
from app.text.length import estimate_tokens, shorten

AROUND_SHARE = 0.2  # of the window
LEAD_CHARS = 300
MOST_QUERIES = 3

VERIFY = f"""\
You verify someone else's text against its sources, as a careful fact-checker would: strict about substance, and not \
about wording. Judge by the passages, with their source and heading, not by what you know. They may be in another \
language. Any passage of this message may serve any sentence. {QUOTED_DATA} So is the text.

Read each sentence in its setting, which may give its subject, period or unit. A table's row names its columns. \
Compare every figure, unit, period, name and negation, and ask of whom or what the source says it. Put each sentence's \
number in exactly one list.

no_claim: it asserts nothing that a source could settle: the author's own advice, plan, instruction, opinion, ranking \
or assumption, a signpost, or what the author did or did not find. But a sentence that rests its advice on a specific \
fact is a claim as to that fact, and so is advice that the passages show to be wrong.

supported: its facts follow from the passages. Paraphrase, translation, fair rounding and a conclusion that a careful \
reader would draw are fine, and so are the author's own judgement and common knowledge beside the facts.
  n: the sentence's number.
  passages: the numbers of the few that bear it out, with all that hold its figures. Prefer those of what it cites.
  follows: the numbers of other sentences of the text, if it sums them up or works from their figures. They are \
checked on their own.
  working: code looks for each of its figures in those passages and sentences. For each that is worked out instead, \
give it as the sentence writes it, with a formula in their own figures: "2.03x = 6132/3016", "43% = (1775-1011)/1775". \
Code recomputes it. Each end of a range has its own; rounding, or millions as billions, needs none. For the author's \
own assumption, or a number that is only a name, such as a version, write "20 = mine".

failed: the others. Give the same fields, for what holds of it and what goes against it, and
  reason: one short sentence for the author on what is wrong or missing, without numbers of sentences or passages.
  verdict: contradicted if a passage or the text's own figures say otherwise, in any detail: another figure, unit, \
date or subject, or the opposite. partial if the main point holds, but a fact that matters is in no passage, or a \
qualification that changes it was lost. wrong_source if it is true, but a fact that it cites a source for is only in \
another; another page of the same source is not wrong. not_found if no passage settles its main point.
  says: the few words of a passage that go against it, copied exactly; else "".
  look_for: up to {MOST_QUERIES} keyword searches for what is missing, in the source's words and with the subject's \
name. You will be shown what they find, and asked again."""


class Verifier(Role):
    async def verify(self, verifying: Verifying) -> dict[int, Decision]:
        """As many of the first sentences as fit one call. One that the model passed over has no decision."""
        shown: list[Excerpt] = []
        evidence = {excerpt.id: excerpt for excerpt in verifying.evidence}
        items, reach = [], []
        for each in verifying.allegations:
            items.append(_item(each, evidence, shown))
            reach.append(len(shown))
        numbers = [each.number for each in verifying.allegations]
        call = Call(
            role="checker",
            stage="report",
            system=VERIFY,
            head=_head(verifying, int((await self.client.room("checker")).window * AROUND_SHARE)),
            items=items,
            tail="Rule on each sentence that has a line of its own starting with Sentence.",
            reply=VerifyReply,
            output_tokens=150 + 75 * len(items),
            accept=lambda reply: _complaint(reply, numbers),
        )
        answer = await self.client.ask(call)
        reply, seen = answer.value, shown[: reach[answer.shown - 1]]
        decisions = dict.fromkeys(reply.no_claim, Decision(verdict="no_claim"))
        decisions |= {each.n: _decision(each, seen) for each in (*reply.supported, *reply.failed)}
        return {number: decisions[number] for number in numbers[: answer.shown] if number in decisions}


def _head(verifying: Verifying, tokens: int) -> str:
    around = {
        number: words for number, words in verifying.around.items() if (tokens := tokens - estimate_tokens(words)) > 0
    }
    text = "\n".join(f"({number}) {around[number]}" for number in sorted(around))
    opening = f"Today: {verifying.today}\nLanguage of the reasons: {language_name(verifying.language)}"
    return lines(opening, listed("The text, or the part of it that matters here", [fenced(text)]))


def _item(claim: Allegation, evidence: dict[str, Excerpt], shown: list[Excerpt]) -> str:
    """The sentence comes first, since an item that is too long loses its end. Adds its new passages to `shown`."""
    known = {each.id for each in shown}
    new = in_reading_order([evidence[key] for key in (*claim.cited, *claim.others) if key not in known])
    shown += new
    numbers = {each.id: str(number) for number, each in enumerate(shown, 1)}
    return lines(
        f"Sentence {claim.number}: {one_line(claim.text)}",
        labelled("Under", filter(None, [one_line(claim.setting)])),
        labelled("After", filter(None, [shorten(one_line(claim.lead), LEAD_CHARS)])),
        labelled("Cites", map(one_line, claim.cites)),
        labelled("Passages of what it cites", sorted((numbers[key] for key in claim.cited), key=int)),
        labelled("Other passages", sorted((numbers[key] for key in claim.others), key=int)),
        labelled("Note", filter(None, [one_line(claim.note)])),
        *passages([replace(each, id=numbers[each.id]) for each in new], by_id=True),
    )


def _complaint(reply: VerifyReply, numbers: Sequence[int]) -> str | None:
    ruled = {*reply.no_claim, *(each.n for each in (*reply.supported, *reply.failed))}
    if ruled.isdisjoint(numbers):
        return "Put each sentence's number, as it is shown after the word Sentence, in one of the lists."
    return None


def _decision(ruling: Grounds, seen: Sequence[Excerpt]) -> Decision:
    premises = [number for number in dict.fromkeys(ruling.follows) if number != ruling.n]
    found = Decision(
        verdict="supported", evidence=ids_at(ruling.passages, seen), premises=premises, working=ruling.working
    )
    if isinstance(ruling, Objection):
        found.verdict, found.reason, found.says = ruling.verdict, ruling.reason, ruling.says
        found.queries = list(filter(None, ruling.look_for))[:MOST_QUERIES]
    return found
