"""The `docs` provider: a folder, whose index follows its files."""

import asyncio
import random
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy.ext.asyncio import AsyncEngine

from app.documents.files import MAX_FILE_BYTES, check_size
from app.documents.indexing import digest_of, index_file
from app.documents.scan import File, Scan, scan
from app.documents.search import DocumentSearch
from app.domain.errors import TooLarge, UnreadableFile
from app.domain.notice import Notice
from app.domain.sources import Query, Results
from app.domain.strings import storable
from app.store.document_tables import Entry
from app.store.documents import DocumentStore, Version

Progress = Callable[[int, int], None]  # files done, of those that changed

BATCH_FILES = 200
BATCH_BYTES = 3 * 2**20
MAX_WARNINGS = 20
# A search looks at the folder again once this many times the cost of the last look has passed.
RESCAN_FACTOR = 20


class Folder(DocumentSearch):
    def __init__(self, engine: AsyncEngine, root: Path) -> None:
        super().__init__(DocumentStore(engine, None, storable(str(root))), "docs", "docs://folder")
        self._root = root
        self._refreshing = asyncio.Lock()
        self._indexed: Scan | None = None
        self._fresh_until = 0.0
        self._warnings: list[Notice] = []

    async def search(self, query: Query) -> Results:
        return replace(await super().search(query), warnings=self._warnings)

    async def names(self) -> list[str]:
        """From the folder itself, so that a request can be checked without waiting for the index."""
        return sorted((await asyncio.to_thread(scan, self._root)).files)

    async def keep_current(self) -> None:
        async with self._refreshing:
            if time.monotonic() >= self._fresh_until:
                await self._refresh(None)

    async def refresh(self, progress: Progress | None = None) -> list[Notice]:
        async with self._refreshing:
            await self._refresh(progress)
        return self._warnings

    async def _refresh(self, progress: Progress | None) -> None:
        found, cost = await asyncio.to_thread(self._timed_scan)
        if found != self._indexed:
            self._indexed = None
            stored = await self._update(found.files, progress)
            self._warnings = _warnings(found, stored)
            self._indexed = found
        self._fresh_until = time.monotonic() + cost * RESCAN_FACTOR

    def _timed_scan(self) -> tuple[Scan, float]:
        started = time.thread_time()
        return scan(self._root), time.thread_time() - started

    async def _update(self, files: Mapping[str, File], progress: Progress | None) -> dict[str, Version]:
        stored = await self._store.versions()
        gone = [self._store.id_of(name) for name in stored if name not in files]
        for start in range(0, len(gone), BATCH_FILES):
            await self._store.remove(gone[start : start + BATCH_FILES])
        changed = _changed(sorted(files.values()), stored)
        batches = list(_batches(changed))
        # Processes that refresh at once take the batches in different orders, and so share the work.
        random.shuffle(batches)
        done = 0
        for batch in batches:
            if progress:
                progress(done, len(changed))
            await self._index(batch)
            done += len(batch)
        if progress and changed:
            progress(done, done)
        return await self._store.versions() if changed or gone else stored

    async def _index(self, batch: Sequence[File]) -> None:
        stored = await self._store.versions([file.name for file in batch])
        read = await asyncio.to_thread(lambda: {f.name: _read(f, stored.get(f.name)) for f in _changed(batch, stored)})
        if entries := [entry for entry in read.values() if isinstance(entry, Entry)]:
            await self._store.put(entries, datetime.now(UTC))
        if touched := {name: version for name, version in read.items() if isinstance(version, Version)}:
            await self._store.restamp(touched)


def _changed(files: Sequence[File], stored: Mapping[str, Version]) -> list[File]:
    return [file for file in files if file.name not in stored or stored[file.name].stamp != file.stamp]


def _batches(files: Sequence[File]) -> Iterator[list[File]]:
    batch: list[File] = []
    size = 0
    for file in files:
        if batch and (len(batch) == BATCH_FILES or size + file.size > BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(file)
        size += file.size
    if batch:
        yield batch


def _read(file: File, stored: Version | None) -> Entry | Version:
    """A new entry or, where the bytes are those already stored, only a new stamp."""
    try:
        check_size(file.name, file.size, MAX_FILE_BYTES)
        data = Path(file.path).read_bytes()
        if stored and stored.digest == digest_of(data):
            return replace(stored, stamp=file.stamp)
        return index_file(file.name, data, file.stamp)
    except (UnreadableFile, TooLarge) as error:
        return Entry(file.name, file.size, "", file.stamp, problem=error.message)
    except OSError as error:
        # No stamp: the cause may pass while the file stays as it is.
        return Entry(file.name, file.size, "", problem=f"{file.name} cannot be read: {error.strerror}")


def _warnings(found: Scan, stored: Mapping[str, Version]) -> list[Notice]:
    if not found.files and not found.problems:
        return [
            Notice(
                code="no_documents", message="The folder holds no PDF, Word, HTML, Markdown, text, CSV or Excel file"
            )
        ]
    problems = sorted([*found.problems, *(version.problem for version in stored.values() if version.problem)])
    if len(problems) > MAX_WARNINGS + 1:
        problems[MAX_WARNINGS:] = [f"{len(problems) - MAX_WARNINGS:,} more files cannot be read"]
    return [Notice(code=UnreadableFile.code, message=problem) for problem in problems]
