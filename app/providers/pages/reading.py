"""From a downloaded body to a page, by its kind."""

import asyncio
from email.message import Message
from functools import partial
from pathlib import PurePosixPath

from w3lib.encoding import html_to_unicode

from app.documents.apart import hurried, is_slight, read_apart
from app.documents.content import Content, left_out
from app.documents.files import is_text, read_file
from app.domain.errors import FetchError
from app.domain.notice import Notice
from app.domain.sources import MAX_SOURCE_CHARS, Page
from app.providers.pages.download import Download
from app.providers.pages.junk import why_junk
from app.text.cards import with_card

READING_SECONDS = 60  # a run is waiting

_SUFFIXES = {
    "text/html": ".html",
    "application/xhtml+xml": ".html",
    "application/pdf": ".pdf",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": ".docx",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": ".xlsx",
    "application/vnd.openxmlformats-officedocument.presentationml.presentation": ".pptx",
    "application/vnd.oasis.opendocument.text": ".odt",
    "application/vnd.oasis.opendocument.spreadsheet": ".ods",
    "application/vnd.ms-excel": ".xls",
    "application/msword": ".doc",
    "application/rtf": ".rtf",
    "text/rtf": ".rtf",
    "application/epub+zip": ".epub",
    "text/tab-separated-values": ".csv",
    "text/x-rst": ".rst",
    "application/json": ".json",
    "application/xml": ".txt",
    "text/xml": ".txt",
    "text/csv": ".csv",
    "text/markdown": ".md",
}
_PLAIN_SUFFIXES = (".md", ".rst", ".csv", ".tsv", ".ipynb", ".log")  # that servers send as text/plain


async def read_page(download: Download) -> Page:
    """Raises FetchError for what is not evidence, and what `read_file` raises."""
    url, name = str(download.url.copy_with(userinfo=b"", fragment=None)), _file_name(download)
    read = partial(_page, url, name, download.headers.get("Content-Type", ""), download.body)
    size = len(download.body)
    try:
        async with asyncio.timeout(READING_SECONDS):
            return await read_apart(name.name, size, read, in_thread=is_slight(name.name, size))
    except TimeoutError as error:
        raise FetchError(f"reading it took longer than {READING_SECONDS} s") from error


def _page(url: str, name: PurePosixPath, content_type: str, body: bytes) -> Page:
    if name.suffix in (".html", ".htm"):
        from app.providers.pages.html import read_html  # many runs fetch nothing

        page = read_html(url, content_type, body)
    else:
        # The server names the encoding, as a file cannot.
        body = (
            html_to_unicode(content_type, body, url=url)[1].encode("utf-8-sig") if is_text(name.name) and body else body
        )
        with hurried(READING_SECONDS / 2):
            content = read_file(name.name, body)
        page = Page(
            url=url,
            title=content.title or name.stem,
            text=content.text[:MAX_SOURCE_CHARS],
            provider="web",
            published_at=content.published_at,
            page_starts=content.page_starts,
            warnings=_warnings(url, name.name, content),
        )
    if junk := why_junk(page.title, page.text):
        raise FetchError(f"it is {junk}")
    return with_card(page)


def _warnings(url: str, name: str, content: Content) -> list[Notice]:
    warnings = [Notice(code=each.code, message=url + each.message.removeprefix(name)) for each in content.warnings]
    if len(content.text) > MAX_SOURCE_CHARS:
        warnings.append(left_out(f"{url}: only its first {MAX_SOURCE_CHARS:,} characters were read"))
    return warnings


def _file_name(download: Download) -> PurePosixPath:
    """The server's name for the body, with a suffix that says how to read it."""
    headers = Message()
    for header in ("Content-Type", "Content-Disposition"):
        headers[header] = download.headers.get(header, "")
    name = PurePosixPath(PurePosixPath(headers.get_filename() or download.url.path).name or download.url.host)
    return PurePosixPath(name.name.removesuffix(name.suffix) + _suffix(download, name.suffix.lower()))


def _suffix(download: Download, named: str) -> str:
    media_type = download.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    start = download.body[:200].lstrip().lower()
    if start.startswith(b"%pdf-"):  # servers label PDFs as anything
        return ".pdf"
    if named in (".csv", ".ipynb", ".jsonl") and media_type in ("application/vnd.ms-excel", "application/json"):
        return named
    if media_type in _SUFFIXES:
        return _SUFFIXES[media_type]
    if start.startswith((b"<!doctype html", b"<html")):
        return ".html"
    if media_type.startswith(("image/", "audio/", "video/", "font/")):
        raise FetchError(f"it is not text ({media_type[:50]})")
    return ".txt" if media_type.startswith("text/") and named not in _PLAIN_SUFFIXES else named or ".txt"
