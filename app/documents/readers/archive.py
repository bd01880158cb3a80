"""Zip archives, as one document with a section for each file."""

import io
import zlib
from functools import partial
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from app.documents.content import Content
from app.documents.files import ENCRYPTED, is_hidden, read_file
from app.documents.readers.enclosed import Enclosed, with_enclosed
from app.domain.errors import UnreadableFile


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
