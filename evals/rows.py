"""Numeric rows that the PDF reader keeps whole, as against `pdftotext -layout`, and how fast it reads."""

import re
import shutil
import subprocess
import time
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from app.documents.files import read_file
from app.domain.errors import TooLarge, UnreadableFile

TARGET = 0.95

_NUMBER = re.compile(r"[0-9]+(?:[.,][0-9]+)*")
_FIGURES = re.compile(r"[-–—−$€£()%\s0-9.,]+")
_WORD = re.compile(r"[^\W\d_]{3,}")


class Row(NamedTuple):
    label: str
    figures: str

    def is_in(self, line: str) -> bool:
        return self.figures in _figures(line) and self.label in _letters(line)


def main(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="Its PDFs are read, at any depth.")],
    show: Annotated[bool, typer.Option(help="Print each row that was broken.")] = False,
) -> None:
    """A numeric row is a line of pdftotext's that ends in two or more figures, set apart by wide gaps.

    It is whole if one line of the same page holds its label, and its figures in order with no other between them.
    """
    if not shutil.which("pdftotext"):
        raise typer.BadParameter("pdftotext is not installed; on Debian it comes with poppler-utils")
    counts: Counter[str] = Counter()
    seconds = 0.0
    for path in sorted(path for path in folder.rglob("*") if path.suffix.lower() == ".pdf"):
        started = time.process_time()
        pages = _our_pages(path)
        seconds += time.process_time() - started
        for number, theirs in enumerate(_their_pages(path), 1):
            ours = pages[number - 1] if number <= len(pages) else ""
            for line in _compare(ours, theirs, counts):
                if show:
                    print(f"{path.name}:{number}: {line}")
    if not counts["rows"]:
        raise typer.BadParameter(f"{folder} holds no PDF with a numeric row")
    share = counts["whole"] / counts["rows"]
    print(f"Rows kept whole: {counts['whole']:,} of {counts['rows']:,} ({share:.1%}; the target is {TARGET:.0%})")
    print(f"Rows that are in a table: {counts['tabled'] / counts['rows']:.1%}")
    print(f"Words lost, of each page's distinct words: {counts['lost'] / max(counts['words'], 1):.2%}")
    print(f"Speed: {counts['pages']:,} pages in {seconds:.0f} CPU s ({counts['pages'] / seconds:.0f} a second)")
    raise typer.Exit(share < TARGET)


def _compare(ours: str, theirs: str, counts: Counter[str]) -> Iterator[str]:
    """Counts one page, and gives the rows that were broken."""
    words = set(_WORD.findall(theirs.lower()))
    counts.update(pages=1, words=len(words), lost=len(words - set(_WORD.findall(ours.lower()))))
    lines = ours.splitlines()
    for line in theirs.splitlines():
        if row := _row(line):
            kept = [each for each in lines if row.figures.split()[0] in each and row.is_in(each)]
            counts.update(rows=1, whole=bool(kept), tabled=any(each.startswith("|") for each in kept))
            if not kept:
                yield re.sub(r" {2,}", "  ", line.strip())


def _row(line: str) -> Row | None:
    cells = re.split(r" {2,}", line.strip())
    values: list[str] = []
    while cells and _FIGURES.fullmatch(cells[-1]):
        values.insert(0, cells.pop())
    if sum(bool(_NUMBER.search(value)) for value in values) < 2:
        return None
    return Row(_letters(cells[-1]) if cells else "", _figures(" ".join(values)))


def _figures(text: str) -> str:
    return f" {' '.join(_NUMBER.findall(text))} "


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, unicodedata.normalize("NFKC", text)))


def _our_pages(path: Path) -> list[str]:
    try:
        content = read_file(path.name, path.read_bytes())
    except (UnreadableFile, TooLarge) as error:
        print(error.message)
        return []
    starts = content.page_starts
    return [content.text[start:end] for start, end in zip(starts, [*starts[1:], len(content.text)], strict=True)]


def _their_pages(path: Path) -> list[str]:
    done = subprocess.run(["pdftotext", "-layout", path.absolute(), "-"], capture_output=True, check=False)
    return done.stdout.decode(errors="replace").split("\f")[:-1]
