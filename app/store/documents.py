"""The stored documents of one folder or collection."""

import hashlib
import json
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from datetime import date, datetime
from itertools import islice, takewhile
from typing import Any

from sqlalchemy import bindparam, delete, func, insert, select, text, update
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from app.domain.notice import Notice
from app.store.database import outages
from app.store.document_search import SearchWord, ranked, statistics
from app.store.document_tables import Entry, collections, documents, parts, postings

_POSTINGS_AT_ONCE = 50_000
# Just after indexing PostgreSQL has no statistics, and would read every posting, or compile the query.
_USE_INDEXES = text("SELECT set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true)")
_INSERT_ARRAYS = """INSERT INTO document_postings
    SELECT * FROM unnest(%b::bigint[], %b::text[], %b::int[], %b::int[], %b::int[], %b::bytea[])"""
_CREATE_COLLECTION = text("INSERT INTO document_collections VALUES (:id, :tenant, :name) ON CONFLICT DO NOTHING")


@dataclass(frozen=True)
class Stored:
    id: str
    name: str
    title: str
    size: int
    uploaded_at: datetime


@dataclass(frozen=True)
class Version:
    """Which state of a file is stored."""

    stamp: str
    digest: str
    problem: str | None


async def collection_names(engine: AsyncEngine, tenant: str) -> list[str]:
    with outages():
        async with engine.connect() as connection:
            return sorted(await connection.scalars(select(collections.c.name).where(collections.c.tenant == tenant)))


