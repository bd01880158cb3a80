"""Where the research happens: in this process, or on a server."""

from collections.abc import AsyncIterator, Callable
from typing import Protocol

from pydantic import BaseModel

from app.domain.events import LoggedEvent
from app.domain.notice import Notice
from app.domain.request import Budget, Reply, ResearchRequest
from app.domain.search import SearchRequest, SearchResults
from app.domain.table import MAX_ROWS, ResearchTable, TableRequest
from app.domain.thread import Thread
from app.domain.usage import Role
from app.domain.verification import VerifyRequest

Indexing = Callable[[int, int], None]  # files done, of how many


class Offer(BaseModel):
    """What an engine researches with, as `GET /info` gives it."""

    models: dict[Role, str]
    default_providers: list[str]


class Engine(Protocol):
    keeps_threads: bool

    async def offer(self) -> Offer: ...

    async def prepare(self, request: ResearchRequest, format: str, indexing: Indexing) -> list[Notice]:
        """Raise now what would otherwise be found once the research is paid for, and index what it will search."""

    async def search(self, request: SearchRequest) -> SearchResults: ...

    async def start(self, request: ResearchRequest) -> Thread: ...

    async def verify(self, request: VerifyRequest) -> Thread: ...

    def events(self, thread_id: str, after: int = 0) -> AsyncIterator[LoggedEvent]:
        """Each once, from the one that follows `after` to the final status."""

    async def reply(self, thread_id: str, reply: Reply) -> Thread: ...

    async def cancel(self, thread_id: str) -> Thread: ...

    async def get(self, thread_id: str) -> Thread: ...

    async def export(self, thread: Thread, format: str) -> bytes: ...

    async def start_table(self, request: TableRequest) -> ResearchTable: ...

    async def table(self, table_id: str, wait: float = 0, limit: int = MAX_ROWS) -> ResearchTable: ...

    async def cancel_table(self, table_id: str) -> ResearchTable: ...

    async def retry_table(self, table_id: str, budget: Budget) -> ResearchTable: ...
