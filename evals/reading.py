"""Time and memory to index a folder or a large workbook, with every process counted."""

import asyncio
import random
import shutil
import time
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import psutil
import typer

from app.documents.library import open_library
from app.settings.documents import DocumentSettings

SHEET_ROWS = 1_000_000
_OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_MAIN = f'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main" xmlns:r="{_OFFICE}"'
_HEADER = ("Order", "Day", "Customer", "Region", "Product", "Units", "Price", "Discount")
_STRINGS = [*_HEADER, *(f"{word} {number}" for word in ("Customer", "Region", "Product") for number in range(5_000))]


def main(
    corpus: Annotated[Path | None, typer.Option(exists=True, file_okay=False, help="Default: a workbook.")] = None,
    copies: Annotated[int, typer.Option(min=1, help="Index this many copies of the corpus.")] = 1,
    rows: Annotated[int, typer.Option(min=1, help="The rows of the generated workbook, of eight columns.")] = 200_000,
) -> None:
    """Index from nothing, as `ask --docs` does."""
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "documents")
        folder.mkdir()
        if corpus:
            for copy in range(copies):
                shutil.copytree(corpus, folder / str(copy))
        else:
            _write_workbook(folder / "orders.xlsx", rows)
        sizes = [path.stat().st_size for path in folder.rglob("*") if path.is_file()]
        print(f"{len(sizes):,} files, {sum(sizes) / 2**20:,.0f} MB")
        asyncio.run(_measure(folder, Path(scratch)))


async def _measure(folder: Path, data_dir: Path) -> None:
    own = psutil.Process()
    async with open_library(DocumentSettings(docs_dir=folder), None, data_dir) as library:
        started, spent = time.perf_counter(), _cpu_seconds(own)
        indexing = asyncio.create_task(library.refresh())
        peak = await peak_memory(indexing)
        wall, cpu = time.perf_counter() - started, _cpu_seconds(own) - spent
    print(f"{wall:.1f} s on the clock, {cpu:.1f} s of CPU, {peak / 2**20:,.0f} MB at the peak")
    for warning in indexing.result():
        print(f"Warning: {warning.message[:200]}")


async def peak_memory(work: asyncio.Task[Any]) -> int:
    """The most bytes that this process and those that it reads files in held together, until the work was done."""
    own, peak = psutil.Process(), 0
    while True:
        await asyncio.wait([work], timeout=0.25)
        peak = max(peak, sum(map(_memory, (own, *own.children(recursive=True)))))
        if work.done():
            return peak


def _memory(process: psutil.Process) -> int:
    with suppress(psutil.NoSuchProcess):
        # A database server's processes would each count the memory that they share.
        return 0 if process.name().startswith("postgres") else process.memory_info().rss
    return 0


def _cpu_seconds(own: psutil.Process) -> float:
    """Each process's own, and that of its children that have ended."""
    return sum(sum(each.cpu_times()[:4]) for each in (own, *own.children()))


def _write_workbook(path: Path, rows: int) -> None:
    """As Excel writes it, with shared strings. A library would take minutes."""
    sheets = {f"sheet{first}": min(rows - first, SHEET_ROWS) for first in range(0, rows, SHEET_ROWS)}
    kinds = dict.fromkeys(sheets, "worksheet") | {"styles": "styles", "strings": "sharedStrings"}
    relations = (
        f'<Relationship Id="{name}" Type="{_OFFICE}/{kind}" Target="{name}.xml"/>' for name, kind in kinds.items()
    )
    names = "".join(f'<sheet name="{name}" r:id="{name}"/>' for name in sheets)
    styles = "".join(f'<xf numFmtId="{code}"/>' for code in (0, 14, 9))
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/workbook.xml", f"<workbook {_MAIN}><sheets>{names}</sheets></workbook>")
        book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{''.join(relations)}</Relationships>")
        book.writestr("xl/styles.xml", f"<styleSheet {_MAIN}><cellXfs>{styles}</cellXfs></styleSheet>")
        book.writestr("xl/strings.xml", f"<sst {_MAIN}>{''.join(f'<si><t>{each}</t></si>' for each in _STRINGS)}</sst>")
        for name, count in sheets.items():
            with book.open(f"xl/{name}.xml", "w") as sheet:
                sheet.write(f"<worksheet {_MAIN}><sheetData>".encode())
                sheet.writelines(row.encode() for row in _rows(name, count))
                sheet.write(b"</sheetData></worksheet>")


def _rows(seed: str, count: int) -> Iterator[str]:
    chance, text = random.Random(seed), 't="s"'
    cells: list[tuple[str, float]] = [(text, place) for place in range(len(_HEADER))]
    for row in range(1, count + 2):
        written = (
            f'<c r="{x}{row}" {kind}><v>{value}</v></c>' for x, (kind, value) in zip("ABCDEFGH", cells, strict=True)
        )
        yield f'<row r="{row}">{"".join(written)}</row>'
        names = [(text, len(_HEADER) + 5_000 * at + chance.randrange(most)) for at, most in enumerate((5_000, 12, 300))]
        figures = [("", chance.randint(1, 99)), ("", chance.randint(100, 99_999) / 100)]
        cells = [
            ("", row),
            ('s="1"', 45_000 + chance.randrange(900)),
            *names,
            *figures,
            ('s="2"', chance.randrange(30) / 100),
        ]
