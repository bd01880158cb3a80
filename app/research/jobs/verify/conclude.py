"""Conclude: code makes each decision a verdict with its quotes, and the report of the text so marked."""

import asyncio
from collections import Counter
from collections.abc import Iterable, Mapping

from app.domain.events import SectionEvent, WarningEvent
from app.domain.notice import Failure, Notice
from app.domain.ports import Services
from app.domain.report import TITLE_CHARS, Claim, Reference, Report, Support, Verdict, Working
from app.domain.sources import Source
from app.domain.thread import Outcome
from app.domain.verification import Decision
from app.research.excerpts import excerpts_of, sources_of
from app.research.jobs.verify.marked import marked_sections, result_section
from app.research.jobs.verify.settle import evidence_under
from app.research.jobs.verify.state import VerifyState, citations_of, cited_sources, given_of, halt_of, reasons_of
from app.research.judging import budget_reason, is_budget
from app.research.reporting.references import quotes
from app.research.state import Passage
from app.text.cards import name_of
from app.text.given import GivenSentence
from app.text.given.checks import sentence_with, working_in
from app.text.given.pointers import Pointer
from app.text.given.wording import Reasons
from app.text.inline import one_line
from app.text.length import shorten
from app.text.markdown import to_markdown

MOST_CAUSES = 3

_SETTLED: dict[str, tuple[Verdict, Support]] = {
    "supported": ("supported", "supported"),
    "wrong_source": ("partial", "partial"),
    "partial": ("partial", "partial"),
    "contradicted": ("contradicted", "unsupported"),
}


async def conclude(state: VerifyState, services: Services) -> None:
    given, reasons = given_of(services), reasons_of(services)
    await services.events.enter(f"reporting:{state.retries}", "reporting")
    decisions = [each.decision for each in state.standings.values() if each.decision]
    sources = await sources_of((Passage.of(key) for each in decisions for key in each.evidence), services)
    verdicts = _Verdicts(state, given.text, sources, reasons)
    claims = await asyncio.to_thread(verdicts.of, given.sentences)
    halts = [halt for each in given.sentences if each.number in claims and (halt := halt_of(each, state))]
    notices = _notices(halts, decisions, reasons)
    sections = [result_section(claims.values(), notices, reasons), *marked_sections(given, claims, reasons)]
    report = Report(
        title=shorten(given.title or reasons.title, TITLE_CHARS),
        language=services.job.request.language or "en",
        markdown="",
        text=given.text,
        sections=sections,
        claims=list(claims.values()),
        evidence=quotes(await excerpts_of({name: each for each, name in verdicts.ids.items()}, services)),
        sources=_references(verdicts.ids, sources),
        facts=[],
        conflicts=[],
        coverage=[],
        labels=reasons.labels,
    )
    report.markdown = await asyncio.to_thread(to_markdown, report)
    await services.events.emit(
        f"conclude:{state.retries}",
        *(SectionEvent(index=index, **dict(section)) for index, section in enumerate(sections)),
        *(_with_causes(each, halts) for each in notices),
    )
    reason = budget_reason(halt.code for halt in halts) or ("stuck" if halts else "sufficient")
    state.outcome = Outcome(status="incomplete" if halts else "completed", stop_reason=reason, report=report)


