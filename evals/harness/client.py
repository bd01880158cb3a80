"""The few calls that evaluations make to a running server."""

from typing import Any

import httpx
from httpx_sse import connect_sse

from app.domain.thread import FINAL_STATUSES, Thread


class Client(httpx.Client):
    def __init__(self, url: str) -> None:
        super().__init__(base_url=url, timeout=120, trust_env=False)

    def start(self, query: str, **fields: Any) -> Thread:
        return _thread(self.post("/research", json={"query": query, "clarify": False, **fields}))

    def wait_for_event(self, thread: Thread, name: str) -> bool:
        """False if the run ends without one."""
        with connect_sse(self, "GET", f"/threads/{thread.thread_id}/events") as stream:
            return any(event.event == name for event in stream.iter_sse())

    def ending(self, thread: Thread) -> Thread:
        while thread.status not in FINAL_STATUSES:
            thread = _thread(self.get(f"/threads/{thread.thread_id}", params={"wait": 30}))
        return thread

    def research(self, query: str, **fields: Any) -> Thread:
        return self.ending(self.start(query, **fields))

    def refresh(self, thread: Thread) -> Thread:
        return self.ending(_thread(self.post(f"/threads/{thread.thread_id}/refresh")))


def _thread(response: httpx.Response) -> Thread:
    return Thread.model_validate_json(response.raise_for_status().content)
