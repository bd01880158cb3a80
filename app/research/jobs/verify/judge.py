"""Judge: the analyst decides on each sentence, and code holds each decision to its passages."""

import asyncio
from collections.abc import Mapping
from functools import partial

from app.domain.errors import BudgetSpent, ModelError, UnusableReply
from app.domain.judgements import Excerpt
from app.domain.notice import Failure
from app.domain.ports import Services
from app.domain.verification import Allegation, Decision, Verifying
from app.research.excerpts import excerpts_of
from app.research.jobs.verify.state import Batch, Standing, citations_of, cited_sources, given_of, reasons_of
from app.research.judging import in_time
from app.research.state import Passage
from app.text.given import GivenSentence, GivenText
from app.text.given.checks import figure_faults, is_quoted_from, quotations, working_in
from app.text.given.wording import Reasons
from app.text.inline import plain_text
from app.text.language import detect_language
from app.text.length import shorten
from app.text.table_units import unit_captions

MOST_LOOKS = 3
AROUND_CHARS = 16_000
TABLE_REACH = 8  # a table's figures are built on from this many times as far away as a sentence's
QUERY_CHARS = 300

_TO_MEND = "Add the passages, sentences or working that account for this, or else fail it."
_NOT_CITED = (
    "You found it supported, but by no passage of what it cites. Add one that bears out what it is cited for, "
    "or else it is wrong_source."
)


async def judge(batch: Batch, services: Services) -> None:
    """Sentences that do not fit one call, or that the analyst passed over, go into another."""
    given = given_of(services)
    due = {number: each for number, each in batch.standings.items() if each.is_due}
    keys = dict.fromkeys(key for standing in due.values() for key in standing.shown)
    evidence = {each.id: each for each in await excerpts_of({key: Passage.of(key) for key in keys}, services)}
    referee = _Referee(given, batch, evidence, reasons_of(services), str(services.job.today))
    try:
        while due:
            allegations = [_allegation(given.sentences[number - 1], batch, given, evidence) for number in due]
            around, language = _around(given, list(due)), services.job.request.language or "en"
            verifying = Verifying(services.job.today, language, around, allegations, list(evidence.values()))
            decisions = await in_time(services, "report", partial(services.tools.analyst.verify, verifying))
            if not decisions:
                raise UnusableReply("The model gave no ruling on it.")
            for number, decision in decisions.items():
                await asyncio.to_thread(referee.take, given.sentences[number - 1], due.pop(number), decision)
    except (BudgetSpent, ModelError) as error:
        for standing in due.values():
            standing.is_due, standing.halt = False, Failure.of(error)


def _allegation(sentence: GivenSentence, batch: Batch, given: GivenText, evidence: Mapping[str, Excerpt]) -> Allegation:
    standing, own = batch.standings[sentence.number], cited_sources(sentence, batch.opened)
    citations = citations_of(sentence, batch.opened)
    return Allegation(
        number=sentence.number,
        text=sentence.words,
        setting=" > ".join(sentence.headings),
        lead=sentence.lead,
        cites=[each.written + " (could not be read)" * (not batch.opened[each.work].sources) for each in citations],
        cited=[key for key in standing.shown if evidence[key].source_id in own],
        others=[key for key in standing.shown if evidence[key].source_id not in own],
        working=[each for each in given.sources.working if each.partition(" = ")[0] in sentence.words],
        note=standing.note,
    )


def _around(given: GivenText, numbers: list[int]) -> dict[int, str]:
    def distance(sentence: GivenSentence) -> float:
        return min(abs(sentence.number - number) for number in numbers) / (TABLE_REACH if sentence.cells else 1)

    around, chars = {}, AROUND_CHARS
    for sentence in sorted(given.sentences, key=distance):
        before = given.sentences[sentence.number - 2] if sentence.number > 1 else None
        opens = sentence.section and (before is None or before.headings != sentence.headings)
        words = f"[{sentence.section}] {sentence.words}" if opens else sentence.words
        if (chars := chars - len(words)) < 0:
            break
        around[sentence.number] = words
    return around


