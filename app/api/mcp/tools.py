"""The tools. A docstring here is what the calling model reads."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager, suppress
from inspect import Parameter, signature
from itertools import starmap
from typing import Annotated, Any, Literal, TypeVar

from fastapi import Request
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel, Field, ValidationError
from pydantic.fields import FieldInfo

from app.api.parameters import possible_id
from app.api.problems import field_errors, summary
from app.api.waiting import MAX_WAIT_SECONDS, until_shutdown
from app.domain.errors import NotFound, ResearchError
from app.domain.events import LoggedEvent
from app.domain.notice import Failure, Notice
from app.domain.request import Reply, ResearchRequest
from app.domain.search import SearchRequest, SearchResults
from app.domain.thread import FINAL_STATUSES, Pending, Phase, Status, Thread
from app.domain.verification import VerifyRequest
from app.runs.threads import Threads
from app.tenants.keys import current_caller
from app.text.given.admission import as_run
from app.wiring import Service

Function = TypeVar("Function", bound=Callable[..., Any])

NAMES_SHOWN = 30
_NEXT: dict[Status, str] = {
    "queued": "Call wait_for_research.",
    "running": "Call wait_for_research.",
    "needs_input": "Call answer_research with the answer to `pending`.",
    "completed": "Call get_report.",
    "incomplete": "Call get_report. The warnings say what is missing.",
    "failed": "There is no report. The error says why.",
    "cancelled": "There is no report.",
}
_ANSWERED = "None: `answer` holds the answer."
_UNCHANGED = "None: nothing has changed, and the report stands."
_PROGRESS = {
    "status": "{status}: {phase}",
    "search": "Searched for {query}",
    "source": "Found {title}",
    "section": "Wrote {heading}",
    "warning": "{message}",
}


class Progress(BaseModel):
    """A thread without its report, which would fill the caller's context at every call."""

    thread_id: str
    status: Status
    phase: Phase
    pending: Pending | None
    warnings: list[Notice]
    error: Failure | None
    answer: str | None = Field(None, description="In Markdown, once a run with mode `answer` has ended.")
    changes: int | None = Field(None, description="How many a refresh found, once it has ended.")
    next_step: str


class CollectionSummary(BaseModel):
    name: str
    documents: int
    first_documents: list[str]


class Searchable(BaseModel):
    collections: list[CollectionSummary]
    providers: list[str] = Field(description="Every name that start_research takes in `providers`.")


class QuoteInContext(BaseModel):
    before: str
    quote: str
    after: str
    title: str
    url: str
    page: int | None
    file: str | None
    ocr: bool
    section: str | None


def with_fields_of(model: type[BaseModel], without: tuple[str, ...] = ()) -> Callable[[Function], Function]:
    """Lists the model's fields in place of a tool's `**fields`, so that MCP takes whatever the HTTP API does."""

    def argument(name: str, field: FieldInfo) -> Parameter:
        kind: Any = field.annotation
        default = Parameter.empty if field.is_required() else field.default
        if not (field.is_required() or isinstance(default, str | bool)):
            kind, default = kind | None, None  # which the model reads as left out
        described: Any = Annotated[kind, Field(description=field.description)]
        return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=described)

    def decorate(tool: Function) -> Function:
        own = signature(tool)
        *named, _ = own.parameters.values()
        fields = (each for each in model.model_fields.items() if each[0] not in without)
        vars(tool)["__signature__"] = own.replace(parameters=[*named, *starmap(argument, fields)])
        return tool

    return decorate


@with_fields_of(ResearchRequest)
async def start_research(context: Context[Any, Request], **fields: Any) -> Progress:
    """Start researching a question. Put every detail that matters in `query`. Returns at once, with the thread's id."""
    with calling(context) as (threads, tenant):
        return progress_of(await threads.start(tenant, ResearchRequest.model_validate(fields)))


@with_fields_of(VerifyRequest)
async def verify_text(context: Context[Any, Request], **fields: Any) -> Progress:
    """Start checking each claim of a text against the link or file that it cites, or else against a search.

    Returns at once. After wait_for_research, get_report gives the text with each claim marked; json adds the quotes.
    """
    with calling(context) as (threads, tenant):
        request, task = await asyncio.to_thread(as_run, VerifyRequest.model_validate(fields))
        return progress_of(await threads.start(tenant, request, task=task))


async def wait_for_research(
    context: Context[Any, Request],
    thread_id: str,
    seconds: Annotated[float, Field(ge=0, le=MAX_WAIT_SECONDS, description="The longest to wait.")] = 50,
) -> Progress:
    """Wait until the research needs input or ends, reporting progress. If it is still running, call this again."""
    with calling(context) as (threads, tenant):
        thread = await threads.get(tenant, possible_id(thread_id))
        if thread.status not in ("queued", "running"):
            return progress_of(thread)
        await context.report_progress(thread.last_event_id, message=_PROGRESS["status"].format_map(dict(thread)))
        events = threads.events(tenant, thread_id, thread.last_event_id)
        await until_shutdown(request_of(context), _follow(context, events, seconds))
        return progress_of(await threads.get(tenant, thread_id))


