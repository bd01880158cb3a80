"""Time and memory to index a folder, to check it again, and to search it."""

import asyncio
import random
import shutil
import statistics
import time
from collections.abc import AsyncIterator, Awaitable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import astuple, dataclass
from itertools import accumulate, islice, product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

import psutil
import typer
from sqlalchemy import URL, make_url

from app.documents.files import read_file
from app.documents.library import Library, open_library
from app.documents.scan import scan
from app.domain.errors import TooLarge, UnreadableFile
from app.domain.ports import Provider
from app.domain.sources import Query
from app.settings.documents import DocumentSettings
from app.store.database import Database
from app.store.schema import upgrade
from evals.harness import Postgres
from evals.reading import peak_memory

QUERIES = 60


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float


def main(
    corpus: Annotated[Path | None, typer.Option(exists=True, file_okay=False, help="Default: generated pages.")] = None,
    pages: Annotated[int, typer.Option(min=1, help="How many pages to generate.")] = 1_500,
    copies: Annotated[int, typer.Option(min=1, help="Index this many copies of the corpus.")] = 1,
    database: Literal["sqlite", "postgres"] = "sqlite",
) -> None:
    """Index a folder from nothing, open it again unchanged, change one file, and search it."""
    with TemporaryDirectory() as scratch, ExitStack() as stack:
        folder = Path(scratch, "documents")
        for copy in range(copies):
            if corpus:
                shutil.copytree(corpus, folder / str(copy))
            else:
                _generate(folder / str(copy), pages)
        url = stack.enter_context(_migrated_postgres()) if database == "postgres" else None
        asyncio.run(_measure(folder, url, Path(scratch)))


async def _measure(folder: Path, url: str | None, data_dir: Path) -> None:
    sizes = [file.size for file in scan(folder).files.values()]
    print(f"{len(sizes):,} files, {sum(sizes) / 2**20:,.0f} MB, in {'PostgreSQL' if url else 'SQLite'}")
    print(f"{'':24}{'wall s':>9}{'CPU s':>9}   (CPU includes the readers' and the database server's)")
    async with _library(folder, url, data_dir) as library:
        indexing = asyncio.create_task(_cost(library.refresh()))
        peak = await peak_memory(indexing)
        _show("First index", indexing.result())
    async with _library(folder, url, data_dir) as library:
        _show("Unchanged, reopened", await _cost(library.refresh()))
        (folder / "added.txt").write_text("One more file.")
        _show("One file added", await _cost(library.refresh()))
        if provider := library.folder():
            await _measure_searches(provider, folder)
    print(f"Peak memory of the first index {peak / 2**20:,.0f} MB, with the processes that read files")


async def _measure_searches(provider: Provider, folder: Path) -> None:
    costs = [await _cost(provider.search(Query(text))) for text in list(islice(_queries(folder), QUERIES))]
    for name, twentieth in (("median", 9), ("95th percentile", 18)):
        wall, cpu = (statistics.quantiles(each, n=20)[twentieth] for each in zip(*map(astuple, costs), strict=True))
        _show(f"Search, {name}", Cost(wall, cpu))


def _queries(folder: Path) -> Iterator[str]:
    """Runs of 3 to 15 words from the documents, so that common words are as common as in questions."""
    chance = random.Random(0)
    files = sorted(scan(folder).files.values())
    for file in chance.choices(files, k=20 * QUERIES):
        with suppress(UnreadableFile, TooLarge):
            words = read_file(file.name, Path(file.path).read_bytes()).text.split()
            start = chance.randrange(len(words))
            yield " ".join(words[start : start + chance.randint(3, 15)])


async def _cost(work: Awaitable[object]) -> Cost:
    # Finding the server's processes costs as much as a search, so it stays outside this process's clocks.
    server, own, wall = server_cpu_seconds(), time.process_time(), time.perf_counter()
    await work
    wall, own = time.perf_counter() - wall, time.process_time() - own
    return Cost(wall, own + server_cpu_seconds() - server)


def server_cpu_seconds() -> float:
    seconds = 0.0
    for server in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            seconds += sum(server.cpu_times()[:4])  # its own, and that of its children that have ended
    return seconds


def _show(name: str, cost: Cost) -> None:
    print(f"{name:24}{cost.wall:9.3f}{cost.cpu:9.3f}", flush=True)


@contextmanager
def _migrated_postgres() -> Iterator[str]:
    with Postgres() as server, server.database() as url:
        # In a process of its own, whose memory is not the index's.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(upgrade, _address(url)).result()
        yield url


@asynccontextmanager
async def _library(folder: Path, url: str | None, data_dir: Path) -> AsyncIterator[Library]:
    database = Database(_address(url)) if url else None
    engine = database.engine if database else None
    async with open_library(DocumentSettings(docs_dir=folder), engine, data_dir) as library:
        yield library
    if database:
        await database.aclose()


def _address(url: str) -> URL:
    return make_url(url).set(drivername="postgresql+psycopg")


def _generate(folder: Path, pages: int) -> None:
    """Pages of invented words, whose frequencies follow Zipf's law as a language's do."""
    chance = random.Random(0)
    syllables = ["".join(pair) for pair in product("bdfgklmnprstv", "aeiou")]
    words = ["".join(word) for word in chance.sample(list(product(syllables, repeat=3)), 40_000)]
    weights = list(accumulate(1 / rank for rank in range(20, len(words) + 20)))

    def some(count: int) -> str:
        return " ".join(chance.choices(words, cum_weights=weights, k=count))

    folder.mkdir(parents=True)
    for number in range(pages):
        body = "".join(f"<h2>{some(3)}</h2><p>{some(70)}.</p><p>{some(50)}.</p>" for _ in range(chance.randint(1, 18)))
        (folder / f"{number}.html").write_text(f"<title>{some(4)}</title><nav>{some(30)}</nav><main>{body}</main>")
