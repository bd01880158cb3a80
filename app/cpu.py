"""Work whose cost a caller's input decides. A thread cannot be stopped, so it runs in a process, against a timer."""

import gc
import math
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar, TypeVarTuple

from anyio import BrokenWorkerProcess, CapacityLimiter, to_process

if sys.platform != "win32":
    import resource

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

_IDLE_SECONDS = 30


class Crashed(Exception):
    """The work ended its process."""


class OutOfTime(Exception):
    """The work used up its seconds."""


async def within_cpu(seconds: float, work: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    """Raises OutOfTime. The seconds are the processor's, so a busy machine changes no outcome."""
    return await to_process.run_sync(_timed, seconds, work, arguments, cancellable=True)


async def confined(seconds: float, memory: int, work: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    """For native code, which no signal interrupts: the system ends the process.

    Raises OutOfTime, MemoryError or Crashed. The caller decides how many run at once.
    """
    for _ in range(2):  # the process may have been ending anyway, or been ended for another's sake
        started = time.monotonic()
        try:
            return await to_process.run_sync(
                _limited, seconds, memory, work, arguments, cancellable=True, limiter=CapacityLimiter(1)
            )
        except BrokenWorkerProcess as error:
            if time.monotonic() - started >= seconds:
                raise OutOfTime from error
    raise Crashed


def holds_within(seconds: float, test: Callable[[], bool]) -> bool:
    """For a part of such work, with a timer of its own: false if it takes too long to tell."""
    try:
        with _alarm(signal.ITIMER_VIRTUAL, signal.SIGVTALRM, seconds, TimeoutError):
            return test()
    except TimeoutError:
        return False


def _timed(seconds: float, work: Callable[[*Arguments], T], arguments: tuple[*Arguments]) -> T:
    signal.alarm(0)  # that `_at_work` may have left
    with _alarm(signal.ITIMER_PROF, signal.SIGPROF, seconds, OutOfTime):
        return work(*arguments)


def _limited(seconds: float, memory: int, work: Callable[[*Arguments], T], arguments: tuple[*Arguments]) -> T:
    if sys.platform == "win32":  # which has no such limits
        return work(*arguments)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # or NumPy sets memory aside for every core
    gc.set_threshold(100_000)
    with (
        _at_work(),
        _limit(resource.RLIMIT_CORE, 0),
        _limit(resource.RLIMIT_CPU, math.ceil(time.process_time() + seconds)),
        _limit(resource.RLIMIT_DATA, memory),
    ):
        return work(*arguments)


@contextmanager
def _at_work() -> Iterator[None]:
    """A process that is then left idle ends, and so gives its memory back."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for its parent to handle
    signal.alarm(0)
    try:
        yield
    finally:
        signal.alarm(_IDLE_SECONDS)


@contextmanager
def _limit(kind: int, most: int) -> Iterator[None]:
    before = resource.getrlimit(kind)
    with suppress(ValueError):  # the system's own limit is lower
        resource.setrlimit(kind, (most, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(kind, before)


@contextmanager
def _alarm(timer: int, number: int, seconds: float, error: type[Exception]) -> Iterator[None]:
    """A signal interrupts even a regular expression in mid-match."""

    def ring(*_: object) -> None:
        raise error

    signal.signal(number, ring)
    signal.setitimer(timer, seconds)
    try:
        yield
    finally:
        signal.setitimer(timer, 0)
