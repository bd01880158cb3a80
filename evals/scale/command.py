"""Runs the measurements one after another, each on servers of its own."""

from enum import StrEnum
from functools import partial
from typing import Annotated

import psutil
import typer

from evals.datasets import fail
from evals.scale.archive import measure_archive
from evals.scale.batch import measure_batch
from evals.scale.footprint import measure_footprint
from evals.scale.memory import measure_memory


class Part(StrEnum):
    BATCH = "batch"
    ARCHIVE = "archive"
    FOOTPRINT = "footprint"
    MEMORY = "memory"


def main(
    only: Annotated[Part | None, typer.Option(help="Default: all four.")] = None,
    runs: Annotated[int, typer.Option(min=1, help="Runs in the batch, with two streams each, and for memory.")] = 500,
    threads: Annotated[int, typer.Option(min=1_000, help="Stored threads, to compare with 1,000.")] = 100_000,
    time_scale: Annotated[
        float | None, typer.Option(min=0, help="A factor on latencies. Default: 0 for the batch, 1 for the footprint.")
    ] = None,
) -> None:
    """Measure a batch with its streams, listing and sweeping among many threads, one run's writes, and memory."""
    parts = {
        Part.BATCH: partial(measure_batch, runs, time_scale or 0),
        Part.ARCHIVE: partial(measure_archive, threads),
        Part.FOOTPRINT: partial(measure_footprint, 1 if time_scale is None else time_scale),
        Part.MEMORY: partial(measure_memory, runs),
    }
    missed = []
    for part in [only] if only else Part:
        print(f"\n{part.title()} ({psutil.cpu_count()} cores, load average {psutil.getloadavg()[0]:.1f})", flush=True)
        missed += parts[part]()
    if missed:
        fail("\n".join(["", *missed]))
