"""Files inside a file, each in a section of one document: a zip archive's members, or a message's attachments."""

import io
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import partial
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from app.documents.content import Content, heading, joined, left_out
from app.documents.files import ENCRYPTED, is_hidden, read_file
from app.domain.errors import TooLarge, UnreadableFile
from app.text.places import with_page_marks

MAX_FILES = 2_000
MAX_UNPACKED_MB = 200
MAX_NESTING = 4

_HEADING_OR_CODE = re.compile(r"^```$.*?^```$|^(#{1,5}) ", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Enclosed:
    name: str
    size: int
    read: Callable[[], Content]


@dataclass
class _Unpacked:
    """So far, in one file and all that is nested in it."""

    files: int = 0
    size: int = 0
    depth: int = 0


_unpacked: ContextVar[_Unpacked] = ContextVar("unpacked")


def with_enclosed(content: Content, files: list[Enclosed], label: str = "") -> Content:
    """Each follows under its name. One that cannot be read is named in a warning, and the rest go on."""
    blocks, warnings = [content.text], list(content.warnings)
    with _within_limits(files):
        for file in files:
            try:
                inner = file.read()
            except (UnreadableFile, TooLarge) as error:
                warnings.append(left_out(error.message))
            else:
                text = with_page_marks(file.name, inner.text, inner.page_starts)
                lowered = _HEADING_OR_CODE.sub(lambda found: f"#{found[0]}" if found[1] else found[0], text)
                blocks += ["", heading(1, label + file.name), lowered]
                warnings += inner.warnings
    return replace(content, text=joined(blocks), warnings=warnings)


@contextmanager
def _within_limits(files: list[Enclosed]) -> Iterator[None]:
    unpacked = _unpacked.get(_Unpacked())
    count, size = unpacked.files + len(files), unpacked.size + sum(file.size for file in files)
    if files and unpacked.depth == MAX_NESTING:
        raise TooLarge(f"its files are nested deeper than the limit of {MAX_NESTING}")
    if count > MAX_FILES:
        raise TooLarge(f"it holds more than the limit of {MAX_FILES:,} files")
    if size > MAX_UNPACKED_MB * 2**20:
        raise TooLarge(f"it expands past the limit of {MAX_UNPACKED_MB} MB when unpacked")
    unpacked.files, unpacked.size = count, size
    unpacked.depth += 1
    token = _unpacked.set(unpacked)
    try:
        yield
    finally:
        unpacked.depth -= 1
        _unpacked.reset(token)


def read(data: bytes) -> Content:
    archive = ZipFile(io.BytesIO(data))
    members = [each for each in archive.infolist() if not each.is_dir() and not any(map(is_hidden, _path(each)))]
    files = [Enclosed("/".join(_path(each)), each.file_size, partial(_read, archive, each)) for each in members]
    return with_enclosed(Content("", ""), files)


def _path(member: ZipInfo) -> list[str]:
    return [part for part in member.filename.replace("\\", "/").split("/") if part not in ("", ".", "..")]


def _read(archive: ZipFile, member: ZipInfo) -> Content:
    if member.flag_bits & 1:
        raise UnreadableFile(f"{member.filename} cannot be read: {ENCRYPTED}")
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # the others are unpacked with no bound on their size
        raise UnreadableFile(f"{member.filename} cannot be read: it is not packed in the usual way, with Deflate")
    try:
        with archive.open(member) as packed:
            data = packed.read(member.file_size + 1)
    except (BadZipFile, zlib.error, EOFError) as error:
        raise UnreadableFile(f"{member.filename} cannot be read: it is damaged") from error
    return read_file("/".join(_path(member)), data)
