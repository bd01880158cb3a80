"""The faults, and their seeded order. Those on different processes overlap."""

import random
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Literal

from evals.chaos.worker_logs import held_by, times_ready
from evals.harness import Api, Postgres, Process, Redis, Worker, wait_until
from evals.standin import StandIn, TokenQuota
from evals.standin.chat import tokens_asked

Target = Literal["worker", "API", "Redis", "PostgreSQL", "model", "search"]
Action = Literal["kill", "freeze", "restart", "flush", "fail", "limit"]

LEAST_QUOTA = 100_000  # tokens a minute; above any one call
QUOTA_SHARE = 0.7  # of what the runs have been taking
RECENT_SECONDS = 20


@dataclass(frozen=True)
class Fault:
    action: Action
    target: Target
    seconds: float  # how long the target stays down


@dataclass(frozen=True)
class Blow:
    """A fault as it fell. Times are Unix times."""

    fault: Fault
    start: float
    end: float
    threads: set[str]  # those in flight: on that worker, or on any if the target is no worker


# Action, target, and the least and most seconds down. A freeze is either well within a lease, or outlasts it.
ROUND: list[tuple[Action, Target, float, float]] = [
    ("kill", "worker", 0, 2),
    ("kill", "worker", 0, 2),
    ("freeze", "worker", 2, 6),
    ("freeze", "worker", 13, 16),
    ("restart", "worker", 0, 1),
    ("kill", "API", 0, 2),
    ("freeze", "API", 2, 10),
    ("flush", "Redis", 0, 0),
    ("restart", "Redis", 1, 6),
    ("restart", "PostgreSQL", 1, 12),
    ("kill", "PostgreSQL", 0, 3),
]
# An outage is either within a call's quick retries, or outlasts them.
SERVICE_ROUND: list[tuple[Action, Target, float, float]] = [
    ("fail", "model", 2, 6),
    ("fail", "model", 20, 40),
    ("fail", "search", 8, 25),
    ("limit", "model", 20, 40),
]


def deal(seed: int, rounds: int, *, with_services: bool = True) -> list[Fault]:
    chance, kinds = random.Random(seed), ROUND + SERVICE_ROUND if with_services else ROUND
    drawn = [each for _ in range(rounds) for each in chance.sample(kinds, len(kinds))]
    return [Fault(action, target, chance.uniform(least, most)) for action, target, least, most in drawn]


class Saboteur:
    def __init__(
        self, workers: Sequence[Worker], api: Api, redis: Redis, postgres: Postgres, standin: StandIn | None
    ) -> None:
        self._standin = standin
        self._workers = workers
        self._redis = redis
        self._processes: dict[Target, Sequence[Process]] = {
            "worker": workers,
            "API": [api],
            "Redis": [redis],
            "PostgreSQL": [postgres],
        }
        self._down: set[Process] = set()
        self._choosing = threading.Lock()

    def strike(self, faults: Sequence[Fault], gap: float, is_over: Callable[[], bool]) -> list[Blow]:
        """Start one every `gap` seconds, and return when all is up again. Each waits for a run to hit."""
        with ThreadPoolExecutor(len(faults)) as pool:
            blows = []
            for fault in faults:
                time.sleep(gap)
                blows.append(pool.submit(self._inflict, fault, is_over))
            return sorted((blow.result() for blow in blows), key=lambda blow: blow.start)

    def _inflict(self, fault: Fault, is_over: Callable[[], bool]) -> Blow:
        if self._standin and fault.target not in self._processes:
            return self._upset(self._standin, fault)
        while not (victim := self._choose(fault.target, at_once=is_over())):
            time.sleep(0.2)
        start = time.time()
        try:
            threads = self._fell(victim, fault.action)
            time.sleep(fault.seconds)
            _revive(victim, fault.action)
            return Blow(fault, start, time.time(), threads)
        finally:
            self._down.remove(victim)

    def _upset(self, standin: StandIn, fault: Fault) -> Blow:
        start, threads = time.time(), self._in_flight(None)
        if fault.action == "limit":
            standin.quota = TokenQuota(_tight_quota(standin), left=0)
            time.sleep(fault.seconds)
            standin.quota = None
        else:
            outage = standin.script("chat" if fault.target == "model" else "search", status=503)
            time.sleep(fault.seconds)
            outage.release()
        return Blow(fault, start, time.time(), threads)

    def _choose(self, target: Target, *, at_once: bool) -> Process | None:
        """The busiest one that is up."""
        with self._choosing:
            up = {each: len(self._in_flight(each)) for each in self._processes[target] if each not in self._down}
            if not up or not (at_once or any(up.values())):
                return None
            victim = max(up, key=up.__getitem__)
            self._down.add(victim)
            return victim

    def _fell(self, victim: Process, action: Action) -> set[str]:
        if action == "restart":
            threads = self._in_flight(victim)  # a worker that is asked to stop lets go of them
            victim.stop()
            return threads
        {"kill": victim.kill, "freeze": victim.freeze, "flush": self._redis.flush}[action]()
        return self._in_flight(victim)

    def _in_flight(self, victim: Process | None) -> set[str]:
        workers = [victim] if isinstance(victim, Worker) else self._workers
        return {thread_id for worker in workers for thread_id in held_by(worker)}


def _tight_quota(standin: StandIn) -> int:
    since = time.monotonic() - RECENT_SECONDS
    recent = [call for call in standin.meter.calls("chat") if call.start > since and call.status == 200]
    return max(LEAST_QUOTA, int(QUOTA_SHARE * sum(tokens_asked(call.request) for call in recent) * 60 / RECENT_SECONDS))


def _revive(victim: Process, action: Action) -> None:
    if action == "freeze":
        victim.thaw()
    elif isinstance(victim, Worker):
        before = times_ready(victim)
        victim.start()
        wait_until(lambda: times_ready(victim) > before, f"a worker to be ready; see {victim.log}")
    elif action != "flush":
        victim.start()
