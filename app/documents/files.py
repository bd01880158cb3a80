"""Reads a file of any supported kind."""

from dataclasses import replace
from importlib import import_module
from pathlib import PurePosixPath

from app.documents.content import MAX_TEXT_CHARS, Content, one_line
from app.domain.errors import TooLarge, UnreadableFile
from app.domain.notice import Notice
from app.domain.strings import storable

MAX_FILE_BYTES = 50 * 2**20
MAX_TITLE_CHARS = 300

# Modules by name, so that a folder of Markdown never pays for importing the PDF, Word and Excel libraries.
READERS = {
    **dict.fromkeys([".pdf"], "pdf"),
    **dict.fromkeys([".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".gif", ".webp"], "image"),
    **dict.fromkeys([".docx"], "word"),
    **dict.fromkeys([".html", ".htm", ".xhtml"], "html"),
    **dict.fromkeys([".md", ".markdown", ".mdx"], "markdown"),
    **dict.fromkeys([".txt", ".text"], "text"),
    **dict.fromkeys([".rst"], "rst"),
    **dict.fromkeys([".csv", ".tsv"], "delimited"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls"], "excel"),
}

# Documents that people expect to be searched, so they are told why not, and what to save them as.
SAVE_AS = {
    **dict.fromkeys([".doc", ".odt", ".rtf", ".pages"], ".docx"),
    **dict.fromkeys([".ods", ".xlsb", ".numbers"], ".xlsx"),
    **dict.fromkeys([".ppt", ".pptx", ".odp", ".epub"], ".pdf"),
}


def read_file(name: str, data: bytes) -> Content:
    """Raises UnreadableFile or TooLarge, with a message that names the file and the cause."""
    check_size(name, len(data))
    try:
        content = _read(suffix_of(name), data)
    except (UnreadableFile, TooLarge) as error:
        raise type(error)(f"{name} cannot be read: {error.message}") from error
    title = one_line(content.title)[:MAX_TITLE_CHARS]
    warnings = [Notice(code=each.code, message=f"{name}: {each.message}") for each in content.warnings]
    return replace(content, title=storable(title), text=storable(content.text), warnings=warnings)


def check_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise TooLarge(f"{name} cannot be read: it is larger than the limit of {MAX_FILE_BYTES // 2**20} MB")


def is_document(name: str) -> bool:
    suffix = suffix_of(name)
    return suffix in READERS or suffix in SAVE_AS


def suffix_of(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def _read(suffix: str, data: bytes) -> Content:
    if suffix in SAVE_AS:
        raise UnreadableFile(f"{suffix} files are not supported; save it as {SAVE_AS[suffix]}")
    if suffix not in READERS:
        raise UnreadableFile(f"its type is not supported; the supported ones are {', '.join(READERS)}")
    if not data:
        raise UnreadableFile("it is empty")
    content: Content = import_module(f"app.documents.readers.{READERS[suffix]}").read(data)
    if not content.text.strip():
        raise UnreadableFile("it holds no text")
    if len(content.text) > MAX_TEXT_CHARS:
        raise TooLarge(f"it holds more than the limit of {MAX_TEXT_CHARS:,} characters")
    return content
