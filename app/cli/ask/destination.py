"""Where the report goes, and in which format."""

import errno
import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from app.cli.terminal import harmless
from app.domain.errors import InvalidInput, ResearchError
from app.export.formats import FORMATS, Format

_BINARY = ("pdf", "docx", "xlsx")


@dataclass(frozen=True)
class Destination:
    path: Path | None  # None is stdout
    format: str

    @classmethod
    def choose(
        cls, path: Path | None, format: str | None, default: str, formats: Mapping[str, Format] = FORMATS
    ) -> Self:
        """Refuses one that cannot take the report, before any research is paid for."""
        if path is None or path == Path("-"):
            if format in _BINARY and sys.stdout.isatty():
                raise InvalidInput(f"A {format} file cannot be shown at a terminal. Add -o report.{format}")
            return cls(None, format or default)
        path = path.expanduser()
        try:
            _check_writable(path)
        except OSError as error:
            raise InvalidInput(f"-o: cannot write {path}: {error.strerror}") from None
        by_suffix = {kind.suffix: name for name, kind in formats.items()} | {".json": "json"}
        suffix = ".html" if path.suffix.lower() == ".htm" else path.suffix.lower()
        return cls(path, format or by_suffix.get(suffix, default))

    def write(self, content: bytes) -> None:
        if self.path is None:
            self._print(content)
            return
        try:
            self.path.write_bytes(content)
        except OSError as error:
            raise ResearchError(f"Cannot write {self.path}: {error.strerror}") from error

    def rescue(self, markdown: str) -> None:
        """Show a report that could not be delivered as asked. A reader that expects another format gets none of it."""
        print(harmless(markdown), file=sys.stdout if self.path else sys.stderr)

    def _print(self, content: bytes) -> None:
        if self.format == "markdown" or sys.stdout.isatty():
            content = harmless(content.decode()).encode()
        if self.format == "markdown" and sys.stdout.isatty():
            from rich.console import Console
            from rich.markdown import Markdown

            Console().print(Markdown(content.decode(), hyperlinks=False))
        else:
            sys.stdout.buffer.write(content)
            sys.stdout.buffer.flush()


def _check_writable(path: Path) -> None:
    """Leaves no new file behind, and an old one as it is."""
    if path.is_dir():
        raise OSError(errno.EISDIR, "it is a folder")
    if not os.path.lexists(path):
        path.touch()
        path.unlink()
    elif not os.access(path, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
