"""Research a question, check it again whenever Enter is pressed, and leave it on a daily schedule.

    python examples/monitor.py "What does the Arnholt ferry cost?"

RESEARCH_SERVER and RESEARCH_API_KEY name the server. End the input (Ctrl-D) to set the schedule and leave.
"""

import os
import sys
from typing import Any

import httpx

key = os.environ.get("RESEARCH_API_KEY")
api = httpx.Client(
    base_url=os.environ.get("RESEARCH_SERVER", "http://127.0.0.1:8000"),
    headers={"Authorization": f"Bearer {key}"} if key else {},
    timeout=90,
)


def call(method: str, path: str, **options: Any) -> Any:
    response = api.request(method, path, **options)
    if response.is_error:
        sys.exit(response.json()["detail"])
    return response.json()


def finished(thread: Any) -> Any:
    while thread["status"] in ("queued", "running"):
        thread = call("GET", f"/threads/{thread['thread_id']}", params={"wait": 60})
    for warning in thread["warnings"]:
        print(f"Warning: {warning['message']}", file=sys.stderr)
    if thread["report"] is None:
        sys.exit(thread["error"]["message"] if thread["error"] else thread["status"])
    return thread


thread = finished(call("POST", "/research", json={"query": sys.argv[1], "clarify": False}))
path = f"/threads/{thread['thread_id']}"
print(thread["report"]["markdown"], "Press Enter to check it again.", sep="\n", flush=True)

for _ in sys.stdin:
    changes = finished(call("POST", f"{path}/refresh"))["report"]["changes"]
    for change in changes:
        print(f"{change['kind']}: {change['url']}\n  before: {change['before']}\n  after: {change['after']}")
    print(f"Changes: {len(changes)}", flush=True)

# Add "webhook_url" to be sent `thread.changed` on the days when something has.
schedule = call("PUT", f"{path}/schedule", json={"every_hours": 24})["schedule"]
print(f"The next refresh is at {schedule['next_at']}. DELETE {path}/schedule ends them.")
