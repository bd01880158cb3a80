"""All the documents that can be searched: the operator's folder, and each tenant's collections."""

import asyncio
import re
import unicodedata
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import UTC, datetime
from pathlib import Path, PureWindowsPath

from pydantic import BaseModel
from sqlalchemy.ext.asyncio import AsyncEngine

from app.documents.collection import UPLOAD_STAMP, Collection
from app.documents.content import one_line
from app.documents.folder import Folder, Progress
from app.documents.indexing import index_file
from app.domain.errors import InvalidInput, NotFound
from app.domain.notice import Notice
from app.domain.strings import storable
from app.settings.documents import DocumentSettings
from app.settings.search import BUILT_IN_PROVIDERS
from app.store.document_file import open_document_file
from app.store.documents import DocumentStore, collection_names

MAX_NAME_CHARS = 255

_COLLECTION_NAME = re.compile(r"\w[\w.-]{0,63}")


class Document(BaseModel):
    """An uploaded file. Its id follows from its name, so it stays the same when the file is uploaded again."""

    id: str
    name: str
    title: str
    url: str
    size: int
    uploaded_at: datetime


class Library:
    def __init__(self, engine: AsyncEngine, docs_dir: Path | None) -> None:
        self._engine = engine
        self._folder = Folder(engine, docs_dir) if docs_dir else None

    def folder(self) -> Folder | None:
        return self._folder

    async def refresh(self, progress: Progress | None = None) -> list[Notice]:
        """Index the folder now. Gives a warning for each file that cannot be read."""
        return await self._folder.refresh(progress) if self._folder else []

    def collection(self, tenant: str, name: str) -> Collection:
        return Collection(DocumentStore(self._engine, tenant, name), name)

    async def collections(self, tenant: str) -> list[str]:
        return await collection_names(self._engine, tenant)

    async def upload(self, tenant: str, collection: str, name: str, data: bytes) -> Document:
        """Creates the collection if it is new, and replaces a document of the same name."""
        check_collection_name(collection)
        entry = await asyncio.to_thread(index_file, _file_name(name), data, UPLOAD_STAMP)
        store, now = DocumentStore(self._engine, tenant, collection), datetime.now(UTC)
        await store.put([entry], now)
        url = self.collection(tenant, collection).url_of(entry.name)
        return Document(
            id=store.id_of(entry.name), name=entry.name, title=entry.title, url=url, size=entry.size, uploaded_at=now
        )

    async def documents(self, tenant: str, collection: str) -> list[Document]:
        store = await self._existing(tenant, collection)
        url_of = self.collection(tenant, collection).url_of
        return [Document(**vars(stored), url=url_of(stored.name)) for stored in await store.listing()]

    async def remove(self, tenant: str, collection: str, document_id: str) -> None:
        store = await self._existing(tenant, collection)
        if not await store.remove([storable(document_id)]):
            raise NotFound(f"The collection {collection!r} has no document {document_id!r}")

    async def _existing(self, tenant: str, collection: str) -> DocumentStore:
        store = DocumentStore(self._engine, tenant, collection)
        if not await store.exists():
            raise NotFound(f"There is no collection {collection!r}")
        return store


@asynccontextmanager
async def open_library(
    settings: DocumentSettings, engine: AsyncEngine | None, data_dir: Path
) -> AsyncIterator[Library]:
    """In PostgreSQL or, with no engine, in a SQLite file that `ask` and `serve` share."""
    async with AsyncExitStack() as stack:
        if engine is None:
            engine = await stack.enter_async_context(open_document_file(data_dir / "documents.db"))
        yield Library(engine, settings.docs_dir)


def check_collection_name(name: str) -> None:
    if not _COLLECTION_NAME.fullmatch(name):
        raise InvalidInput(
            "A collection's name is up to 64 letters, digits, dots, dashes and underscores, such as q3-reports"
        )
    if name.lower() in BUILT_IN_PROVIDERS:
        raise InvalidInput(f"{name!r} names a built-in provider; give the collection another name")


def _file_name(given: str) -> str:
    """Without the folders that some clients send, in either system's spelling."""
    name = one_line(unicodedata.normalize("NFC", storable(PureWindowsPath(given).name)))
    if not 0 < len(name) <= MAX_NAME_CHARS:
        raise InvalidInput(f"A file needs a name of at most {MAX_NAME_CHARS} characters, such as report.pdf")
    return name
