"""Which worker held which run, and when, as the workers' logs tell it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from evals.harness import Process


@dataclass(frozen=True)
class Line:
    event: str
    thread_id: str
    at: float  # Unix time


def held_by(worker: Process) -> set[str]:
    """The threads that it has started and not let go of, since it was last started itself."""
    held: set[str] = set()
    for line in _lines(worker):
        match line.event:
            case "worker ready":
                held.clear()
            case "run started":
                held.add(line.thread_id)
            case "run released" | "lease lost":
                held.discard(line.thread_id)
    return held


def starts(worker: Process) -> list[Line]:
    return [line for line in _lines(worker) if line.event == "run started"]


def times_ready(worker: Process) -> int:
    return sum(line.event == "worker ready" for line in _lines(worker))


def _lines(worker: Process) -> Iterator[Line]:
    for text in worker.output().split("\n"):
        if text.startswith("{") and text.endswith("}"):
            line = json.loads(text)
            yield Line(line["event"], line.get("thread_id", ""), datetime.fromisoformat(line["timestamp"]).timestamp())
