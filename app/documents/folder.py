"""The `docs` provider: a folder, whose index follows its files."""

import asyncio
import random
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from pydantic import BaseModel
from sqlalchemy.ext.asyncio import AsyncEngine

from app.cpu import CORES
from app.documents.apart import read_apart
from app.documents.files import MAX_FOLDER_FILE_BYTES, check_size, is_text, suffix_of, why_unsupported
from app.documents.indexing import digest_of, index_file
from app.documents.scan import File, Scan, is_read_alike, scan
from app.documents.search import DocumentSearch
from app.documents.troubles import UNSUPPORTED, Troubles, summarised
from app.domain.errors import ProviderError, TooLarge, UnreadableFile
from app.domain.notice import Notice
from app.domain.sources import Page, Query, Results
from app.domain.strings import storable
from app.store.document_tables import Entry
from app.store.documents import DocumentStore, Version
from app.text.cards import name_of

Progress = Callable[[int, int], None]  # files done, of those that changed

BATCH_FILES = 200
BATCH_BYTES = 3 * 2**20
# So little plain text is read sooner than a process starts.
SLIGHT_CHANGE_BYTES = 2**20
# A search looks at the folder again once this many times the cost of the last look has passed.
RESCAN_FACTOR = 20


class FolderFile(BaseModel):
    name: str
    warnings: list[Notice]


class FolderListing(BaseModel):
    documents: list[FolderFile]
    warnings: list[Notice]
    """Of the files that are not among `documents`."""


class Folder(DocumentSearch):
    def __init__(self, engine: AsyncEngine, root: Path) -> None:
        super().__init__(DocumentStore(engine, None, storable(str(root))), "docs", "docs://folder")
        self._root = root
        self._refreshing = asyncio.Lock()
        self._indexed: Scan | None = None
        self._fresh_until = 0.0
        self._troubles: Troubles = {}
        self._readers = asyncio.Semaphore(CORES)

    async def search(self, query: Query) -> Results:
        return replace(await super().search(query), warnings=self._warnings(query.documents))

    async def names(self) -> list[str]:
        """From the folder itself, so that a request can be checked without waiting for the index."""
        return sorted((await asyncio.to_thread(scan, self._root)).files)

    async def stored_since(self, moment: datetime, patterns: Sequence[str]) -> dict[str, datetime]:
        self._fresh_until = 0.0
        return await super().stored_since(moment, patterns)

    async def open(self, url: str) -> Page | None:
        """A file that is there and cannot be read, perhaps because it is being written, is not gone."""
        page, name = await super().open(url), name_of(url)
        for path, notices in self._troubles.items() if not (page and page.text) else ():
            if path == name or (path.endswith("/") and name.startswith(path)):
                raise ProviderError(notices[0].message)
        return page

    async def listing(self) -> FolderListing:
        """Without waiting for the index, so a file that has not been read yet has no warnings."""
        found = await asyncio.to_thread(scan, self._root)
        troubles = await self._store.warnings() | _unread(found, await self._store.versions())
        files = [FolderFile(name=name, warnings=list(troubles.get(name, ()))) for name in sorted(found.files)]
        return FolderListing(documents=files, warnings=summarised(_unread(found, {}), ()))

    async def keep_current(self) -> None:
        async with self._refreshing:
            if time.monotonic() >= self._fresh_until:
                await self._refresh(None)

    async def refresh(self, progress: Progress | None = None) -> list[Notice]:
        async with self._refreshing:
            await self._refresh(progress)
        return self._warnings(())

    def _warnings(self, documents: Sequence[str]) -> list[Notice]:
        warnings = summarised(self._troubles, documents)
        if self._indexed and not self._indexed.files:
            warnings.insert(0, Notice(code="no_documents", message="The folder holds no file of a type that is read"))
        return warnings

    async def _refresh(self, progress: Progress | None) -> None:
        found, cost = await asyncio.to_thread(self._timed_scan)
        if found != self._indexed:
            self._indexed = None
            stored = await self._update(found.files, progress)
            self._troubles = await self._store.warnings() | _unread(found, stored)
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
        if changed:
            await self._index_all(changed, progress or (lambda done, total: None))
        return await self._store.versions() if changed or gone else stored

    async def _index_all(self, files: Sequence[File], progress: Progress) -> None:
        batches = list(_batches(files))
        # Processes that refresh at once take the batches in different orders, and so share the work.
        random.shuffle(batches)
        is_slight = sum(file.size for file in files if is_text(file.name)) <= SLIGHT_CHANGE_BYTES
        done = 0

        async def work() -> None:
            nonlocal done
            while batches:
                await self._index(batch := batches.pop(), is_slight=is_slight)
                done += len(batch)
                progress(done, len(files))

        progress(0, len(files))
        # One more than there are readers, so that they are busy while a batch is stored.
        workers = [asyncio.create_task(work()) for _ in range(CORES + 1)]
        try:
            await asyncio.gather(*workers)
        finally:
            for worker in workers:
                worker.cancel()
            await asyncio.wait(workers)

    async def _index(self, batch: Sequence[File], *, is_slight: bool) -> None:
        stored = await self._store.versions([file.name for file in batch])
        read = {each.name: await self._read(each, stored.get(each.name), is_slight) for each in _changed(batch, stored)}
        if entries := [entry for entry in read.values() if isinstance(entry, Entry)]:
            await self._store.put(entries, datetime.now(UTC))
        if touched := {name: version for name, version in read.items() if isinstance(version, Version)}:
            await self._store.restamp(touched)

    async def _read(self, file: File, stored: Version | None, is_slight: bool) -> Entry | Version:
        try:
            check_size(file.name, file.size, MAX_FOLDER_FILE_BYTES)
            async with self._readers:
                read = partial(_entry, file, stored)
                return await read_apart(file.name, file.size, read, in_thread=is_slight and is_text(file.name))
        except (UnreadableFile, TooLarge) as error:
            return Entry(file.name, file.size, "", file.stamp, problem=error.message)
        except OSError as error:
            # No stamp: the cause may pass while the file stays as it is.
            return Entry(file.name, file.size, "", problem=f"{file.name} cannot be read: {error.strerror}")


def _changed(files: Sequence[File], stored: Mapping[str, Version]) -> list[File]:
    return [file for file in files if file.name not in stored or stored[file.name].stamp != file.stamp]


def _batches(files: Sequence[File]) -> Iterator[list[File]]:
    """What is stored at once. A file that is not plain text may be slow however small it is, so it goes alone."""
    batch: list[File] = []
    size = 0
    for file in files:
        if not is_text(file.name):
            yield [file]
            continue
        if batch and (len(batch) == BATCH_FILES or size + file.size > BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(file)
        size += file.size
    if batch:
        yield batch


def _entry(file: File, stored: Version | None) -> Entry | Version:
    """A new entry or, where the bytes are those already stored, only a new stamp."""
    data = Path(file.path).read_bytes()
    if stored and is_read_alike(stored.stamp, file.stamp) and stored.digest == digest_of(data):
        return replace(stored, stamp=file.stamp)
    return index_file(file.name, data, file.stamp, MAX_FOLDER_FILE_BYTES)


def _unread(found: Scan, stored: Mapping[str, Version]) -> dict[str, list[Notice]]:
    problems = found.problems | {name: version.problem for name, version in stored.items() if version.problem}
    unread = {name: [Notice(code=UnreadableFile.code, message=problem)] for name, problem in problems.items()}
    for name in found.unsupported:
        unread[name] = [Notice(code=UNSUPPORTED, message=f"{name} cannot be read: {why_unsupported(suffix_of(name))}")]
    return unread
