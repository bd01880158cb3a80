"""A tenant's own documents, and the folder that all share."""

import asyncio
from collections import Counter, defaultdict
from typing import Annotated

from fastapi import APIRouter, UploadFile
from pydantic import AfterValidator, BaseModel

from app.api.parameters import CurrentService, Id, Tenant
from app.api.problems import problems
from app.documents.files import MAX_FILE_BYTES
from app.documents.folder import FolderListing
from app.documents.library import MAX_NAME_CHARS, Document, check_collection_name, upload_path
from app.domain.errors import InvalidInput, NotFound, TooLarge, UnreadableFile
from app.domain.strings import Text

MAX_CAUSES_SHOWN = 10

router = APIRouter(tags=["Documents"])


def _checked(name: str) -> str:
    check_collection_name(name)
    return name


Name = Annotated[str, AfterValidator(_checked)]


class Collections(BaseModel):
    collections: list[str]


class Documents(BaseModel):
    documents: list[Document]


class Rejection(BaseModel):
    name: Text
    code: str
    message: Text


class Upload(Documents):
    replaced: list[str]
    """The names of the documents that took the place of another."""
    rejected: list[Rejection]


@router.get("/folder/documents", responses=problems(404))
async def list_folder(service: CurrentService, tenant: Tenant) -> FolderListing:
    """The files of the server's folder, which every tenant can search as the provider `docs`."""
    if not (folder := service.library.folder()):
        raise NotFound("This server has no folder of documents: its operator sets RESEARCH_DOCS_DIR.")
    return await folder.listing()


@router.get("/collections")
async def list_collections(service: CurrentService, tenant: Tenant) -> Collections:
    """The names that a request's `providers` can use."""
    return Collections(collections=await service.library.collections(tenant))


@router.post("/collections/{name}/documents", status_code=201, responses=problems(400, 404, 413))
async def upload_documents(name: Name, file: list[UploadFile], service: CurrentService, tenant: Tenant) -> Upload:
    """Add files, replacing any of the same name. One that cannot be read is `rejected`, and the rest go on."""
    held = set(await service.library.collection(tenant, name).names())
    turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def store(each: UploadFile) -> Document | Rejection:
        given = each.filename or ""
        try:
            async with turns[upload_path(given)]:  # of two with one name, the later stays
                # One byte past the limit is enough for the library to refuse it.
                return await service.library.upload(tenant, name, given, await each.read(MAX_FILE_BYTES + 1))
        except (UnreadableFile, TooLarge, InvalidInput) as error:
            return Rejection(name=given[:MAX_NAME_CHARS], code=error.code, message=error.message)

    return _upload(await asyncio.gather(*map(store, file)), held)


@router.delete("/collections/{name}", status_code=204, responses=problems(404))
async def delete_collection(name: Name, service: CurrentService, tenant: Tenant) -> None:
    """Remove the collection and its documents. Threads that cite them keep the text that they read."""
    await service.library.drop(tenant, name)


@router.get("/collections/{name}/documents", responses=problems(404))
async def list_documents(name: Name, service: CurrentService, tenant: Tenant) -> Documents:
    """The collection's documents."""
    return Documents(documents=await service.library.documents(tenant, name))


@router.delete("/collections/{name}/documents/{document_id}", status_code=204, responses=problems(404))
async def delete_document(name: Name, document_id: Id, service: CurrentService, tenant: Tenant) -> None:
    """Remove a document. Threads that cite it keep the text that they read."""
    await service.library.remove(tenant, name, document_id)


def _upload(outcomes: list[Document | Rejection], held: set[str]) -> Upload:
    stored = [each for each in outcomes if isinstance(each, Document)]
    rejected = [each for each in outcomes if isinstance(each, Rejection)]
    if not stored:
        raise _nothing_stored(rejected)
    replaced = [name for name, times in Counter(each.name for each in stored).items() if times > 1 or name in held]
    return Upload(documents=list({each.name: each for each in stored}.values()), replaced=replaced, rejected=rejected)


def _nothing_stored(rejected: list[Rejection]) -> TooLarge | UnreadableFile:
    causes = "; ".join(each.message for each in rejected[:MAX_CAUSES_SHOWN])
    code = rejected[0].code
    return TooLarge(causes) if code == TooLarge.code else UnreadableFile(causes, code=code)
