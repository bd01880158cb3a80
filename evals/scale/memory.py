"""Whether a server's memory levels off over many runs."""

import statistics
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from evals.harness import Deployment
from evals.harness.client import Client
from evals.responder import WORKLOAD_QUERY
from evals.standin import StandIn
from evals.workload.pages import generated_corpus

AT_ONCE = 4
RUNS_TO_A_SAMPLE = 20
MOST_MB_A_RUN = 0.05


def measure_memory(runs: int) -> list[str]:
    """Embedded, so that one process is both API and worker. The pages keep changing, as real runs' do."""
    sizes: dict[int, float] = {}
    with StandIn() as standin, TemporaryDirectory() as folder, Deployment(Path(folder), standin.environment) as server:
        api = server.api()
        with Client(api.url) as client, ThreadPoolExecutor(AT_ONCE) as pool:
            for done in range(AT_ONCE, max(runs, 3 * RUNS_TO_A_SAMPLE) + 1, AT_ONCE):
                standin.corpus = generated_corpus(seed=done)
                standin.meter.reset()
                if set(pool.map(_use, [client] * AT_ONCE)) != {"completed"}:
                    return ["A run did not complete."]
                if done % RUNS_TO_A_SAMPLE == 0:
                    sizes[done] = psutil.Process(api.pid).memory_info().rss / 1e6
                    print(f"After {done:5,} runs {sizes[done]:8.1f} MB", flush=True)
    later = list(sizes)[len(sizes) // 2 :]
    growth = statistics.linear_regression(later, [sizes[done] for done in later]).slope
    print(f"Growth over the second half: {growth:.3f} MB a run")
    return [] if growth <= MOST_MB_A_RUN else [f"Memory still grows by over {MOST_MB_A_RUN} MB a run."]


def _use(client: Client) -> str:
    thread = client.start(WORKLOAD_QUERY)
    for part in ("events", "report?format=html"):
        client.get(f"/threads/{thread.thread_id}/{part}")
    return client.ending(thread).status
