"""What is posted to a request's `webhook_url`."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel

from app.domain.thread import Status


class WebhookBody(BaseModel):
    """A thread needs input, or has ended. `timestamp` is when that happened, and the same at every attempt."""

    type: Literal["thread.needs_input", "thread.completed", "thread.incomplete", "thread.failed", "thread.cancelled"]
    timestamp: datetime
    thread_id: str
    run_id: str
    event_id: int
    status: Status
    metadata: dict[str, Any]
