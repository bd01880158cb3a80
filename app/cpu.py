"""Work whose cost a caller's input decides. A thread cannot be stopped, so it runs in a process, against a timer."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar, TypeVarTuple

from anyio import to_process

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")


class OutOfTime(Exception):
    """The work used up its seconds."""


async def within_cpu(seconds: float, work: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    """Raises OutOfTime. The seconds are the processor's, so a busy machine changes no outcome."""
    return await to_process.run_sync(_timed, seconds, work, arguments, cancellable=True)


def holds_within(seconds: float, test: Callable[[], bool]) -> bool:
    """For a part of such work, with a timer of its own: false if it takes too long to tell."""
    try:
        with _alarm(signal.ITIMER_VIRTUAL, signal.SIGVTALRM, seconds, TimeoutError):
            return test()
    except TimeoutError:
        return False


def _timed(seconds: float, work: Callable[[*Arguments], T], arguments: tuple[*Arguments]) -> T:
    with _alarm(signal.ITIMER_PROF, signal.SIGPROF, seconds, OutOfTime):
        return work(*arguments)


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
