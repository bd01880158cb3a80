"""A collection of uploads as a provider. It keeps their index current, as `Folder` does for files."""

import asyncio
from dataclasses import replace

from app.documents.indexing import INDEX_VERSION, indexed
from app.documents.search import DocumentSearch
from app.documents.troubles import summarised
from app.domain.notice import Notice
from app.domain.sources import Query, Results
from app.store.documents import DocumentStore

UPLOAD_STAMP = str(INDEX_VERSION)


class Collection(DocumentSearch):
    def __init__(self, store: DocumentStore, name: str) -> None:
        super().__init__(store, name, f"docs://collections/{name}")
        self._refreshing = asyncio.Lock()

    async def search(self, query: Query) -> Results:
        results = await super().search(query)
        warnings = summarised(await self._store.warnings(), query.documents)
        if not results.pages and not await self.names():
            warnings.insert(0, Notice(code="no_documents", message=f"The collection {self._provider!r} holds no file"))
        return replace(results, warnings=warnings)

    async def keep_current(self) -> None:
        """What another version indexed may hold other terms than a query now has."""
        async with self._refreshing:
            for key in map(self._store.id_of, await self._store.names_not_stamped(UPLOAD_STAMP)):
                if (entry := (await self._store.entries([key])).get(key)) and entry.stamp != UPLOAD_STAMP:
                    await self._store.put_again(await asyncio.to_thread(indexed, replace(entry, stamp=UPLOAD_STAMP)))
