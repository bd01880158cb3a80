"""Many runs of the standard workload at once, under a provider's limit on tokens."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from app.domain.thread import Thread
from evals.datasets import fail
from evals.harness.client import Client
from evals.responder import WORKLOAD_QUERY
from evals.standin import Call, Corpus, StandIn, TokenQuota
from evals.workload.pages import generated_corpus
from evals.workload.stage import production

ANSWERS_FOR_A_REFUSAL = 4
MOST_OVER_THE_LEAST = 1.3


def main(
    tokens_per_minute: Annotated[int, typer.Option(min=10_000)] = 450_000,
    runs: Annotated[int, typer.Option(min=1)] = 10,
    workers: Annotated[int, typer.Option(min=1)] = 2,
    time_scale: Annotated[float, typer.Option(min=0, help="A factor on the stand-in's latencies.")] = 1,
    corpus: Annotated[Path | None, typer.Option(exists=True, file_okay=False, help="Default: generated pages.")] = None,
    model: Annotated[str, typer.Option(help="Its name decides whether calls leave room for reasoning.")] = "stand-in",
) -> None:
    """Fail unless every run ends whole, with few refusals, in about the least time that the quota allows."""
    pages = Corpus.from_folder(corpus) if corpus else generated_corpus()
    with ExitStack() as stack:
        standin = stack.enter_context(StandIn(corpus=pages, time_scale=time_scale))
        deployment, _, _ = stack.enter_context(production(standin.environment | {"RESEARCH_MODEL": model}))
        client = stack.enter_context(Client(deployment.start(workers).url))
        _, alone = _research(client, 1)
        standin.meter.reset()
        quota = standin.quota = TokenQuota(tokens_per_minute)
        threads, seconds = _research(client, runs)
    calls = standin.meter.calls("chat")
    # The quota starts full, and no run is quicker than one by itself.
    least = max(alone, 60 * (quota.taken / tokens_per_minute - 1))
    whole = sum(thread.status == "completed" and not thread.warnings for thread in threads)
    statuses = Counter(call.status for call in calls)
    print(f"Runs that ended whole   {whole} of {runs}")
    print(f"Calls                   {statuses[200]} answered, {statuses[429]} refused")
    _show_tokens(calls, quota.taken)
    print(f"Time                    {seconds:.1f} s, {seconds / least:.2f} times the least, which is {least:.1f} s")
    print(f"One run with no limit   {alone:.1f} s")
    if whole < runs or statuses[429] * ANSWERS_FOR_A_REFUSAL > statuses[200] or seconds > MOST_OVER_THE_LEAST * least:
        fail("A target was missed.")


def _research(client: Client, runs: int) -> tuple[list[Thread], float]:
    started = time.monotonic()
    with ThreadPoolExecutor(runs) as pool:
        threads = list(pool.map(client.research, [WORKLOAD_QUERY] * runs))
    return threads, time.monotonic() - started


def _show_tokens(calls: list[Call], taken: int) -> None:
    read, written = sum(call.input_tokens for call in calls), sum(call.output_tokens for call in calls)
    print(f"Tokens                  {read:,} in and {written:,} out; the quota counted {taken:,}")
    print(f"Output asked for        {(taken - read) / written:.2f} times what was written")
