"""One run in peace, and then many under the faults."""

import asyncio
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from evals.chaos.caller import Caller
from evals.chaos.faults import Blow, Fault, Saboteur
from evals.chaos.story import Story
from evals.chaos.worker_logs import Line, starts
from evals.datasets import fail
from evals.harness import Deployment, Postgres, Redis
from evals.standin import StandIn
from evals.workload.calls import Timed
from evals.workload.stage import Metered

HUNG_AFTER_SECONDS = 120  # with no event on any stream; then the runs that are left count as hung


@dataclass(frozen=True)
class Trial:
    control: Story
    control_calls: list[Timed]
    began: float  # Unix time
    stories: list[Story]
    calls: list[Timed]
    blows: list[Blow]
    starts: list[Line]
    workers: int
    stored_threads: int
    refusals: Counter[int | None]  # by status
    dead: list[str]  # the processes that are not running at the end


def hold_trial(
    stage: tuple[Deployment, Postgres, Redis],
    metered: Metered,
    faults: Sequence[Fault],
    *,
    runs: int,
    gap: float,
    workers: int,
    standin: StandIn | None = None,
) -> Trial:
    """Faults of the model and of search need the `standin` behind `metered`."""
    deployment, postgres, redis = stage
    api = deployment.start(workers)
    metered.reset()
    control, control_calls = _undisturbed(api.url), metered.calls()
    metered.reset()
    began, stories = time.time(), [Story(number) for number in range(1, runs + 1)]
    saboteur = Saboteur(deployment.workers, api, redis, postgres, standin)
    blows = asyncio.run(_under_faults(api.url, stories, saboteur, faults, gap))
    return Trial(
        control=control,
        control_calls=control_calls,
        began=began,
        stories=stories,
        calls=metered.calls(),
        blows=blows,
        starts=[line for worker in deployment.workers for line in starts(worker)],
        workers=workers,
        stored_threads=asyncio.run(_count_threads(api.url)),
        refusals=Counter(call.status for call in standin.meter.calls() if call.status != 200) if standin else Counter(),
        dead=[process.log.stem for process in deployment.processes if not process.running],
    )


def _undisturbed(url: str) -> Story:
    control = Story(0)
    asyncio.run(_play(url, [control], 0))
    if problem := control.problem(control):
        fail(f"Even with no fault the run went wrong: {problem}")
    return control


async def _under_faults(
    url: str, stories: list[Story], saboteur: Saboteur, faults: Sequence[Fault], gap: float
) -> list[Blow]:
    played = asyncio.create_task(_play(url, stories, gap * len(faults) / len(stories)))
    blows, _ = await asyncio.gather(asyncio.to_thread(saboteur.strike, faults, gap, played.done), played)
    return blows


async def _play(url: str, stories: list[Story], pause: float) -> None:
    """A slow machine only takes longer, since the wait goes on while any run moves."""
    playing = []
    for story in stories:
        playing.append(asyncio.create_task(story.play(url)))
        await asyncio.sleep(pause)
    heard = -1
    while heard < (heard := sum(len(story.events) for story in stories)):
        done, _ = await asyncio.wait(playing, timeout=HUNG_AFTER_SECONDS)
    for task in done:
        task.result()


async def _count_threads(url: str) -> int:
    count = 0
    place: dict[str, str] = {}
    async with Caller(url) as caller, asyncio.timeout(HUNG_AFTER_SECONDS):
        while True:
            page = (await caller.call("GET", "/threads", params=place)).json()
            count += len(page["threads"])
            if not page["next_cursor"]:
                return count
            place["cursor"] = page["next_cursor"]
