"""Who in this process waits for news of which thread."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator
from contextlib import AbstractAsyncContextManager, contextmanager

from sqlalchemy import select

from app.runs.periodic import repeating
from app.store.database import Database
from app.store.tables import threads

POLL_SECONDS = 2
_POLL_BATCH = 2_000


class Watcher:
    def __init__(self) -> None:
        self.seen: int | None = None  # the thread's last event id when the watcher last looked
        self.news = asyncio.Event()

    async def past(self, last_event_id: int) -> None:
        """Wait until the thread may have moved on from there. News since the last wait counts."""
        self.seen = last_event_id
        await self.news.wait()
        self.news.clear()


class Watchers:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._watches: defaultdict[str, set[Watcher]] = defaultdict(set)

    @contextmanager
    def watch(self, thread_id: str) -> Iterator[Watcher]:
        """Start watching before reading, or news in between is missed."""
        watch = Watcher()
        self._watches[thread_id].add(watch)
        try:
            yield watch
        finally:
            self._watches[thread_id].discard(watch)
            if not self._watches[thread_id]:
                del self._watches[thread_id]

    def wake(self, thread_id: str) -> None:
        for watch in self._watches.get(thread_id, ()):
            watch.news.set()

    def polling(self) -> AbstractAsyncContextManager[None]:
        """Make up for lost wake-ups, with one query for all the watchers."""
        return repeating(self._poll, POLL_SECONDS)

    async def _poll(self) -> None:
        watched = list(self._watches)
        for start in range(0, len(watched), _POLL_BATCH):
            await self._wake_those_behind(watched[start : start + _POLL_BATCH])

    async def _wake_those_behind(self, thread_ids: list[str]) -> None:
        async with self._database.read() as connection:
            rows = await connection.execute(
                select(*threads.c["id", "last_event_id"]).where(threads.c.id.in_(thread_ids))
            )
        latest = {row.id: row.last_event_id for row in rows}
        for thread_id in thread_ids:
            for watch in self._watches.get(thread_id, ()):
                if watch.seen != latest.get(thread_id):
                    watch.news.set()
