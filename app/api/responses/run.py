"""A run, seen as a response. Its report is a message's text, with the citations as annotations."""

import json
import re
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any, Literal, Self

from app.api.parameters import possible_id
from app.api.responses import objects
from app.api.responses.objects import OutputText, UrlCitation
from app.api.responses.request import TextFormat, TextOptions
from app.domain.errors import NotFound
from app.domain.events import LoggedEvent, SearchEvent
from app.domain.notice import Notice
from app.domain.report import Report
from app.domain.thread import FINAL_STATUSES, Thread
from app.store.responses import load_parameters
from app.wiring import Service

ID_PREFIX = "resp_"
WAIT_SECONDS = 60

_FAILURES = {"researcher_failed", "evaluator_failed", "writer_failed", "missing_values"}
_DEFAULTS: dict[str, Any] = {"background": False, "metadata": {}, "text": TextOptions(), "tools": []}
_STORED = Notice(code="stored", message="A run is stored whatever `store` says. Delete the response to remove it.")

# A report's Markdown has other bracketed numbers only where they are escaped, in code, or a link's text.
_MARK = re.compile(r"\\.|(?P<fence>`++).*?(?<!`)(?P=fence)(?!`)|\[(?P<number>\d+)\](?!\()", re.DOTALL)


@dataclass(frozen=True)
class Run:
    service: Service
    tenant: str
    id: str
    parameters: objects.Started

    @classmethod
    async def find(cls, service: Service, tenant: str, response_id: str) -> Self:
        """The tenant is checked by whatever reads the run."""
        run_id = possible_id(response_id).removeprefix(ID_PREFIX)
        if (saved := await load_parameters(service.database, run_id)) is None:
            raise NotFound(f"No response has the id {response_id!r}.")
        return cls(service, tenant, run_id, objects.Started.model_validate(saved))

    async def thread(self) -> Thread:
        return await self.service.threads.get_run(self.tenant, self.id)

    async def ended(self) -> Thread:
        while True:
            thread = await self.service.threads.get_run(self.tenant, self.id, WAIT_SECONDS)
            if thread.status in FINAL_STATUSES:
                return thread

    def events(self) -> AsyncIterator[LoggedEvent]:
        return self.service.threads.run_events(self.tenant, self.id)

    async def searches(self, thread: Thread) -> list[objects.WebSearchCall]:
        """Those that it had made when `thread` was read."""
        found = []
        async for event in self.events():
            if event.name == SearchEvent.name:
                found.append(self.search_call(event))
            if event.id >= thread.last_event_id:
                break
        return found

    def search_call(self, event: LoggedEvent) -> objects.WebSearchCall:
        search = SearchEvent.model_validate(event.data)
        return objects.WebSearchCall(
            id=f"ws_{self.id}_{event.id}",
            status="failed" if search.error else "completed",
            action=objects.SearchAction(query=search.query, queries=[search.query]),
        )

    def bare(self, thread: Thread, status: objects.Status) -> objects.Response:
        """With only what never changes, so that a replayed stream starts as it did the first time."""
        repeated = _DEFAULTS | {name: value for name, value in self.parameters if value is not None} | {"store": True}
        return objects.Response(id=ID_PREFIX + self.id, thread_id=thread.thread_id, status=status, **repeated)

    def response(self, thread: Thread, searches: list[objects.WebSearchCall]) -> objects.Response:
        response = self.bare(thread, self._status(thread))
        response.output = [*searches]
        response.warnings = [*thread.warnings, _STORED] if self.parameters.store is False else thread.warnings
        if thread.status in FINAL_STATUSES:
            used, made = thread.usage.input_tokens, thread.usage.output_tokens
            response.usage = objects.ResponseUsage(input_tokens=used, output_tokens=made, total_tokens=used + made)
        if thread.report:
            text = output_text(thread.report, self.parameters.format)
            status: Literal["completed", "incomplete"] = "completed" if response.status == "completed" else "incomplete"
            response.output.append(objects.OutputMessage(id=f"msg_{self.id}", status=status, content=[text]))
        if response.status == "incomplete":
            reason = "max_output_tokens" if thread.stop_reason == "budget" else None
            response.incomplete_details = objects.IncompleteDetails(reason=reason)
        if thread.error:
            response.error = objects.ResponseError(message=f"{thread.error.code}: {thread.error.message}")
        return response

    def _status(self, thread: Thread) -> objects.Status:
        match thread.status:
            case "running" | "needs_input":
                return "in_progress"
            case "incomplete" if self._only_reached_max_tool_calls(thread):
                return "completed"
        return thread.status

    def _only_reached_max_tool_calls(self, thread: Thread) -> bool:
        """To OpenAI's clients that is an ordinary end, and their stream helper raises on any other."""
        cut_short = _FAILURES & {warning.code for warning in thread.warnings}
        reached = thread.usage.searches == self.parameters.max_tool_calls
        return thread.stop_reason == "budget" and reached and not cut_short


def output_text(report: Report, wanted: TextFormat) -> OutputText:
    match wanted.type:
        case "json_schema":
            return OutputText(text=json.dumps(report.data, ensure_ascii=False))
        case "json_object":
            return OutputText(text=report.model_dump_json())
    return OutputText(text=report.markdown, annotations=_citations(report))


def _citations(report: Report) -> list[UrlCitation]:
    sources = {str(source.number): source for source in report.sources if source.number}
    return [
        UrlCitation(start_index=mark.start(), end_index=mark.end(), url=source.url, title=source.title)
        for mark in _MARK.finditer(report.markdown)
        if (source := sources.get(mark["number"]))
    ]
