"""Which documents a folder holds, without opening them."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from app.documents.files import is_supported
from app.documents.indexing import INDEX_VERSION
from app.domain.errors import ProviderError
from app.domain.strings import storable

_HIDDEN_PREFIXES = (".", "~$")  # the second is Office's lock file
_HIDDEN_FOLDERS = {"node_modules", "__pycache__", "__MACOSX"}


class File(NamedTuple):
    name: str  # relative to the folder
    path: str
    size: int
    stamp: str


@dataclass(frozen=True)
class Scan:
    files: dict[str, File] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def scan(root: Path) -> Scan:
    found = Scan()
    waiting = [("", str(root))]
    while waiting:
        prefix, folder = waiting.pop()
        try:
            entries = [entry for entry in os.scandir(folder) if not entry.name.startswith(_HIDDEN_PREFIXES)]
        except OSError as error:
            if not prefix:
                raise ProviderError(
                    f"The folder of documents (RESEARCH_DOCS_DIR) cannot be read: {error.strerror}"
                ) from error
            found.problems.append(f"{prefix} cannot be read: {error.strerror}")
            continue
        for entry in entries:
            name = prefix + storable(entry.name)
            if entry.is_dir(follow_symlinks=False):
                waiting += [] if entry.name in _HIDDEN_FOLDERS else [(f"{name}/", entry.path)]
            elif is_supported(name) and (file := _file(root, name, entry)):
                found.files[name] = file
    return found


def _file(root: Path, name: str, entry: os.DirEntry[str]) -> File | None:
    try:
        if not entry.is_file() or (entry.is_symlink() and not Path(entry.path).resolve().is_relative_to(root)):
            return None
        status = entry.stat()
    except OSError:  # removed since it was listed, or a link that loops
        return None
    # The time of change also moves when an edit keeps the size and restores the time of modification.
    stamp = f"{INDEX_VERSION}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
    return File(name, entry.path, status.st_size, stamp)
