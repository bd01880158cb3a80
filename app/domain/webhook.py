"""What is posted to a request's `webhook_url`."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel

from app.domain.thread import Status


class WebhookBody(BaseModel):
    """What happened to a thread. `timestamp` is when, and the same at every attempt."""

    type: Literal[
        "thread.needs_input",
        "thread.completed",
        "thread.incomplete",
        "thread.failed",
        "thread.cancelled",
        "thread.changed",
        "thread.schedule_stopped",
    ]
    timestamp: datetime
    thread_id: str
    run_id: str
    event_id: int
    status: Status
    metadata: dict[str, Any]
