"""Conclude: the updated report under what changed or, where nothing did, the earlier report as it stands."""

import re
from collections.abc import Iterator
from itertools import groupby

from app.domain.ports import Services
from app.domain.report import Block, Change, Reference, Report, Section, Sentence
from app.domain.thread import Outcome
from app.research.jobs.answer.conclude import NO_VALUE
from app.research.jobs.refresh.state import RefreshState, earlier_report, note_as_seen
from app.research.judging import budget_reason, warn
from app.research.reporting.assemble import assemble
from app.research.reporting.shortfalls import remarks
from app.research.wording import Wording, wording_for
from app.text.cards import name_of
from app.text.inline import one_line
from app.text.length import shorten
from app.text.markdown import to_markdown
from app.text.prose import plain_prose

MOST_TOLD = 30
MOST_OF_A_KIND = 3  # passages that one source lost, of which a deleted file may have dozens
MOST_IN_A_MESSAGE = 10
QUOTE_CHARS = 500
LEAD_CHARS = 120  # that two long quotes share before they differ
_HEADING_MARK = re.compile(r"^#+ ", re.MULTILINE)
_HEADING_ABOVE_TEXT = re.compile(r"^(#+ .*[^\W_])[ \t]*\n(?=\s*\S)", re.MULTILINE)


async def conclude(state: RefreshState, services: Services) -> None:
    earlier, wording = earlier_report(services.job), wording_for(state)
    outcome = await _updated(state, services) if state.to_work_in else _unchanged(earlier)
    report = outcome.report
    report.changes = state.changes
    if state.changes:
        report.sections.insert(0, _changes_section(state.changes, wording))
    if report.sections != earlier.sections or state.to_work_in:
        report.sources = _numbered_anew(report)
        report.markdown = to_markdown(report)
    if halt := state.cut_short:
        message = f"Not all was looked at, so there may be more changes than are told. {halt.message}"
        await warn(
            services, f"cut_short:{services.job.retries}", budget_reason([halt.code]) or "refresh_cut_short", message
        )
        outcome.status, outcome.stop_reason = "incomplete", budget_reason([halt.code]) or outcome.stop_reason
    if state.put_off:
        message = "The sources have more that is new than one refresh reads. The next one reads on."
        await warn(services, "put_off", "more_to_read", message)
    is_sure = not halt and all(address in state.current for address in state.unreachable)
    quiet = wording.unchanged if is_sure else wording.none_found
    outcome.message = _changes_message(state.changes, wording) if state.changes else quiet
    outcome.replaces_report = services.job.request.mode == "report"
    outcome.memory = _watch_for_the_next(state, services)
    state.outcome = outcome


async def _updated(state: RefreshState, services: Services) -> Outcome:
    if state.extraction and services.job.request.mode == "answer":
        state.draft.title = earlier_report(services.job).title
        reasons = earlier_report(services.job).reasons
        state.extraction.refusals |= {key: reasons.get(key, NO_VALUE) for key in state.extraction.missing}
        state.extraction.missing = []  # an answer is complete without them
    await assemble(state, services)
    assert state.outcome
    return state.outcome


def _unchanged(earlier: Report) -> Outcome:
    sections = [section for section in earlier.sections if section.role != "changes"]
    return Outcome(
        status="completed", stop_reason="sufficient", report=earlier.model_copy(update={"sections": sections})
    )


def _numbered_anew(report: Report) -> list[Reference]:
    """What changed stands first, and may cite a source that the rest does not."""
    owners = {each.id: each.source_id for each in report.evidence}
    cited = (owners[key] for section in report.sections for sentence in section.sentences for key in sentence.evidence)
    numbers = {key: number for number, key in enumerate(dict.fromkeys(cited), 1)}
    sources = [each.model_copy(update={"number": numbers.get(each.id)}) for each in report.sources]
    return sorted(sources, key=lambda each: each.number or len(numbers) + 1)


def _watch_for_the_next(state: RefreshState, services: Services) -> dict[str, object]:
    """A refresh that was cut short marks nothing as seen, so the next finds again what this one missed."""
    watch = state.watch.model_copy(deep=True)
    watch.translations = state.translations
    is_unwritten = state.draft.halt or state.draft.check_halt or (state.extraction and state.extraction.halt)
    watch.owed = state.to_work_in if is_unwritten else []
    watch.seen = {address: key for address, key in watch.seen.items() if state.current.get(address, key)}
    if not state.cut_short:
        note_as_seen(watch, {at: key for at, key in state.current.items() if key and key not in state.put_off})
        if not state.put_off:
            watch.since = max([watch.since, *state.stored.values()])
        watch.day = services.job.today
    return watch.model_dump(mode="json")


def _changes_section(changes: list[Change], wording: Wording) -> Section:
    """Remarks, since they are no claims about the subject: each only says what a source said, and says."""
    told, blocks = _worth_telling(changes)[:MOST_TOLD], []
    for change in told:
        blocks.append(Block(type="bullets", sentences=remarks(_headline(change, wording, "**"))))
        blocks.append(Block(type="bullets", sentences=list(_quotes(change, wording)), depth=1))
    if len(told) < len(changes):
        blocks.append(Block(sentences=remarks(wording.more_changes.format(number=len(changes) - len(told)))))
    return Section(heading=wording.changes, role="changes", blocks=blocks)


def _changes_message(changes: list[Change], wording: Wording) -> str:
    told = _worth_telling(changes)[:MOST_IN_A_MESSAGE]
    lines = [
        " ".join([f"- {_headline(each, wording)}", *(one.text for one in _quotes(each, wording))]) for each in told
    ]
    more = [wording.more_changes.format(number=len(changes) - len(told))] if len(told) < len(changes) else []
    return "\n".join([wording.changes, *lines, *more])


def _worth_telling(changes: list[Change]) -> list[Change]:
    runs = groupby(changes, lambda change: (change.kind, change.url))
    return [each for (kind, _), run in runs for each in list(run)[: MOST_OF_A_KIND if kind == "removed" else None]]


def _headline(change: Change, wording: Wording, bold: str = "") -> str:
    title, name = plain_prose(change.title), one_line(name_of(change.url)).replace("`", "'")
    page = wording.page.format(number=change.page) if change.page else ""
    address = "" if change.url.startswith("calculation:") else f"`{name}`"
    source = ", ".join(filter(None, (title if title not in name else "", address, page)))
    kind = f"{bold}{getattr(wording, change.kind)}{bold}"
    return f"{kind} {change.note} ({source})" if change.note else f"{kind} {source}"


def _quotes(change: Change, wording: Wording) -> Iterator[Sentence]:
    before, after = (_on_one_line(text or "") for text in (change.before, change.after))
    shared = next((at for at, pair in enumerate(zip(before, after, strict=False)) if pair[0] != pair[1]), 0)
    start = before.find(" ", shared - LEAD_CHARS) + 1 if shared > QUOTE_CHARS - LEAD_CHARS else 0
    if before:
        yield from remarks(wording.before.format(quote=_cut(before, start)))
    if after:
        text = wording.after.format(quote=_cut(after, start))
        yield Sentence(text=text, evidence=change.evidence, kind="remark", support="supported")


def _on_one_line(quote: str) -> str:
    """A colon keeps a heading apart from the words below it."""
    return plain_prose(_HEADING_MARK.sub("", _HEADING_ABOVE_TEXT.sub("\\1:\n", quote)))


def _cut(quote: str, start: int) -> str:
    kept = shorten(quote[start:], QUOTE_CHARS)
    return f"{'… ' * bool(start)}{kept}{' …' * (kept != quote[start:])}"
