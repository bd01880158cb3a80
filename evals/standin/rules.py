"""Scripted replies and faults."""

import asyncio
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any

from evals.standin.calls import Call, Chunk, Response, Route, refusal


@dataclass
class Rule:
    """Picks calls, and says what happens to them. With only `hang`, a call gets its usual answer once released."""

    route: Route
    match: str | Callable[[Call], bool] = ""  # text in the call's path or body, or a predicate
    skip: int = 0  # leave this many matching calls alone first
    every: int = 1  # then take every nth
    times: int | None = None  # at most this many

    status: int | None = None
    headers: dict[str, str] = field(default_factory=dict)
    body: Any = None  # as for `Response`; an error status has a default
    stream: Sequence[Chunk] = ()
    hang: bool = False  # until `release()`
    drop: bool = False  # close the connection with no answer

    taken: list[Call] = field(default_factory=list, init=False)
    _matches: int = field(default=0, init=False)
    _released: threading.Event = field(default_factory=threading.Event, init=False)

    def release(self) -> None:
        """Let hanging calls go on, and take no more."""
        self._released.set()

    async def reached(self, calls: int = 1, timeout: float = 60) -> None:
        """Wait until the rule has taken this many calls."""
        async with asyncio.timeout(timeout):
            while len(self.taken) < calls:
                await asyncio.sleep(0.01)

    def takes(self, call: Call) -> bool:
        if call.route != self.route or self._released.is_set() or len(self.taken) == self.times:
            return False
        if not (call.mentions(self.match) if isinstance(self.match, str) else self.match(call)):
            return False
        self._matches += 1
        if self._matches <= self.skip or (self._matches - self.skip) % self.every:
            return False
        self.taken.append(call)
        return True

    def answer(self, usual: Callable[[], Response]) -> Response | None:
        """None drops the connection."""
        if self.hang:
            self._released.wait()
        if self.drop:
            return None
        if self.stream:
            return Response(None, stream=self.stream)
        if self.status is None and self.body is None:
            return usual()
        status = self.status or HTTPStatus.OK
        body = refusal(status, f"Scripted status {status}").body if self.body is None else self.body
        return Response(body, status, self.headers)
