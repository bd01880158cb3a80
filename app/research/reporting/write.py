"""Write: the author's report, or its next part. The words go out on the stream as they come."""

from dataclasses import replace
from itertools import zip_longest
from secrets import token_hex
from time import monotonic
from typing import Literal

from app.domain.errors import BudgetSpent, ModelError
from app.domain.events import DraftEvent
from app.domain.judgements import Part, Researched, Writing
from app.domain.notice import Failure
from app.domain.ports import Services
from app.domain.report import Section
from app.research.effort import ReportSize, affordable_size, wanted_size
from app.research.excerpts import excerpts_of, within_chars
from app.research.judging import analysts_allowance, judge
from app.research.state import Draft, State
from app.research.wording import Wording, wording_for
from app.text.drafts import for_reading
from app.text.length import count_words
from app.text.marks import Shown

MOST_PARTS = 30
LEAST_WORDS_LEFT = 50
TIME_SHARE = 0.75  # the rest is for the check
EVENT_SECONDS = 1.0  # between `draft` events, each of which is a write to the database


async def write(state: State, services: Services) -> None:
    draft = state.draft
    if not draft.parts:
        _size(state, services)
    writing = await _writing(state, services)
    stream = _DraftStream(services, draft.streamed, Shown.of(writing.evidence, state.assignment.query))
    if draft.sections:
        part = await _next_part(writing, stream, draft, services)
    else:
        judged = await judge(services, "report", lambda analyst: analyst.write(writing, stream.send), (ModelError,))
        part, draft.halt = judged.value, judged.halt
        if not part.sections and part.is_out_of_time:
            part = replace(await services.tools.extractive.write(writing, stream.send), is_out_of_time=True)
    draft.streamed = await stream.close()
    _add(part, draft, wording_for(state))


def evidence_by_importance(state: State) -> list[str]:
    """A fact from each sub-question in turn, so that a limit costs each its last facts and none all of them."""
    facts = [*(fact for turn in zip_longest(*state.findings) for fact in turn if fact), *state.known]
    return list(dict.fromkeys([*state.calculations, *(key for fact in facts for key in fact.evidence)]))


def authored(sections: list[Section]) -> list[Section]:
    """Without the sections that code adds to a report."""
    return [section for section in sections if section.role not in ("changes", "gaps", "method")]


def sizes(state: State, services: Services) -> tuple[ReportSize, ReportSize]:
    """The report that is wanted, and the one that the budget can pay for."""
    chars = sum(state.evidence[key].end - state.evidence[key].start for key in evidence_by_importance(state))
    language, left = state.assignment.language, analysts_allowance(services, "report")
    wanted = wanted_size(services.job.request, state.words, language, chars)
    return wanted, affordable_size(wanted, language, left)


def _size(state: State, services: Services) -> None:
    draft, (wanted, size) = state.draft, sizes(state, services)
    if size != wanted:
        reason: Literal["budget", "deadline"] = "budget" if services.meter.left("report").tokens else "deadline"
        draft.shortened = Failure.of(BudgetSpent("The report was shortened to fit the budget", reason=reason))
    evidence = {key: state.evidence[key] for key in evidence_by_importance(state)}
    draft.words, draft.unwritten = size.words, list(within_chars(evidence, size.evidence_chars))


async def _writing(state: State, services: Services) -> Writing:
    draft, earlier, seconds = state.draft, services.job.earlier, services.meter.left("report").seconds
    researched = [
        Researched(inquiry.sub_question.question, facts, inquiry.reflection, coverage.gaps)
        for inquiry, facts, coverage in zip(
            state.in_plan_order, state.findings, state.evaluation.coverage, strict=False
        )
    ]
    return Writing(
        assignment=state.assignment,
        researched=[*researched, Researched("", state.known)],
        evidence=await excerpts_of({key: state.evidence[key] for key in draft.unwritten}, services),
        words=draft.words,
        is_length_asked=state.words is not None,
        holdings=state.holdings,
        conflicts=state.evaluation.conflicts,
        outline=state.evaluation.outline if "findings" in state.approved else [],
        earlier=authored(earlier.sections) if earlier else [],
        so_far=draft.sections,
        seconds=seconds and seconds * TIME_SHARE,
    )


async def _next_part(writing: Writing, stream: "_DraftStream", draft: Draft, services: Services) -> Part:
    """A report that breaks off is better left so than finished with a digest."""
    try:
        return await services.tools.analyst.write(writing, stream.send)
    except (BudgetSpent, ModelError) as error:
        draft.halt = Failure.of(error)
        return Part("", [])


def _add(part: Part, draft: Draft, wording: Wording) -> None:
    sections = [
        each for each in part.sections if each.heading.casefold() not in (wording.sources.casefold(), "references")
    ]
    draft.words -= sum(count_words(each.text) for section in sections for each in section.sentences)
    if draft.sections and sections and sections[0].heading in ("", draft.sections[-1].heading):
        draft.sections[-1].blocks += sections.pop(0).blocks
    for section in sections:
        section.heading = section.heading or (wording.findings if draft.sections else wording.summary)
        if not draft.sections:
            section.role, section.level = "summary", 2
        draft.sections.append(section)
    draft.title, draft.parts = draft.title or part.title, draft.parts + 1
    draft.is_digest = draft.is_digest or part.is_digest
    draft.unwritten = part.left_over if draft.words >= LEAST_WORDS_LEFT and draft.parts < MOST_PARTS else []
    if part.is_out_of_time:
        draft.halt = Failure.of(BudgetSpent("The time budget ran out", reason="deadline"))


class _DraftStream:
    """Sends whole lines, since half of one may hold half a link or half a mark."""

    def __init__(self, services: Services, offset: int, shown: Shown) -> None:
        self._events, self._shown = services.events, shown
        self._start = self._offset = offset
        self._lines: list[str] = []
        self._sent = 0
        self._due = 0.0

    async def send(self, text: str) -> None:
        lines = text.split("\n")[:-1]
        if lines[: self._sent] != self._lines[: self._sent]:  # the model was asked again
            self._sent, self._offset = 0, self._start
        self._lines = lines
        if monotonic() >= self._due:
            await self._flush()

    async def close(self) -> int:
        """Where the next part starts."""
        self._lines.append("")
        await self._flush()
        return self._offset

    async def _flush(self) -> None:
        text = "".join(f"{line}\n" for line in for_reading(self._lines, self._sent, self._shown))
        if text.strip():
            # A step that is run again writes other words, so these keys are not meant to repeat.
            await self._events.emit(f"draft:{token_hex(8)}", DraftEvent(text=text, offset=self._offset))
            self._sent, self._offset, self._due = (
                len(self._lines),
                self._offset + len(text),
                monotonic() + EVENT_SECONDS,
            )
