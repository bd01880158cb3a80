"""Waiting for an outside service. A limit or an outage delays a run, and no step needs to know."""

import time
from contextlib import AbstractAsyncContextManager, nullcontext
from contextvars import ContextVar
from typing import Literal

Reason = Literal["rate_limit", "outage"]


class Waiter:
    """Whoever a call to a service is made for. This one is outside any run; `app.runs` has the other."""

    @property
    def began(self) -> float:
        return time.time()

    def waiting(self, service: str, reason: Reason, message: str) -> AbstractAsyncContextManager[None]:
        """Around a short wait. The run's clock stops and, if the wait lasts, its thread says what it waits for."""
        return nullcontext()


# Services' clients are shared by all runs, and lie many calls below the one that they serve.
current_run: ContextVar[Waiter] = ContextVar("current_run", default=Waiter())  # noqa: B039 - it has no state