class DocumentStore:
    """A folder has no tenant, and its path for a name. Each change is one transaction, so none is ever half made."""

    def __init__(self, engine: AsyncEngine, tenant: str | None, name: str) -> None:
        self._engine = engine
        self._id = _hash(tenant, name)
        self._collection = {"id": self._id, "tenant": tenant, "name": name}
        self._is_sqlite = engine.dialect.name == "sqlite"
        self._salt = int(self._id[:15], 16)  # keeps the collections' terms apart in one table
        self._ours = documents.c.collection_id == self._id

    def id_of(self, name: str) -> str:
        return _hash(self._id, name)

    async def exists(self) -> bool:
        async with self._read() as connection:
            return bool(await connection.scalar(select(collections.c.id).where(collections.c.id == self._id)))

    async def listing(self) -> list[Stored]:
        columns = documents.c["id", "name", "title", "size", "indexed_at"]
        async with self._read() as connection:
            rows = await connection.execute(select(*columns).where(self._ours))
        return sorted((Stored(*row) for row in rows), key=lambda stored: stored.name)

    async def stored_since(self, moment: datetime) -> dict[str, datetime]:
        """When each was, by name. A file that was only touched keeps its time."""
        newer = select(*documents.c["name", "indexed_at"]).where(self._ours, documents.c.indexed_at > moment)
        async with self._read() as connection:
            return {row.name: row.indexed_at for row in await connection.execute(newer.order_by(documents.c.name))}

    async def versions(self, names: Sequence[str] | None = None) -> dict[str, Version]:
        chosen = self._ours if names is None else documents.c.id.in_(map(self.id_of, names))
        async with self._read() as connection:
            rows = await connection.execute(select(*documents.c["name", "stamp", "digest", "problem"]).where(chosen))
        return {name: Version(*version) for name, *version in rows}

    async def warnings(self) -> dict[str, list[Notice]]:
        """By name, for the documents that have any."""
        warned = select(*documents.c["name", "warnings"]).where(self._ours, documents.c.warnings.is_not(None))
        async with self._read() as connection:
            return {name: [Notice(**each) for each in stored] for name, stored in await connection.execute(warned)}

    async def names_not_stamped(self, stamp: str) -> list[str]:
        names = select(documents.c.name).where(self._ours, documents.c.stamp != stamp)
        async with self._read() as connection:
            return list(await connection.scalars(names))

    async def names(self) -> list[str]:
        """Of the documents that could be read."""
        async with self._read() as connection:
            return sorted(
                await connection.scalars(select(documents.c.name).where(self._ours, documents.c.sections > 0))
            )

    async def entries(self, ids: Sequence[str], chars: int | None = None) -> dict[str, Entry]:
        """By id, as they were put but for their index. With `chars`, only that much of each text."""
        columns = documents.c["id", "name", "size", "digest", "stamp", "title", "language", "published_at"]
        body = parts.c.text if chars is None else func.substr(parts.c.text, 1, chars).label("text")
        texts = select(*columns, body, *parts.c["first_page", "page_starts"]).join(parts).order_by(parts.c.number)
        entries: dict[str, Entry] = {}
        async with self._read() as connection:
            for row in await connection.execute(texts.where(documents.c.id.in_(ids))):
                fields = dict(row._mapping)
                key, first_page = fields.pop("id"), fields.pop("first_page")
                part = Entry(**fields)
                entries[key] = _rejoined(entries[key], part, first_page) if key in entries else part
        return entries

    async def search(
        self,
        words_in: Callable[[list[str]], Iterable[SearchWord]],
        limit: int,
        names: Iterable[str] | None = None,
        published_after: date | None = None,
    ) -> dict[str, float]:
        """The best documents' ids and scores. `words_in` gives the words in the languages that the collection holds."""
        among = None if names is None else list(map(self.id_of, names))
        async with self._read() as connection:
            if not self._is_sqlite:
                await connection.execute(_USE_INDEXES)
            size = await statistics(connection, self._id)
            words = [self._salted(word) for word in words_in(size.languages)] if size.passages else []
            return await ranked(connection, size, words, limit, among, published_after)

    async def put(self, entries: Sequence[Entry], now: datetime) -> None:
        """Each replaces the document of its name."""
        async with self._write() as connection:
            await self._put(connection, entries, now)

    async def put_again(self, entry: Entry) -> None:
        """Keeps its time and warnings, and does nothing if it was replaced or removed since `entry` was read."""
        same = (documents.c.id == self.id_of(entry.name)) & (documents.c.digest == entry.digest)
        async with self._write() as connection:
            if kept := (await connection.execute(select(*documents.c["indexed_at", "warnings"]).where(same))).first():
                warnings = [Notice(**each) for each in kept.warnings or ()]
                await self._put(connection, [replace(entry, warnings=warnings)], kept.indexed_at)

    async def restamp(self, touched: Mapping[str, Version]) -> None:
        """For files that were touched or copied, and hold the same bytes."""
        same = (documents.c.id == bindparam("which")) & (documents.c.digest == bindparam("same"))
        rows = [{"which": self.id_of(name), "same": new.digest, "stamp": new.stamp} for name, new in touched.items()]
        async with self._write() as connection:
            await connection.execute(update(documents).where(same), rows)

    async def remove(self, ids: Sequence[str]) -> int:
        """How many of them there were."""
        async with self._write() as connection:
            return await self._delete(connection, ids)

    async def drop(self) -> None:
        """The collection, with all that it holds."""
        ours = select(documents.c.id).where(self._ours)
        async with self._write() as connection:
            await connection.execute(delete(postings).where(postings.c.document_id.in_(ours)))
            await connection.execute(delete(collections).where(collections.c.id == self._id))

    async def _put(self, connection: AsyncConnection, entries: Sequence[Entry], now: datetime) -> None:
        by_id = {self.id_of(entry.name): entry for entry in entries}
        await self._delete(connection, list(by_id))
        await connection.execute(insert(documents), [self._document_row(entry, now) for entry in entries])
        texts = [
            {"document_id": key, "number": 1, "first_page": 1, "page_starts": entry.page_starts, "text": entry.text}
            for key, entry in by_id.items()
            if entry.text
        ]
        if texts:
            await connection.execute(insert(parts), texts)
        rows = ((term ^ self._salt, key, *rest) for key, entry in by_id.items() for term, *rest in entry.postings)
        while some := sorted(islice(rows, _POSTINGS_AT_ONCE)):
            if self._is_sqlite:
                await connection.exec_driver_sql("INSERT INTO document_postings VALUES (?, ?, ?, ?, ?, ?)", some)
            else:
                await connection.exec_driver_sql(_INSERT_ARRAYS, tuple(map(list, zip(*some, strict=True))))

    async def _delete(self, connection: AsyncConnection, ids: Sequence[str]) -> int:
        held = await connection.execute(select(*documents.c["id", "collection_id"]).where(documents.c.id.in_(ids)))
        ours = [row.id for row in held if row.collection_id == self._id]
        if ours:
            await connection.execute(delete(postings).where(postings.c.document_id.in_(ours)))
            await connection.execute(delete(documents).where(documents.c.id.in_(ours)))
        return len(ours)

    def _salted(self, word: SearchWord) -> SearchWord:
        return word._replace(terms=frozenset(term ^ self._salt for term in word.terms))

    def _document_row(self, entry: Entry, now: datetime) -> dict[str, Any]:
        return {name: value for name, value in vars(entry).items() if name in documents.c} | {
            "id": self.id_of(entry.name),
            "collection_id": self._id,
            "indexed_at": now,
            "warnings": [warning.model_dump() for warning in entry.warnings] or None,
            "sections": entry.passages,
            "length": sum(posting.times for posting in entry.postings),
        }

    @asynccontextmanager
    async def _read(self) -> AsyncIterator[AsyncConnection]:
        with outages():
            async with self._engine.connect() as connection:
                yield connection

    @asynccontextmanager
    async def _write(self) -> AsyncIterator[AsyncConnection]:
        """One writer at a time in a collection, across processes."""
        with outages():
            async with self._engine.begin() as connection:
                if self._is_sqlite:
                    await connection.exec_driver_sql("BEGIN IMMEDIATE")
                await connection.execute(_CREATE_COLLECTION, self._collection)
                await connection.execute(select(collections).where(collections.c.id == self._id).with_for_update())
                yield connection


def _rejoined(start: Entry, part: Entry, first_page: int) -> Entry:
    """A part repeats the header of the table that it was cut in, and lists the page that it was cut on again."""
    rows = list(takewhile(lambda line: line.startswith("|"), reversed(start.text.splitlines(keepends=True))))
    rest = part.text.removeprefix(rows[-1]) if rows else part.text
    shift = len(start.text) + len(rest) - len(part.text)
    later = [max(at + shift, len(start.text)) for at in part.page_starts[len(start.page_starts) - first_page + 1 :]]
    return replace(start, text=start.text + rest, page_starts=start.page_starts + later)


def _hash(*names: str | None) -> str:
    return hashlib.sha256(json.dumps(names).encode()).hexdigest()[:20]
