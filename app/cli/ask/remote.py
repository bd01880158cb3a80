"""Research on a server, through its public API."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any
from uuid import uuid4

import httpx
from httpx_sse import aconnect_sse
from pydantic import BaseModel, HttpUrl, SecretStr, ValidationError

from app.cli.ask.engine import Indexing, Offer
from app.domain.errors import InvalidInput, ResearchError
from app.domain.events import LoggedEvent
from app.domain.notice import Notice
from app.domain.request import Budget, Reply, ResearchRequest
from app.domain.schedule import RefreshRequest, ScheduleRequest
from app.domain.search import SearchRequest, SearchResults
from app.domain.table import MAX_ROWS, ResearchTable, TableRequest
from app.domain.thread import FINAL_STATUSES, Thread
from app.domain.verification import VerifyRequest

OUTAGE_SECONDS = 120  # long enough for a server to restart
RETRY_SECONDS = 1
_PASSING_STATUSES = (429, 502, 503, 504)


class _Problem(BaseModel):
    code: str
    detail: str


class Remote:
    keeps_threads = True

    def __init__(self, http: httpx.AsyncClient) -> None:
        self._http = http
        self._address = str(http.base_url.copy_with(userinfo=b"")).rstrip("/")

    async def offer(self) -> Offer:
        """Not retried, so that a wrong address or key is told at once."""
        try:
            return Offer.model_validate_json((await self._send("GET", "/info")).content)
        except ValidationError:
            raise ResearchError(f"{self._address} does not answer like a deepresearch server") from None

    async def prepare(self, request: ResearchRequest, format: str, indexing: Indexing) -> list[Notice]:
        """The server indexes by itself, and keeps a report whose export fails."""
        return []

    async def search(self, request: SearchRequest) -> SearchResults:
        """Not retried, and with no time limit: the server may be indexing."""
        fields = request.model_dump(mode="json", exclude_defaults=True)
        answer = await self._send("POST", "/search", json=fields, timeout=httpx.Timeout(None, connect=10))
        return SearchResults.model_validate_json(answer.content)

    async def start(self, request: ResearchRequest) -> Thread:
        return await self._post("/research", request)

    async def verify(self, request: VerifyRequest) -> Thread:
        return await self._post("/verify", request)

    async def events(self, thread_id: str, after: int = 0) -> AsyncIterator[LoggedEvent]:
        seen, outage = after, _Outage()
        while True:
            try:
                async for event in self._stream(thread_id, seen):
                    yield event
                    seen = event.id
                    if event.name == "status" and event.data["status"] in FINAL_STATUSES:
                        return
                    outage = _Outage()
                raise ResearchError(f"{self._address} keeps ending the stream early", retryable=True)
            except ResearchError as error:
                await outage.wait_or_raise(error)

    async def reply(self, thread_id: str, reply: Reply) -> Thread:
        return await self._post(f"/threads/{thread_id}/messages", reply)

    async def refresh(self, thread_id: str, asked: RefreshRequest) -> Thread:
        return await self._post(f"/threads/{thread_id}/refresh", asked)

    async def schedule(self, thread_id: str, asked: ScheduleRequest) -> Thread:
        fields = asked.model_dump(mode="json", exclude_defaults=True)
        return Thread.model_validate_json(await self._insist("PUT", f"/threads/{thread_id}/schedule", json=fields))

    async def unschedule(self, thread_id: str) -> None:
        await self._insist("DELETE", f"/threads/{thread_id}/schedule")

    async def cancel(self, thread_id: str) -> Thread:
        """Not retried: someone is waiting to leave."""
        return Thread.model_validate_json((await self._send("POST", f"/threads/{thread_id}/cancel", timeout=5)).content)

    async def get(self, thread_id: str) -> Thread:
        return Thread.model_validate_json(await self._insist("GET", f"/threads/{thread_id}"))

    async def export(self, thread: Thread, format: str) -> bytes:
        return await self._insist("GET", f"/threads/{thread.thread_id}/report", params={"format": format})

    async def start_table(self, request: TableRequest) -> ResearchTable:
        return ResearchTable.model_validate_json(await self._post_once("/tables", request))

    async def table(self, table_id: str, wait: float = 0, limit: int = MAX_ROWS) -> ResearchTable:
        answer = await self._insist("GET", f"/tables/{table_id}", params={"wait": wait, "limit": limit})
        return ResearchTable.model_validate_json(answer)

    async def cancel_table(self, table_id: str) -> ResearchTable:
        answer = await self._send("POST", f"/tables/{table_id}/cancel", timeout=30)
        return ResearchTable.model_validate_json(answer.content)

    async def retry_table(self, table_id: str, budget: Budget) -> ResearchTable:
        answer = await self._send("POST", f"/tables/{table_id}/retry", json={"budget": budget.model_dump()})
        return ResearchTable.model_validate_json(answer.content)

    async def _post(self, path: str, body: BaseModel) -> Thread:
        return Thread.model_validate_json(await self._post_once(path, body))

    async def _post_once(self, path: str, body: BaseModel) -> bytes:
        fields, once = body.model_dump(mode="json", exclude_defaults=True), {"Idempotency-Key": uuid4().hex}
        return await self._insist("POST", path, json=fields, headers=once)

    async def _stream(self, thread_id: str, after: int) -> AsyncIterator[LoggedEvent]:
        with self._connection_errors():
            async with aconnect_sse(self._http, "GET", f"/threads/{thread_id}/events?after={after}") as source:
                await self._check(source.response)
                async for event in source.aiter_sse():
                    if event.data:
                        yield LoggedEvent(int(event.id), event.event, event.json())

    async def _insist(self, method: str, path: str, **options: Any) -> bytes:
        outage = _Outage()
        while True:
            try:
                return (await self._send(method, path, **options)).content
            except ResearchError as error:
                await outage.wait_or_raise(error)

    async def _send(self, method: str, path: str, **options: Any) -> httpx.Response:
        with self._connection_errors():
            response = await self._http.request(method, path, **options)
        await self._check(response)
        return response

    async def _check(self, response: httpx.Response) -> None:
        if response.is_success:
            return
        passing = response.status_code in _PASSING_STATUSES
        try:
            problem = _Problem.model_validate_json(await response.aread())
        except ValidationError:
            moved = f", to {response.headers['location']}" if response.has_redirect_location else ""
            answer = f"{self._address} answered {response.status_code} {response.reason_phrase}{moved}"
            raise ResearchError(f"{answer}. Is that the address of a deepresearch server?", retryable=passing) from None
        cure = " Give the key in RESEARCH_API_KEY or --api-key." if response.status_code == 401 else ""
        kind = InvalidInput if response.status_code == 422 else ResearchError
        raise kind(problem.detail + cure, code=problem.code, retryable=passing)

    @contextmanager
    def _connection_errors(self) -> Iterator[None]:
        try:
            yield
        except httpx.RequestError as error:
            cause = str(error) or type(error).__name__
            raise ResearchError(f"Cannot reach the server at {self._address}: {cause}", retryable=True) from error


class _Outage:
    """Counted from its first failure."""

    _deadline: float | None = None

    async def wait_or_raise(self, error: ResearchError) -> None:
        self._deadline = self._deadline or time.monotonic() + OUTAGE_SECONDS
        if not error.retryable or time.monotonic() > self._deadline:
            raise error
        await asyncio.sleep(RETRY_SECONDS)


@asynccontextmanager
async def open_remote(server: str, key: SecretStr | None) -> AsyncIterator[Remote]:
    headers = {"Authorization": f"Bearer {key.get_secret_value()}"} if key else {}
    async with httpx.AsyncClient(base_url=_url(server), headers=headers, timeout=httpx.Timeout(90, connect=10)) as http:
        yield Remote(http)


def _url(server: str) -> httpx.URL:
    """People leave out the scheme, as in `localhost:8000`."""
    try:
        return httpx.URL(str(HttpUrl(server if "://" in server else f"http://{server}")))
    except ValidationError:
        raise InvalidInput("--server: must be a URL, such as http://127.0.0.1:8000") from None
