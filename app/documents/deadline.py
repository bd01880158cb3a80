"""When a reader must stop its slow, optional work, such as OCR, and give what it has."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_DEADLINE = ContextVar("deadline", default=math.inf)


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
