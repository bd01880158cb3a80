"""A large table on two workers, one of which is killed, while another tenant asks questions."""

import re
import time
from collections import Counter
from contextlib import ExitStack
from typing import Annotated

import psutil
import typer
from httpx_sse import connect_sse

from app.domain.table import ResearchTable
from evals.datasets import fail
from evals.harness import Deployment
from evals.harness.client import Client
from evals.standin import Call, StandIn
from evals.workload.stage import production

WORKERS = 2
CALLS_FOR_A_ROW = 3
LONGEST_TURN_SECONDS = 2
KILL_AT = 0.4  # of the rows
VISITS_AT = (0.1, 0.25, KILL_AT, 0.6, 0.8)
LONGEST_SECONDS = 3_600
_QUESTION = "Which setting aborts a statement that waits too long for a lock?"
_MARK = re.compile(rb"case-(\d+)-")


def main(
    rows: Annotated[int, typer.Option(min=100, max=5_000)] = 1_000,
    time_scale: Annotated[float, typer.Option(min=0, help="A factor on the stand-in's latencies.")] = 1,
) -> None:
    """Fail if a row is lost or run twice, or another tenant's run waits for the table."""
    with ExitStack() as stack:
        standin = stack.enter_context(StandIn(time_scale=time_scale))
        deployment, _, _ = stack.enter_context(production(standin.environment))
        url = deployment.start(WORKERS).url
        owner, visitor = (stack.enter_context(_client(deployment, url, tenant)) for tenant in ("owner", "visitor"))
        visitor.research(_QUESTION, mode="answer")  # the workers are up
        started = time.monotonic()
        path = _start(owner, rows)
        waits = []
        for share in VISITS_AT:
            _wait_for(owner, path, share * rows)
            if share == KILL_AT:
                deployment.workers[0].kill()
                deployment.worker()
            waits.append(_turn(visitor))
        _wait_for(owner, path, rows)
        seconds = time.monotonic() - started
        table = ResearchTable.model_validate_json(owner.get(path, params={"wait": 30}).content)
        runs = owner.get("/usage").raise_for_status().json()["usage"][0]["runs"]
        taken_over = sum(process.output().count("lease ran out") for process in deployment.workers)
        cpu = sum(sum(psutil.Process(each.pid).cpu_times()[:2]) for each in deployment.workers[1:])
    print(f"Time                    {seconds:.0f} s for {rows:,} rows; load average {psutil.getloadavg()[0]:.1f}")
    print(f"CPU                     {cpu:.0f} s in the two workers that were not killed")
    print(f"Another tenant's runs   started after {', '.join(f'{each:.2f}' for each in waits)} s")
    missed = _faults(table, runs, taken_over, standin.meter.calls("chat"))
    if missed or max(waits) > LONGEST_TURN_SECONDS:
        fail("A target was missed.")


def _client(deployment: Deployment, url: str, tenant: str) -> Client:
    client = Client(url)
    client.headers["Authorization"] = f"Bearer {deployment.run('keys', 'create', tenant).stdout.strip()}"
    return client


def _start(client: Client, rows: int) -> str:
    given = [{"input": {"label": f"case-{number}-"}} for number in range(rows)]
    request = {"query": _QUESTION, "rows": given, "columns": {"setting": {"type": "string"}}}
    return client.post("/tables", json=request).raise_for_status().headers["Location"]


def _wait_for(client: Client, path: str, rows: float) -> None:
    deadline = time.monotonic() + LONGEST_SECONDS
    while time.monotonic() < deadline:
        table = ResearchTable.model_validate_json(client.get(path, params={"wait": 1, "limit": 0}).content)
        if table.counts.ended >= rows:
            return
    fail("The table stopped moving.")


def _turn(client: Client) -> float:
    """Seconds from sending a request to hearing that it runs."""
    asked = time.monotonic()
    thread = client.start(_QUESTION, mode="answer")
    with connect_sse(client, "GET", f"/threads/{thread.thread_id}/events") as source:
        next(each for each in source.iter_sse() if each.event == "status" and each.json()["status"] == "running")
    return time.monotonic() - asked


def _faults(table: ResearchTable, runs: int, taken_over: int, calls: list[Call]) -> bool:
    """A row that was taken over may repeat the one call that it had in flight, and no other row any."""
    whole = sum(row.status == "completed" and bool(row.cells["setting"].evidence) for row in table.rows)
    threads = len({row.thread_id for row in table.rows})
    by_row = Counter(int(found[1]) for call in calls if (found := _MARK.search(call.body)))
    extra = Counter(by_row[number] - CALLS_FOR_A_ROW for number in range(len(table.rows)))
    print(f"Rows with a quote       {whole:,}, in {threads:,} threads and {runs:,} runs; the table is {table.status}")
    print(f"Runs taken over         {taken_over}")
    print(f"Model calls             {by_row.total():,}; {extra[1]} rows repeated one, and {extra[0]:,} none")
    is_once = whole == threads == runs == len(table.rows) == extra[0] + extra[1]
    return not (is_once and table.status == "completed" and extra[1] <= taken_over and taken_over)
