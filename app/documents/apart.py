"""Reading a file in a process of its own, so that one that is slow, huge or crashes its reader costs only itself."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from app.cpu import Crashed, OutOfTime, confined
from app.documents.files import is_text
from app.domain.errors import TooLarge, UnreadableFile

T = TypeVar("T")

MB = 2**20
SLIGHT_BYTES = 64 * 1024  # so little plain text cannot take long, and is read sooner than a process starts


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
