"""Stages the trial, and says what came of it."""

import shutil
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from evals.chaos.faults import deal
from evals.chaos.trial import hold_trial
from evals.chaos.verdict import problems, show
from evals.datasets import fail
from evals.standin import StandIn
from evals.workload.stage import Metered, OtherServer, OwnServer, production


def main(
    seed: Annotated[int, typer.Option(help="Fixes the faults' order and lengths, though not where they fall.")] = 0,
    runs: Annotated[int, typer.Option(min=1, help="They arrive evenly while the faults last.")] = 100,
    rounds: Annotated[int, typer.Option(min=1, help="How often each kind of fault is dealt.")] = 2,
    gap: Annotated[float, typer.Option(min=0, help="Seconds from one fault to the next.")] = 6,
    workers: Annotated[int, typer.Option(min=1)] = 3,
    time_scale: Annotated[float, typer.Option(min=0, help="A factor on the stand-in's latencies.")] = 1,
    server: Annotated[
        str | None, typer.Option(help="Another metered server on loopback. It is dealt no faults.")
    ] = None,
    logs: Annotated[Path | None, typer.Option(file_okay=False, help="Keep the processes' logs here.")] = None,
) -> None:
    """Fail unless every run ends with the report and the events of an undisturbed one, at no needless cost."""
    with ExitStack() as stack:
        standin = None if server else stack.enter_context(StandIn(time_scale=time_scale))
        metered: Metered = OwnServer(standin) if standin else OtherServer(str(server))
        faults = deal(seed, rounds, with_services=standin is not None)
        stage = deployment, _, _ = stack.enter_context(production(metered.environment))
        if logs:
            stack.callback(shutil.copytree, deployment.folder, logs, dirs_exist_ok=True)
        trial = hold_trial(stage, metered, faults, runs=runs, gap=gap, workers=workers, standin=standin)
    # Our own meter keeps the monotonic clock, and another counts from its reset.
    origin = trial.began if server else time.time() - time.monotonic()
    show(trial)
    if found := problems(trial, origin):
        fail("\n".join(["", *found]))
    print("\nEvery run has the report and the events of the undisturbed one, and only calls in flight were repeated.")
