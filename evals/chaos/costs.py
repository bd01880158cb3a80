"""What the faults cost: calls that were paid for again, and the wait for another worker."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from evals.chaos.faults import Blow
from evals.chaos.story import MARK
from evals.chaos.worker_logs import Line
from evals.workload.calls import Timed

# A run reaches a stage only when every call of the stages before is in a checkpoint.
_STAGES = {"scope": 0, "plan": 1, "search": 2, "read": 2, "evaluate": 3, "write": 4, "conclude": 5}


@dataclass(frozen=True)
class Takeover:
    seconds: float
    undisturbed: bool  # the database stayed up meanwhile, and so did some other worker


def surplus(calls: Sequence[Timed], control: Sequence[Timed], runs: int) -> list[Timed]:
    """The calls beyond those of as many undisturbed runs. A repeat counts even if its words have changed."""
    needed = Counter(_unmarked(call) for call in control for _ in range(runs))
    extra = []
    for call in calls:
        needed[request := _unmarked(call)] -= 1
        if needed[request] < 0:
            extra.append(call)
    return extra


def needless(calls: Sequence[Timed], blows: Sequence[Blow], origin: float) -> Iterator[Timed]:
    """The calls that were made again although nothing stopped their step, or although their run had moved on.

    A prompt with no mark is counted only in the surplus. `origin` is the meter's zero, in Unix time.
    """
    falls = [blow.start - origin for blow in blows if blow.fault.target == "worker"]
    outages = [(blow.start - origin, blow.end - origin) for blow in blows if blow.fault.target == "search"]
    by_run: dict[str, list[Timed]] = defaultdict(list)
    for call in calls:
        if mark := MARK.search(json.dumps(call.request)):
            by_run[mark[0].lower()].append(call)
    for run in by_run.values():
        for place, again in enumerate(run):
            if first := next((call for call in reversed(run[:place]) if call.request == again.request), None):
                # A request can reach the meter a moment after its worker fell.
                fell = any(first.start - 1 <= fall <= again.start for fall in falls)
                # A round's searches are one step, so one that an outage stops repeats those that got through.
                fell |= again.step == "search" and any(start - 1 <= first.start <= end + 1 for start, end in outages)
                moved_on = any(_STAGES.get(call.step, 0) > _STAGES.get(again.step, math.inf) for call in run[:place])
                if moved_on or not fell:
                    yield again


def takeovers(blows: Sequence[Blow], starts: Sequence[Line], workers: int) -> list[Takeover]:
    """For each run on a killed worker, the time until it started again."""
    found = []
    for kill in (blow for blow in blows if (blow.fault.action, blow.fault.target) == ("kill", "worker")):
        for thread_id in kill.threads:
            later = (line.at for line in starts if line.thread_id == thread_id and line.at > kill.start)
            if (resumed := min(later, default=math.inf)) < math.inf:
                meanwhile = Counter(
                    blow.fault.target for blow in blows if blow.start < resumed and blow.end > kill.start
                )
                found.append(
                    Takeover(resumed - kill.start, not meanwhile["PostgreSQL"] and meanwhile["worker"] < workers)
                )
    return found


def _unmarked(call: Timed) -> str:
    return MARK.sub("", json.dumps(call.request))