class _Referee:
    """A decision that code cannot accept is sent back, once for each reason. Until it is mended, it is a fault."""

    def __init__(
        self, given: GivenText, batch: Batch, evidence: Mapping[str, Excerpt], reasons: Reasons, today: str
    ) -> None:
        self._given, self._opened, self._evidence = given, batch.opened, evidence
        self._reasons, self._today = reasons, today
        self._around = _around(given, list(batch.standings))

    def take(self, sentence: GivenSentence, standing: Standing, decision: Decision) -> None:
        decision = decision.model_copy(deep=True)
        decision.premises = [each for each in decision.premises if 1 <= each <= len(self._given.sentences)]
        standing.decision, standing.is_due, standing.note = decision, False, ""
        if decision.verdict in ("supported", "wrong_source"):
            self._test(sentence, standing, decision)
        elif decision.verdict == "contradicted" and not (decision.evidence or decision.premises):
            decision.verdict = "not_found"
            standing.send_back("grounds", "You found it contradicted, but named no passage or sentence that does so.")
        if not standing.is_due and decision.verdict not in ("supported", "no_claim"):
            self._look_again(sentence, standing, decision)
        # What was not pointed at has had its turn, unless the decision itself is in doubt.
        standing.shown = standing.shown if standing.note else list(decision.evidence)

    def _test(self, sentence: GivenSentence, standing: Standing, decision: Decision) -> None:
        if not (decision.evidence or decision.premises or decision.working):
            decision.verdict, decision.reason = "not_found", self._reasons.no_grounds
            note = "You found it supported, but named no passage or sentence that supports it."
            standing.send_back("grounds", note, [_query(sentence)])
        elif faults := " ".join(self._faults(sentence, decision)):
            decision.verdict, decision.reason, decision.working = "partial", faults, []
            standing.send_back(faults, f"You found it supported, but code objects: {faults} {_TO_MEND}")
        else:
            self._test_citation(sentence, standing, decision)

    def _test_citation(self, sentence: GivenSentence, standing: Standing, decision: Decision) -> None:
        """A source is wrong only if the sentence itself cites it, it was read, and another has what it lacks."""
        cited = cited_sources(sentence, self._opened)
        is_own = [self._evidence[key].source_id in cited for key in decision.evidence]
        if not (sentence.cites_for_itself and all(self._opened[each.work].sources for each in sentence.cited)):
            decision.verdict = "supported"
        elif decision.verdict == "supported" and not any(is_own):
            decision.verdict = "wrong_source" if is_own else "supported"
            standing.send_back("citation", _NOT_CITED, [_query(sentence)])
        elif all(is_own) and is_own:
            decision.verdict = "supported"

    def _faults(self, sentence: GivenSentence, decision: Decision) -> list[str]:
        working = working_in(sentence.words, decision.working)
        passages = [self._evidence[key] for key in decision.evidence]
        premises = [self._given.sentences[number - 1].words for number in decision.premises]
        texts = [*(each.in_context for each in passages), *premises]
        grounds = [*texts, "\n".join([*sentence.headings, self._today]), self._units(passages)]
        # A table numbers its own rows, and has a nought where its source has a blank.
        grounds += [f"0; {first if first.isdecimal() and len(first) < 3 else ''}" for first in sentence.cells[:1]]
        others = [words for number, words in self._around.items() if number != sentence.number]
        misquoted = (self._reasons.misquoted.format(quote=each) for each in _misquoted(sentence, texts))
        return [*figure_faults(sentence.words, working, grounds, others), *misquoted]

    def _units(self, passages: list[Excerpt]) -> str:
        """A document may give the unit of all its tables once."""
        ids = {each.source_id for each in passages}
        texts = (each.in_context.lower() for each in self._evidence.values() if each.source_id in ids)
        return "\n".join(caption for text in texts for caption in unit_captions(text))

    def _look_again(self, sentence: GivenSentence, standing: Standing, decision: Decision) -> None:
        """Nothing is called missing, or cited wrongly, after one look at the place that the text names."""
        queries = [shorten(each, QUERY_CHARS) for each in decision.queries]
        if standing.looks == 1 and decision.verdict != "contradicted":
            queries = queries or [_query(sentence)]
        standing.queries = [each for each in queries if each not in standing.tried and standing.looks < MOST_LOOKS]
        standing.is_due = bool(standing.queries)


def _misquoted(sentence: GivenSentence, texts: list[str]) -> list[str]:
    """A translation cannot be word for word."""
    quoted = quotations(sentence.words)
    language = detect_language(" ".join(texts)) if quoted else ""
    return [each for each in quoted if detect_language(each) == language and not is_quoted_from(each, texts)]


def _query(sentence: GivenSentence) -> str:
    return shorten(plain_text(sentence.words), QUERY_CHARS)
