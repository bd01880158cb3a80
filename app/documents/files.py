"""Reads a file of any supported kind."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import PurePosixPath
from types import ModuleType
from typing import NamedTuple

from app.documents.content import MAX_TEXT_CHARS, Content, one_line
from app.domain.errors import TooLarge, UnreadableFile
from app.domain.notice import Notice
from app.domain.strings import storable

# Raise it when a reader changes what it gives. Folders are then read again.
READERS_VERSION = 3

MAX_FILE_BYTES = 50 * 2**20
MAX_FOLDER_FILE_BYTES = 200 * 2**20  # higher, since no request has to carry it
MAX_TITLE_CHARS = 300
MAX_WARNINGS = 100


class FileFormat(NamedTuple):
    reader: str  # a module, by name, so that a folder of Markdown never pays for importing the PDF libraries
    called: str
    suffixes: str
    is_text: bool = False  # so its size bounds the work, as that of a packed file does not


FORMATS = [
    FileFormat("pdf", "a PDF", ".pdf"),
    FileFormat("image", "an image", ".png .jpg .jpeg .tif .tiff .bmp .gif .webp"),
    FileFormat("word.docx", "a Word document", ".docx .docm .dotx"),
    FileFormat("word.doc", "a Word document", ".doc"),
    FileFormat("word.odt", "an OpenDocument text", ".odt"),
    FileFormat("word.rtf", "rich text", ".rtf"),
    FileFormat("sheets.xlsx", "an Excel workbook", ".xlsx .xlsm .xltx"),
    FileFormat("sheets.xls", "an Excel workbook", ".xls"),
    FileFormat("sheets.ods", "an OpenDocument spreadsheet", ".ods"),
    FileFormat("sheets.delimited", "a table", ".csv .tsv", is_text=True),
    FileFormat("pptx", "a PowerPoint presentation", ".pptx .pptm .ppsx"),
    FileFormat("html.page", "a web page", ".html .htm .xhtml", is_text=True),
    FileFormat("markdown", "Markdown", ".md .markdown .mdx", is_text=True),
    FileFormat("rst.blocks", "reStructuredText", ".rst", is_text=True),
    FileFormat("text", "text", ".txt .text", is_text=True),
    FileFormat("log", "a log", ".log", is_text=True),
    FileFormat("json_data", "JSON", ".json .jsonl .ndjson", is_text=True),
    FileFormat("notebook", "a Jupyter notebook", ".ipynb", is_text=True),
    FileFormat("epub", "an e-book", ".epub"),
    FileFormat("eml", "an e-mail", ".eml"),
    FileFormat("msg", "an Outlook message", ".msg"),
    FileFormat("archive", "a zip archive", ".zip"),
]
_BY_SUFFIX = {suffix: each for each in FORMATS for suffix in each.suffixes.split()}
_SAVE_AS = {".pages": ".docx", ".numbers": ".xlsx", ".xlsb": ".xlsx", ".ppt": ".pptx", ".odp": ".pptx", ".key": ".pptx"}

# Programs export whatever Word or Excel will open under these names, so the first bytes decide.
_COMPOUND, _ZIP, _HTML = rb"\xd0\xcf\x11\xe0", rb"PK", rb"(?is).{0,2000}?<(?:html|table)\b"
_WORD = {_COMPOUND: ".doc", _ZIP: ".docx", rb"\s*\{\\rtf": ".rtf", rb"MIME-Version": ".eml", _HTML: ".html"}
_EXCEL = {_COMPOUND: ".xls", _ZIP: ".xlsx", _HTML: ".html", rb"[^\0<]{1,2000}\t|\xff\xfe": ".tsv"}
_DISGUISES = dict.fromkeys([".doc", ".docx", ".rtf"], _WORD) | dict.fromkeys([".xls", ".xlsx"], _EXCEL)
_LOCKED_PACKAGE = "EncryptedPackage".encode("utf-16-le")

ENCRYPTED = "it is encrypted; save a copy without the password"


def read_file(name: str, data: bytes, max_bytes: int = MAX_FILE_BYTES) -> Content:
    """Raises UnreadableFile or TooLarge, with a message that names the file and the cause."""
    check_size(name, len(data), max_bytes)
    with reader_of(name, data) as reader:
        content = _checked(reader.read(data))
    warnings = [Notice(code=each.code, message=f"{name}: {each.message}") for each in content.warnings]
    if len(warnings) > MAX_WARNINGS:
        more = f"{name}: {len(warnings) - MAX_WARNINGS:,} more parts were not read"
        warnings[MAX_WARNINGS:] = [Notice(code="partly_read", message=more)]
    title = one_line(content.title)[:MAX_TITLE_CHARS]
    return replace(content, title=storable(title), text=storable(content.text), warnings=warnings)


@contextmanager
def reader_of(name: str, data: bytes) -> Iterator[ModuleType]:
    """Whatever goes wrong while it is used leaves as UnreadableFile or TooLarge, with the file's name."""
    try:
        format_ = _format(suffix_of(name), data)
        reader = import_module(f"app.documents.readers.{format_.reader}")
        with _damage_explained(format_):
            yield reader
    except (UnreadableFile, TooLarge) as error:
        raise type(error)(f"{name} cannot be read: {error.message}") from error


def check_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise TooLarge(f"{name} cannot be read: it is larger than the limit of {limit // 2**20} MB")


def is_supported(name: str) -> bool:
    return suffix_of(name) in _BY_SUFFIX


def is_text(name: str) -> bool:
    return is_supported(name) and _BY_SUFFIX[suffix_of(name)].is_text


def is_hidden(name: str) -> bool:
    """A file or folder that a system or a tool keeps for itself. `~$` starts Office's lock files."""
    return name.startswith((".", "~$")) or name in (
        "node_modules",
        "__pycache__",
        "__MACOSX",
        "Thumbs.db",
        "desktop.ini",
    )


def suffix_of(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def why_unsupported(suffix: str) -> str:
    cure = f"; save them as {_SAVE_AS[suffix]}" if suffix in _SAVE_AS else ""
    return f"{suffix} files are not supported{cure}" if suffix else "files with no extension are not supported"


def _format(suffix: str, data: bytes) -> FileFormat:
    if suffix not in _BY_SUFFIX:
        raise UnreadableFile(why_unsupported(suffix))
    if not data:
        raise UnreadableFile("it is empty")
    if re.match(_COMPOUND, data) and suffix != ".msg" and _LOCKED_PACKAGE in data:
        raise UnreadableFile(ENCRYPTED)
    disguises = _DISGUISES.get(suffix, {})
    return _BY_SUFFIX[next((true for start, true in disguises.items() if re.match(start, data)), suffix)]


@contextmanager
def _damage_explained(format_: FileFormat) -> Iterator[None]:
    try:
        yield
    except (UnreadableFile, TooLarge, MemoryError):
        raise
    except RecursionError as error:
        raise TooLarge("its parts are nested too deeply") from error
    except Exception as error:  # a damaged file can trip a parser, ours or a library's, at any line
        raise UnreadableFile(f"it is damaged, or is not {format_.called}") from error


def _checked(content: Content) -> Content:
    if not content.text.strip():
        raise UnreadableFile("; ".join(["it holds no text", *(each.message for each in content.warnings[:10])]))
    if len(content.text) > MAX_TEXT_CHARS:
        raise TooLarge(f"it holds more than the limit of {MAX_TEXT_CHARS:,} characters")
    return content
