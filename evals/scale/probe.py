"""Times `GET /threads/{id}`. It runs in a process of its own, so that it does not wait behind the streams' readers."""

import random
import time

import httpx

from app.domain.thread import FINAL_STATUSES

PAUSE_SECONDS = 0.1  # well within a tenant's rate


def probe(url: str, key: str, thread_ids: list[str], longest: float) -> list[float]:
    """The seconds of each request, for threads drawn at random, until the last of them has ended."""
    chance, seconds, deadline = random.Random(0), [], time.monotonic() + longest
    with httpx.Client(base_url=url, headers={"Authorization": f"Bearer {key}"}, timeout=60, trust_env=False) as client:
        while time.monotonic() < deadline:
            for thread_id in [*chance.choices(thread_ids, k=9), thread_ids[-1]]:
                time.sleep(PAUSE_SECONDS)
                response = client.get(f"/threads/{thread_id}").raise_for_status()
                seconds.append(response.elapsed.total_seconds())
            if response.json()["status"] in FINAL_STATUSES:
                break
    return seconds
