"""Which documents a folder holds, without opening them."""

import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from app.documents.files import READERS_VERSION, is_hidden, is_supported, is_text
from app.documents.indexing import INDEX_VERSION
from app.domain.errors import ProviderError
from app.domain.strings import storable


class File(NamedTuple):
    name: str  # relative to the folder
    path: str
    size: int
    stamp: str


@dataclass(frozen=True)
class Scan:
    files: dict[str, File] = field(default_factory=dict)
    unsupported: set[str] = field(default_factory=set)
    problems: dict[str, str] = field(default_factory=dict)  # by the name of a folder or a link


def scan(root: Path) -> Scan:
    found, has_ocr = Scan(), bool(shutil.which("tesseract"))
    waiting = [("", str(root))]
    while waiting:
        prefix, folder = waiting.pop()
        try:
            entries = [entry for entry in os.scandir(folder) if not is_hidden(entry.name)]
        except OSError as error:
            if not prefix:
                raise ProviderError(
                    f"The folder of documents (RESEARCH_DOCS_DIR) cannot be read: {error.strerror}"
                ) from error
            found.problems[prefix] = f"{prefix} cannot be read: {error.strerror}"
            continue
        for entry in entries:
            name = prefix + storable(entry.name)
            if entry.is_dir(follow_symlinks=False):
                waiting.append((f"{name}/", entry.path))
            elif entry.is_symlink() and not _leads_to_own_file(entry.path, root):
                found.problems[name] = f"{name} was not read: it is a link, but not to a file in the folder"
            elif not is_supported(name):
                found.unsupported.add(name)
            elif file := _file(name, entry, has_ocr=has_ocr):
                found.files[name] = file
    return found


def is_read_alike(stamp: str, other: str) -> bool:
    """Whether the same bytes would give the same entry under both stamps."""
    return stamp.partition(":")[0] == other.partition(":")[0]


def _leads_to_own_file(link: str, root: Path) -> bool:
    target = Path(os.path.realpath(link))
    return target.is_relative_to(root) and target.is_file()


def _file(name: str, entry: os.DirEntry[str], *, has_ocr: bool) -> File | None:
    try:
        status = entry.stat()
    except OSError:  # removed since it was listed
        return None
    readers = f"{INDEX_VERSION}.{READERS_VERSION}{'+ocr' if has_ocr and not is_text(name) else ''}"
    # The time of change also moves when an edit keeps the size and restores the time of modification.
    stamp = f"{readers}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
    return File(name, entry.path, status.st_size, stamp) if entry.is_file() else None
