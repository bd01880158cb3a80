"""What is going on, in words."""

from collections import Counter
from pathlib import Path
from textwrap import shorten
from typing import NamedTuple

from app.cli.ask.engine import Offer
from app.cli.terminal import counted, one_line
from app.domain import events
from app.domain.report import Report
from app.domain.request import ResearchRequest
from app.domain.thread import Thread
from app.domain.usage import Usage
from app.domain.waiting import Waiting

NO_MODEL = "none, so the report is a digest of quotes (set OPENAI_API_KEY, or OPENAI_BASE_URL and RESEARCH_MODEL)"


class Line(NamedTuple):
    text: str
    lasting: bool = False  # worth keeping on a terminal, where the board shows the rest


class Narrator:
    def __init__(self) -> None:
        self._phase = ""
        self._waiting: Waiting | None = None
        self._said: list[str] = []
        self._found: set[str] = set()

    def tell(self, event: events.Event) -> Line | None:
        match event:
            case events.MessageEvent():
                self._said.append(one_line(event.content))
            case events.SourceEvent():
                if event.source_id in self._found:
                    return None
                self._found.add(event.source_id)
            case events.StatusEvent(waiting=Waiting() as waiting) if _is_news(waiting, self._waiting):
                self._waiting = waiting
                return Line(_waiting_for(waiting), lasting=waiting.until is not None)
            case events.StatusEvent(status="running") if event.phase != self._phase:
                self._phase = event.phase
                # The last thing said before planning is what was understood, which may be just the question.
                if event.phase == "planning" and len(set(self._said)) > 1:
                    return Line(f"Brief: {self._said[-1]}", lasting=True)
                return Line(f"{event.phase.capitalize()}...")
            case events.PlanEvent():
                numbered = (f"  {n}. {one_line(each.question)}" for n, each in enumerate(event.sub_questions, 1))
                return Line("\n".join(["Plan:", *numbered]))
        return Line(f"  {one_line(text)}") if (text := activity(event)) else None


def _is_news(waiting: Waiting, last: Waiting | None) -> bool:
    return last is None or (waiting.service, waiting.until) != (last.service, last.until)


def _waiting_for(waiting: Waiting) -> str:
    until = f", until {waiting.until.astimezone():%H:%M} at the latest" if waiting.until else ""
    return one_line(f"Waiting for {waiting.service}{until}: {waiting.message}")


def activity(event: events.Event) -> str | None:
    match event:
        case events.SearchEvent():
            found = f"failed: {event.error}" if event.error else counted(event.results, "result")
            return f'{event.sub_question + 1}. Searched "{event.query}": {found}'
        case events.SourceEvent():
            return f"{event.sub_question + 1}. Found {event.title} ({event.url})"
        case events.ReflectionEvent():
            return f"{event.sub_question + 1}. Read {counted(event.facts, 'fact')}. {shorten(event.text, 200)}"
        case events.EvaluationEvent():
            scores = ", ".join(f"{covered.score:.0%}" for covered in event.coverage)
            return f"Coverage {scores}: {f'stopping ({event.stop_reason})' if event.stop_reason else 'searching on'}"
        case events.SectionEvent():
            return f'Checked "{event.heading}"'
    return None


def introduction(offer: Offer, request: ResearchRequest) -> str:
    names = set(offer.models.values())
    models = ", ".join(names if len(names) == 1 else (f"{name} ({role})" for role, name in offer.models.items()))
    labels = {label.partition(" (")[0]: label for label in offer.default_providers}
    chosen = labels if request.providers is None else request.providers
    providers = ", ".join(labels.get(name, name) for name in chosen)
    return f"Model: {models or NO_MODEL}\nProviders: {providers or 'none, only the given URLs'}"


def spending(usage: Usage) -> list[str]:
    tokens = usage.input_tokens + usage.output_tokens
    parts = [counted(usage.searches, "search", "searches")] if usage.searches else []
    if tokens:
        parts.append(f"{'about ' if usage.estimated else ''}{tokens:,} tokens")
    if usage.cost_usd:
        parts.append(f"${usage.cost_usd:.3f}")
    return parts


def outcome(thread: Thread, report: Report, seconds: float, path: Path | None) -> str:
    support = Counter(claim.support for claim in report.claims)
    cited = sum(source.number is not None for source in report.sources)
    parts = [
        *([] if report.changes is None else [counted(len(report.changes), "change")]),
        f"{support['supported']} of {counted(support.total(), 'claim')} supported",
        f"{counted(cited, 'source')} cited",
        *spending(thread.usage),
    ]
    saved = f" Saved to {path}" if path else ""
    return f"{thread.status.capitalize()} in {seconds:.0f} s: {', '.join(parts)}.{saved}"
