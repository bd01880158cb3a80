"""Waiting for an outside service. A limit or an outage delays a run, and no step needs to know."""

import time
from contextlib import AbstractAsyncContextManager, nullcontext
from contextvars import ContextVar
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel

from app.domain.errors import ModelError, ProviderError, ResearchError
from app.domain.strings import Text

Reason = Literal["rate_limit", "outage"]


class Waiting(BaseModel):
    """The service that a run waits for."""

    service: Text
    reason: Reason
    message: Text
    since: datetime
    until: datetime | None = None  # when it will stop waiting; null for a pause or a place in line


class ServiceDown(ResearchError):
    """The quick retries are used up, and the fault is the service's and not the call's, so waiting may cure it."""

    retryable = True

    def __init__(self, message: str, reason: Reason = "outage", retry_after: float | None = None) -> None:
        super().__init__(message)
        self.reason = reason
        self.retry_after = retry_after


class ModelDown(ServiceDown, ModelError):
    pass


class ProviderDown(ServiceDown, ProviderError):
    pass


class Postponed(Exception):
    """The run gives up its worker, to go on later. Not a `ResearchError`, so that no step handles it."""


class LongLine(Exception):
    """A call's turn at a service that is well has not come in good time. `relying_on` makes it Postponed."""


class Waiter:
    """Whoever a call to a service is made for. This one is outside any run, and sits out no outage."""

    hold_seconds: float | None = None  # the seconds for which it keeps its worker in a model's line

    @property
    def began(self) -> float:
        return time.time()

    def waiting(self, service: str, reason: Reason, message: str) -> AbstractAsyncContextManager[None]:
        """Around a short wait. The run's clock stops and, if the wait lasts, its thread says what it waits for."""
        return nullcontext()

    def relying_on(self, service: str) -> AbstractAsyncContextManager[None]:
        """Around a paid call, which may then end before the run is postponed for any other.

        Its ServiceDown becomes Postponed, unless the run has waited for this service as long as it may.
        """
        return nullcontext()

    def is_waiting_out(self, service: str) -> bool:
        """Whether the run was postponed for this service, which has not answered since."""
        return False

    async def answered(self, service: str) -> None:
        """Any outage of this service is over."""

    def keep(self, key: str, reply: Any) -> None:
        """A step that is postponed starts again. With this JSON, it need not pay again for the calls that it made."""

    def recall(self, key: str) -> Any:
        """What was kept before the run was last postponed, or None."""


# Services' clients are shared by all runs, and lie many calls below the one that they serve.
current_run: ContextVar[Waiter] = ContextVar("current_run", default=Waiter())  # noqa: B039 - it has no state
