"""From a downloaded body to a page, by its kind."""

from email.message import Message
from pathlib import PurePosixPath

from w3lib.encoding import html_to_unicode

from app.documents.files import read_file
from app.domain.errors import FetchError
from app.domain.sources import MAX_SOURCE_CHARS, Page
from app.providers.pages.download import Download
from app.providers.pages.junk import why_junk

_SUFFIXES = {
    "text/html": ".html",
    "application/xhtml+xml": ".html",
    "application/pdf": ".pdf",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": ".docx",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": ".xlsx",
    "application/vnd.ms-excel": ".xls",
    "application/json": ".txt",
    "application/xml": ".txt",
    "text/xml": ".txt",
    "text/csv": ".csv",
    "text/markdown": ".md",
}


def read_page(download: Download) -> Page:
    """Raises FetchError for what is not evidence, and what `read_file` raises."""
    url, name = str(download.url.copy_with(userinfo=b"", fragment=None)), _file_name(download)
    content_type = download.headers.get("Content-Type", "")
    if name.suffix in (".html", ".htm"):
        from app.providers.pages.html import read_html  # many runs fetch nothing

        page = read_html(url, content_type, download.body)
    else:
        is_text = name.suffix in (".txt", ".md", ".csv")  # whose encoding the server names, as a file cannot
        body = html_to_unicode(content_type, download.body, url=url)[1].encode() if is_text else download.body
        content = read_file(name.name, body)
        page = Page(
            url=url,
            title=content.title or name.stem,
            text=content.text[:MAX_SOURCE_CHARS],
            provider="web",
            published_at=content.published_at,
            page_starts=content.page_starts,
        )
    if junk := why_junk(page.title, page.text):
        raise FetchError(f"it is {junk}")
    return page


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
    if media_type in _SUFFIXES:
        return _SUFFIXES[media_type]
    if start.startswith((b"<!doctype html", b"<html")):
        return ".html"
    if media_type.startswith(("image/", "audio/", "video/", "font/")):
        raise FetchError(f"it is not text ({media_type[:50]})")
    return ".txt" if media_type.startswith("text/") and named not in (".md", ".csv") else named or ".txt"
