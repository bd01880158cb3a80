"""The `Sources` port for one lease. A snapshot never changes, so each is read from the database once at most."""

import asyncio
import hashlib
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime

from sqlalchemy import select

from app.domain.sources import MAX_SOURCE_CHARS, Page, Source
from app.runs.lease import Lease
from app.runs.locked import LockedThread
from app.store.tables import sources
from app.text.appraisal import quality, source_type
from app.text.urls import is_document, source_id


class LeasedSources:
    def __init__(self, lease: Lease) -> None:
        self._lease = lease
        self._cache: dict[str, Source] = {}
        self._current: dict[str, str] = {}  # the snapshot that stands for each address in this run
        self._adding = asyncio.Lock()  # branches that find the same page must get the same snapshot

    async def add(self, pages: Sequence[Page]) -> list[Source]:
        addresses = [source_id(page.url) for page in pages]
        async with self._adding:
            await self._load(set(addresses).difference(self._current))
            versions: dict[str, Page] = {}
            for address, page in zip(addresses, pages, strict=True):
                known = self._current.get(address, "")
                held = self._cache.get(known) or versions.get(known)
                if not held or (held.is_snippet and not page.is_snippet):
                    self._current[address] = _id_of(page, address, self._cache.get(address) or held)
                    versions[self._current[address]] = page
            await self._load(versions.keys() - addresses)
            if new := {key: page for key, page in versions.items() if key not in self._cache}:
                await self._store(await asyncio.to_thread(_snapshots, new))
            return [self._cache[self._current[address]] for address in addresses]

    async def get(self, ids: Sequence[str]) -> list[Source]:
        await self._load(ids)
        return [self._cache[key] for key in ids]

    async def _load(self, ids: Collection[str]) -> None:
        if missing := {key for key in ids if key not in self._cache}:
            query = select(sources).where(sources.c.thread_id == self._lease.thread_id, sources.c.id.in_(missing))
            for row in await self._lease.read(lambda connection: connection.execute(query)):
                self._cache[row.id] = Source.model_validate(row.snapshot)

    async def _store(self, new: list[Source]) -> None:
        async def change(thread: LockedThread) -> set[str]:
            rows = [{"thread_id": thread.id, "id": one.id, "snapshot": one.model_dump(mode="json")} for one in new]
            statement = self._lease.backend.database.insert(sources).on_conflict_do_nothing().returning(sources.c.id)
            return set(await thread.connection.scalars(statement, rows))

        stored = await self._lease.write(change)
        self._cache.update({one.id: one for one in new if one.id in stored})
        await self._load([one.id for one in new])  # a cancelled branch's write may have landed first


def _id_of(page: Page, address: str, first: Page | None) -> str:
    """The thread's first snapshot of an address has that address's id. Another text there has an id of its own."""
    if first is None or first.text == page.text or (page.is_snippet and not first.is_snippet):
        return address
    return f"{address}-{hashlib.sha256(page.text.encode()).hexdigest()[:8]}"


def _snapshots(pages: Mapping[str, Page]) -> list[Source]:
    now = datetime.now(UTC)
    return [_snapshot(key, page, now) for key, page in pages.items()]


def _snapshot(key: str, page: Page, now: datetime) -> Source:
    if not is_document(page.url):
        starts = [start for start in page.page_starts if start < MAX_SOURCE_CHARS]
        page = page.model_copy(update={"text": page.text[:MAX_SOURCE_CHARS], "page_starts": starts})
    appraisal = {"type": page.type or source_type(page), "quality": quality(page, now.date())}
    return Source(**dict(page) | appraisal | {"id": key, "retrieved_at": now})