class _Verdicts:
    def __init__(self, state: VerifyState, text: str, sources: Mapping[str, Source], reasons: Reasons) -> None:
        self._state, self._text, self._sources, self._reasons = state, text, sources, reasons
        self.ids: dict[Passage, str] = {}

    def of(self, sentences: Iterable[GivenSentence]) -> dict[int, Claim]:
        claims = {}
        for sentence in sentences:
            standing = self._state.standings.get(sentence.number)
            decision = standing and (standing.decision or Decision(verdict="unchecked"))
            if decision and decision.verdict != "no_claim":
                claims[sentence.number] = self._claim(sentence, decision)
        return claims

    def _claim(self, sentence: GivenSentence, decision: Decision) -> Claim:
        keys = [] if decision.verdict in ("not_found", "unchecked") else evidence_under(decision, self._state.standings)
        passages = list(map(Passage.of, keys))
        against = self._against(sentence, decision, passages)
        verdict, support, reason = self._verdict(sentence, decision, passages)
        if against:
            quote = self._sources[against.source_id].text[against.start : against.end]
            reason = f"{reason} {self._reasons.says.format(quote=one_line(quote))}"
        quoted = dict.fromkeys(filter(None, [against, *passages]))
        working = [Working(**each._asdict()) for each in working_in(sentence.words, decision.working) if each.formula]
        return Claim(
            text=self._text[slice(*sentence.span)],
            start=sentence.span.start,
            end=sentence.span.end,
            section=sentence.section,
            cites=[each.written for each in citations_of(sentence, self._state.opened)],
            evidence=[self.ids.setdefault(each, f"e{len(self.ids) + 1}") for each in quoted],
            kind="inference" if working or decision.premises else "fact",
            verdict=verdict,
            wrong_source=decision.verdict == "wrong_source",
            support=support,
            reason=reason.strip(),
            working=working if decision.verdict in ("supported", "wrong_source") else [],
        )

    def _verdict(
        self, sentence: GivenSentence, decision: Decision, found: list[Passage]
    ) -> tuple[Verdict, Support, str]:
        citations = citations_of(sentence, self._state.opened)
        opened = {each: self._state.opened[each.work] for each in citations}
        troubles = " ".join(dict.fromkeys(each.trouble for each in opened.values() if each.trouble))
        reason = " ".join(filter(None, [self._reason(sentence, decision, found), troubles]))
        if opened and all(each.is_dead for each in opened.values()) and decision.verdict != "contradicted":
            is_true = decision.verdict == "supported" and found
            elsewhere = self._reasons.found_in.format(found=self._named(found)) if is_true else ""
            return "dead_link", "partial" if is_true else "unsupported", f"{troubles} {elsewhere}"
        if decision.verdict in _SETTLED:
            return *_SETTLED[decision.verdict], reason
        if halt := halt_of(sentence, self._state):
            # The endpoint's address and words do not belong in a report.
            return "not_found", "unchecked", self._reasons.unchecked.format(cause=halt.message * is_budget(halt))
        if troubles and all((pointer.url or pointer.file) and not each.sources for pointer, each in opened.items()):
            return "dead_link", "unchecked", troubles
        return "not_found", "unchecked" if decision.verdict == "unchecked" else "unsupported", reason

    def _reason(self, sentence: GivenSentence, decision: Decision, found: list[Passage]) -> str:
        read = [each for each in sentence.cited if self._state.opened[each.work].sources]
        cited, own = "; ".join(each.written for each in read), cited_sources(sentence, self._state.opened)
        elsewhere = [each for each in found if each.source_id not in own]
        if decision.verdict == "wrong_source" and elsewhere == found != []:
            return self._reasons.wrong_source.format(found=self._named(elsewhere), cited=cited)
        if decision.verdict == "wrong_source" and elsewhere:
            return f"{self._reasons.partly_wrong_source.format(found=self._named(elsewhere))} {decision.reason}"
        if decision.verdict == "not_found" and not decision.reason:
            return self._reasons.not_in.format(cited=cited) if cited else self._reasons.nowhere
        if decision.verdict == "supported":
            return f"{decision.reason} {self._other_pages(read, decision, own)}"
        return decision.reason

    def _other_pages(self, read: list[Pointer], decision: Decision, own: list[str]) -> str:
        """A printed page's number is seldom the file's, so this is a remark and no fault."""
        pages = (self._page(each) for each in map(Passage.of, decision.evidence) if each.source_id in own)
        at = sorted(set(filter(None, pages)))
        if not at or any(not each.pages or set(each.pages) & set(at) for each in read):
            return ""
        return self._reasons.elsewhere.format(found=self._reasons.labels.page.format(number=", ".join(map(str, at))))

    def _against(self, sentence: GivenSentence, decision: Decision, passages: list[Passage]) -> Passage | None:
        """The sentence or row of the source that says otherwise."""
        if not passages or not (
            decision.verdict == "contradicted" or (decision.verdict == "partial" and decision.says)
        ):
            return None
        found = []
        for source_id, start, end in passages:
            span, score = sentence_with(decision.says or sentence.words, self._sources[source_id].text[start:end])
            found.append((score, Passage(source_id, start + span.start, start + span.end)))
        return max(found, key=lambda pair: pair[0])[1]

    def _named(self, passages: Iterable[Passage]) -> str:
        names = (
            ", ".join(filter(None, [name_of(self._sources[each.source_id].url), self._paged(each)]))
            for each in passages
        )
        return "; ".join(dict.fromkeys(names))

    def _paged(self, passage: Passage) -> str:
        return self._reasons.labels.page.format(number=page) if (page := self._page(passage)) else ""

    def _page(self, passage: Passage) -> int | None:
        return self._sources[passage.source_id].page_at(passage.start)


def _notices(halts: list[Failure], decisions: list[Decision], reasons: Reasons) -> list[Notice]:
    notices = [Notice(code="no_model", message=reasons.by_words)] * any(each.is_by_words for each in decisions)
    return notices + [Notice(code="not_checked", message=reasons.cut_short)] * bool(halts)


def _with_causes(notice: Notice, halts: list[Failure]) -> WarningEvent:
    causes = dict.fromkeys(f"{halt.message.rstrip('.')}." for halt in halts if notice.code == "not_checked")
    return WarningEvent(code=notice.code, message=" ".join([notice.message, *list(causes)[:MOST_CAUSES]]))


def _references(passages: Iterable[Passage], sources: Mapping[str, Source]) -> list[Reference]:
    """In order of first use. The most relevant is the one that is quoted most."""
    quoted = Counter(each.source_id for each in passages)
    about = {"id", "url", "title", "type", "quality", "published_at", "retrieved_at"}
    return [
        Reference(
            number=number, relevance=round(count / max(quoted.values()), 2), **sources[key].model_dump(include=about)
        )
        for number, (key, count) in enumerate(quoted.items(), 1)
    ]
