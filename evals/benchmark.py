"""Time, tokens, CPU and memory of the standard workload, in the production deployment with its defaults."""

import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import psutil
import typer

from evals.datasets import fail
from evals.harness.client import Client
from evals.responder import WORKLOAD_QUERY
from evals.standin import Corpus, StandIn
from evals.workload.calls import Timed, distinct_chars_read, longest_chain
from evals.workload.pages import generated_corpus
from evals.workload.stage import Metered, OtherServer, OwnServer, production

LEAST_CHARS_READ = 80_000
WARM_UP = "What does VACUUM do to a table?"  # another question, so that nothing of the workload is cached
SIMPLE_FACT = "Which setting aborts a statement that waits too long for a lock?"


@dataclass(frozen=True)
class Cost:
    first_words: float
    seconds: float
    cpu_seconds: float
    peak_megabytes: float


def main(
    corpus: Annotated[Path | None, typer.Option(exists=True, file_okay=False, help="Default: generated pages.")] = None,
    server: Annotated[str | None, typer.Option(help="Another metered server, already running on loopback.")] = None,
    runs: Annotated[int, typer.Option(min=1, help="Then also this many at once, on the same worker.")] = 1,
    time_scale: Annotated[float, typer.Option(min=0, help="A factor on the stand-in's latencies.")] = 1,
    longer: Annotated[int, typer.Option(min=1, help="Make the generated pages this many times as long.")] = 1,
) -> None:
    """Run the workload on a warm worker, and show where each second and each token goes."""
    with ExitStack() as stack:
        metered = OtherServer(server) if server else _own_server(corpus, longer, time_scale, stack)
        deployment, _, _ = stack.enter_context(production(metered.environment))
        client = stack.enter_context(Client(deployment.start().url))
        worker = psutil.Process(deployment.workers[0].pid)
        client.research(WARM_UP, depth="quick")
        metered.reset()
        one = _run(client, worker, 1)
        _show_one(one, metered.calls())
        if runs > 1:
            _show_many(_run(client, worker, runs), one, runs)
        _show_answer(client)


def _own_server(corpus: Path | None, longer: int, time_scale: float, stack: ExitStack) -> Metered:
    pages = Corpus.from_folder(corpus) if corpus else generated_corpus(longer)
    return OwnServer(stack.enter_context(StandIn(corpus=pages, time_scale=time_scale)))


def _run(client: Client, worker: psutil.Process, runs: int) -> Cost:
    cpu, started, peak = sum(worker.cpu_times()[:2]), time.monotonic(), 0
    with ThreadPoolExecutor(runs) as pool:
        futures = [pool.submit(_follow, client) for _ in range(runs)]
        while wait(futures, timeout=0.1).not_done:
            peak = max(peak, worker.memory_info().rss)
    first_words = max(future.result() for future in futures) - started
    return Cost(first_words, time.monotonic() - started, sum(worker.cpu_times()[:2]) - cpu, peak / 1e6)


def _follow(client: Client) -> float:
    """Follows one run to its end, and says when its first words came."""
    thread = client.start(WORKLOAD_QUERY, clarify=True)
    has_draft, drafted = client.wait_for_event(thread, "draft"), time.monotonic()
    thread = client.ending(thread)
    if thread.status != "completed" or not has_draft:
        fail(f"A run ended {thread.status}, {'with' if has_draft else 'without'} a draft: {thread.warnings}")
    return drafted


def _show_one(cost: Cost, calls: list[Timed]) -> None:
    _show_chain(longest_chain(calls), cost.seconds)
    _show_tokens(calls)
    read = distinct_chars_read(calls)
    print(f"\nFirst words of the report     {cost.first_words:9.1f} s")
    print(f"Wall time, POST to completed  {cost.seconds:9.1f} s")
    print(f"Tokens, in and out            {sum(call.input_tokens + call.output_tokens for call in calls):9,}")
    print(f"Distinct page text read       {read:9,} characters")
    print(f"Worker's CPU                  {cost.cpu_seconds:9.2f} s")
    print(f"Worker's peak memory          {cost.peak_megabytes:9.0f} MB", flush=True)
    if read < LEAST_CHARS_READ:
        fail(f"The workload asks for {LEAST_CHARS_READ:,} characters to be read, so these figures do not count.")


def _show_chain(chain: list[Timed], seconds: float) -> None:
    print(f"{'Longest chain':14}{'idle before':>12}{'seconds':>9}{'tokens in':>11}{'out':>7}")
    for previous, call in zip([None, *chain], chain, strict=False):
        idle = call.start - previous.end if previous else 0
        print(f"{call.step:14}{idle:12.2f}{call.end - call.start:9.2f}{call.input_tokens:11,}{call.output_tokens:7,}")
    waiting = sum(call.end - call.start for call in chain)
    print(f"{waiting:.1f} s waiting for calls, and {seconds - waiting:.1f} s in the service itself")


def _show_tokens(calls: list[Timed]) -> None:
    by_step: dict[str, list[Timed]] = defaultdict(list)
    for call in calls:
        by_step[call.step].append(call)
    print(f"\n{'All calls':14}{'calls':>12}{'':9}{'tokens in':>11}{'out':>7}")
    for step, each in by_step.items():
        tokens_in, tokens_out = sum(call.input_tokens for call in each), sum(call.output_tokens for call in each)
        print(f"{step:14}{len(each):12}{'':9}{tokens_in:11,}{tokens_out:7,}")


def _show_many(many: Cost, one: Cost, runs: int) -> None:
    print(f"\n{runs} runs at once: {many.seconds:.1f} s, {many.seconds / one.seconds:.2f} times as long as one")
    print(f"CPU for each run              {many.cpu_seconds / runs:9.2f} s")
    print(f"Memory for each further run   {(many.peak_megabytes - one.peak_megabytes) / (runs - 1):9.1f} MB")


def _show_answer(client: Client) -> None:
    started = time.monotonic()
    thread = client.research(SIMPLE_FACT, mode="answer")
    seconds, usage = time.monotonic() - started, thread.usage
    tokens = usage.input_tokens + usage.output_tokens
    print(f"\nA simple answer: {thread.status} in {seconds:.1f} s, {usage.model_calls} calls and {tokens:,} tokens")
