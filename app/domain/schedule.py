"""Asking for a refresh, now or every so often."""

from datetime import datetime

from pydantic import Field

from app.domain.notice import Notice
from app.domain.request import Budget, HttpUrl, Input

LONGEST_HOURS = 366 * 24


class RefreshRequest(Input):
    """All else is as in the thread's request."""

    budget: Budget | None = None
    """Replaces the thread's, from this refresh on. Each refresh has the whole of it."""
    webhook_url: HttpUrl | None = None
    """Replaces the thread's, from this refresh on."""


class ScheduleRequest(RefreshRequest):
    every_hours: float = Field(gt=0, le=LONGEST_HOURS, strict=True)
    """The time from one refresh to the next, and from now to the first."""


class Schedule(ScheduleRequest):
    next_at: datetime | None = None
    """Null once it has stopped."""
    failures: int = 0
    """Turns in a row that failed."""
    last_failure: Notice | None = None
    stopped: Notice | None = None
    """Why it stopped by itself."""
