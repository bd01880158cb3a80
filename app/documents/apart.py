"""Reading a file within limits: in a process of its own, so that one that is slow, huge or crashes its reader costs
only itself, and with a time at which slow, optional work such as OCR must stop.
"""

import asyncio
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from app.cpu import Crashed, OutOfTime, confined
from app.documents.files import is_text
from app.domain.errors import TooLarge, UnreadableFile

T = TypeVar("T")

MB = 2**20
SLIGHT_BYTES = 64 * 1024  # so little plain text cannot take long, and is read sooner than a process starts

_DEADLINE = ContextVar("deadline", default=math.inf)


def seconds_for(size: int) -> int:
    return min(60 + 60 * size // MB, 1_200)


def memory_for(size: int) -> int:
    return min(1_024 * MB + 50 * size, 4_096 * MB)


def is_slight(name: str, size: int) -> bool:
    return is_text(name) and size <= SLIGHT_BYTES


async def read_apart(name: str, size: int, read: Callable[[], T], *, in_thread: bool) -> T:
    """Raises what `read` does, and TooLarge or UnreadableFile if it passes a cap or crashes."""
    if in_thread:
        return await asyncio.to_thread(read)
    seconds, memory = seconds_for(size), memory_for(size)
    try:
        return await confined(seconds, memory, read)
    except OutOfTime as error:
        raise TooLarge(f"{name} cannot be read: it takes longer than the limit of {seconds:,} s") from error
    except MemoryError as error:
        raise TooLarge(
            f"{name} cannot be read: it needs more than the limit of {memory // MB:,} MB of memory"
        ) from error
    except Crashed as error:
        raise UnreadableFile(f"{name} cannot be read: it is damaged or too large, and crashed its reader") from error


@contextmanager
def hurried(seconds: float) -> Iterator[None]:
    """Holds for every file that is read within, those in an archive or a message too."""
    token = _DEADLINE.set(time.monotonic() + seconds)
    try:
        yield
    finally:
        _DEADLINE.reset(token)


def is_late() -> bool:
    return time.monotonic() >= _DEADLINE.get()
