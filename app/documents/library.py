"""All the documents that can be searched: the operator's folder, and each tenant's collections."""

import asyncio
import re
import unicodedata
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext
from datetime import UTC, datetime
from functools import partial
from pathlib import Path, PureWindowsPath

from pydantic import BaseModel
from sqlalchemy.ext.asyncio import AsyncEngine

from app.cpu import CORES
from app.documents.apart import is_slight, read_apart
from app.documents.collection import UPLOAD_STAMP, Collection
from app.documents.content import one_line
from app.documents.files import MAX_FILE_BYTES, check_size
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
MAX_PATH_CHARS = 1_000

_COLLECTION_NAME = re.compile(r"\w[\w.-]{0,63}")


class Document(BaseModel):
    """An uploaded file. Its id follows from its name, so it stays the same when the file is uploaded again."""

    id: str
    name: str
    title: str
    url: str
    size: int
    uploaded_at: datetime
    warnings: list[Notice]


class Library:
    def __init__(self, engine: AsyncEngine, docs_dir: Path | None) -> None:
        self._engine = engine
        self._folder = Folder(engine, docs_dir) if docs_dir else None
        self._readers = asyncio.Semaphore(CORES)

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
        path = upload_path(name)
        check_size(path, len(data), MAX_FILE_BYTES)
        is_quick = is_slight(path, len(data))
        async with nullcontext() if is_quick else self._readers:
            entry = await read_apart(path, len(data), partial(index_file, path, data, UPLOAD_STAMP), in_thread=is_quick)
        store, now = DocumentStore(self._engine, tenant, collection), datetime.now(UTC)
        await store.put([entry], now)
        url = self.collection(tenant, collection).url_of(entry.name)
        return Document(
            id=store.id_of(entry.name),
            name=entry.name,
            title=entry.title,
            url=url,
            size=entry.size,
            uploaded_at=now,
            warnings=entry.warnings,
        )

    async def documents(self, tenant: str, collection: str) -> list[Document]:
        store = await self._existing(tenant, collection)
        url_of = self.collection(tenant, collection).url_of
        listing, warnings = await store.listing(), await store.warnings()
        return [Document(**vars(each), url=url_of(each.name), warnings=warnings.get(each.name, [])) for each in listing]

    async def remove(self, tenant: str, collection: str, document_id: str) -> None:
        store = await self._existing(tenant, collection)
        if not await store.remove([storable(document_id)]):
            raise NotFound(f"The collection {collection!r} has no document {document_id!r}")

    async def drop(self, tenant: str, collection: str) -> None:
        await (await self._existing(tenant, collection)).drop()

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


def upload_path(given: str) -> str:
    """In either system's spelling. A path that is absolute or climbs says where the sender keeps it, and is dropped."""
    path = PureWindowsPath(unicodedata.normalize("NFC", storable(given)))
    parts = [part for written in path.parts if (part := one_line(written))]
    # `.part-2/` is how the addresses of a long file's parts began.
    if path.anchor or any(part == ".." or part.startswith(".part-") for part in parts):
        parts = [one_line(path.name)]
    name = "/".join(parts)
    if not name or len(parts[-1]) > MAX_NAME_CHARS or len(name) > MAX_PATH_CHARS:
        raise InvalidInput(
            f"A file needs a name of at most {MAX_NAME_CHARS} characters, or {MAX_PATH_CHARS:,} with its folders, "
            "such as q1/report.pdf"
        )
    return name