@with_fields_of(Reply)
async def answer_research(context: Context[Any, Request], thread_id: str, **fields: Any) -> Progress:
    """Answer the pending question, or approve or revise a plan. After the end, this asks a follow-up."""
    with calling(context) as (threads, tenant):
        reply = Reply.model_validate(fields)
        return progress_of(await threads.reply(tenant, possible_id(thread_id), reply))


async def cancel_research(context: Context[Any, Request], thread_id: str) -> Progress:
    """Stop the research."""
    with calling(context) as (threads, tenant):
        return progress_of(await threads.cancel(tenant, possible_id(thread_id)))


async def get_report(
    context: Context[Any, Request], thread_id: str, format: Literal["markdown", "json"] = "markdown"
) -> str:
    """The finished report with its sources. `json` adds each claim's quotes, and the data for an output_schema."""
    with calling(context) as (threads, tenant):
        report = await threads.report(tenant, possible_id(thread_id))
    return report.markdown if format == "markdown" else report.model_dump_json(exclude={"sections", "labels"})


async def get_quote(
    context: Context[Any, Request],
    thread_id: str,
    evidence_id: Annotated[str, Field(description="An id from a claim's `evidence` in the JSON report, such as e3.")],
    context_chars: Annotated[int, Field(ge=0, le=20_000, description="How much to give on each side.")] = 1_000,
    run_id: Annotated[str | None, Field(description="An earlier run. Default: that of get_report.")] = None,
) -> QuoteInContext:
    """One quote of the report, with the text around it in the source as that was read."""
    with calling(context) as (threads, tenant):
        report = await threads.report(tenant, possible_id(thread_id), run_id and possible_id(run_id))
        if not (found := next((each for each in report.evidence if each.id == evidence_id), None)):
            raise NotFound(f"The report has no evidence {evidence_id[:64]!r}. get_report lists it, with format json.")
        source = await threads.source(tenant, thread_id, found.source_id)
    return QuoteInContext(
        before=source.text[max(found.start - context_chars, 0) : found.start],
        quote=found.quote,
        after=source.text[found.end : found.end + context_chars],
        title=source.title,
        url=source.url,
        page=found.page,
        file=found.file,
        ocr=found.ocr,
        section=found.section,
    )


@with_fields_of(SearchRequest)
async def search(context: Context[Any, Request], **fields: Any) -> SearchResults:
    """The passages of the documents or the web that best answer a question, with their sections and pages."""
    with calling(context) as (_, tenant):
        service: Service = request_of(context).app.state.service
        return await service.search(tenant, SearchRequest.model_validate(fields))


async def list_collections(context: Context[Any, Request]) -> Searchable:
    """The collections of uploaded documents, and whatever else can be searched."""
    service: Service = request_of(context).app.state.service
    with calling(context) as (_, tenant):
        collections = []
        for name in await service.library.collections(tenant):
            names = [document.name for document in await service.library.documents(tenant, name)]
            collections.append(CollectionSummary(name=name, documents=len(names), first_documents=names[:NAMES_SHOWN]))
        return Searchable(collections=collections, providers=await service.catalog.names(tenant))


@contextmanager
def calling(context: Context[Any, Request]) -> Iterator[tuple[Threads, str]]:
    """The threads and the caller's tenant. The SDK hides the message of any error but its own."""
    request = request_of(context)
    current_caller.set(request.state.caller)  # a tool runs in a task of its own
    try:
        yield request.app.state.service.threads, request.state.caller.tenant
    except ResearchError as error:
        raise ToolError(f"{error.code}: {error.message}") from error
    except ValidationError as error:
        raise ToolError(
            summary(field_errors([each | {"loc": ("arguments", *each["loc"])} for each in error.errors()]))
        ) from error


def request_of(context: Context[Any, Request]) -> Request:
    request = context.request_context.request
    assert request is not None, "MCP is served only over HTTP"
    return request


async def _follow(context: Context[Any, Request], events: AsyncIterator[LoggedEvent], seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            async for event in events:
                if template := _PROGRESS.get(event.name):
                    await context.report_progress(event.id, message=template.format_map(event.data))
                if event.name == "status" and event.data["status"] == "needs_input":
                    return


def progress_of(thread: Thread) -> Progress:
    if thread.kind == "answer" and thread.report and thread.status in FINAL_STATUSES:
        return Progress.model_validate(dict(thread) | {"answer": thread.report.markdown, "next_step": _ANSWERED})
    changes = thread.report.changes if thread.report and thread.status in FINAL_STATUSES else None
    stands = changes == [] and thread.status == "completed" and not thread.warnings
    news = {"changes": None if changes is None else len(changes)}
    return Progress.model_validate(dict(thread) | news | {"next_step": _UNCHANGED if stands else _NEXT[thread.status]})
