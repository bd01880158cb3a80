"""The pace of calls to an outside service. All runs share it, on every worker, and the oldest run goes first."""

import asyncio
import math
import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from hashlib import sha256
from typing import Protocol, TypeVar

from pydantic import BaseModel

from app.domain.waiting import current_run

T = TypeVar("T")

LONGEST_HOLD_SECONDS = 60  # a run that has to wait longer should give up its worker
FIRST_GAP_SECONDS = 0.1
LONGEST_GAP_SECONDS = 10
GAP_AFTER_AN_ANSWER = 0.89  # against doubling at a refusal, this settles at six answers for each
BARE_REPLIES_TO_FORGET = 4  # a quota; some kinds of reply never tell of it
LOOK_AGAIN_SECONDS = 0.5  # other workers change the state too

_SECONDS_IN = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400}
_DURATION = re.compile(r"(\d+(?:\.\d+)?)(ms|[smhd])")


class Quota(BaseModel):
    """A service's allowance of tokens or requests, which refills evenly."""

    size: float | None = None
    per_second: float = 0
    left: float = 0
    corrected_by: float = 0  # the sum of what headers have changed in `left`

    def refill(self, seconds: float) -> None:
        if self.size:
            self.left = min(self.size, self.left + seconds * self.per_second)

    def seconds_until(self, amount: float) -> float:
        return (min(amount, self.size) - self.left) / self.per_second if self.size else 0

    def take(self, amount: float) -> float:
        """Gives what is then left by our own count alone, for `correct`."""
        self.left -= amount
        return self.left - self.corrected_by

    def correct(self, counted: float, headers: Mapping[str, str], kind: str) -> None:
        """Headers tell of the moment when their call arrived, so what was taken since then still comes off."""
        try:
            size, left = (float(headers[f"x-ratelimit-{name}-{kind}"]) for name in ("limit", "remaining"))
        except (KeyError, ValueError):
            return
        if not 0 <= left <= size < math.inf or not size:
            return
        reset = headers.get(f"x-ratelimit-reset-{kind}", "")
        seconds = sum(float(number) * _SECONDS_IN[unit] for number, unit in _DURATION.findall(reset))
        is_by_the_minute = seconds <= 61 or left == size
        self.size, self.per_second = size, size / 60 if is_by_the_minute else (size - left) / seconds
        self.left = min(size, self.left + left - counted - self.corrected_by)
        self.corrected_by = left - counted


@dataclass(frozen=True)
class Permit:
    """One call's leave to go, with the quotas as they were counted then."""

    at: float
    tokens: float
    requests: float


class PaceState(BaseModel):
    at: float = 0  # times are the store's
    tokens: Quota = Quota()
    requests: Quota = Quota()
    corrected_at: float = 0
    bare_replies: int = 0  # in a row, with no headers about limits
    not_before: float = 0
    gap: float = 0  # between calls: what is learned from refusals alone
    refused_at: float = 0
    has_answered: bool = False
    oldest_waiting: float = math.inf  # when that run began
    oldest_waiting_until: float = 0

    model_config = {"ser_json_inf_nan": "constants"}

    def move_to(self, now: float) -> None:
        for quota in (self.tokens, self.requests):
            quota.refill(max(now - self.at, 0))
        self.at = now
        if now > self.oldest_waiting_until:
            self.oldest_waiting = math.inf

    def ask(self, began: float, tokens: int, least_gap: float) -> Permit | float:
        """A turn, or the seconds after which to ask again."""
        if began > self.oldest_waiting:
            return LOOK_AGAIN_SECONDS / 4
        wait = max(self.not_before - self.at, self.tokens.seconds_until(tokens), self.requests.seconds_until(1))
        if wait > 0:
            self.oldest_waiting, self.oldest_waiting_until = began, self.at + 2 * LOOK_AGAIN_SECONDS
            return min(wait, LOOK_AGAIN_SECONDS)
        self.oldest_waiting, self.not_before = math.inf, self.at + max(self.gap, least_gap)
        return Permit(self.at, self.tokens.take(tokens), self.requests.take(1))

    def note_answer(self, turn: Permit, headers: Mapping[str, str]) -> None:
        self.has_answered = True
        self.gap = self.gap * GAP_AFTER_AN_ANSWER if self.gap > FIRST_GAP_SECONDS / 4 else 0
        self._correct(turn, headers)

    def note_refusal(self, turn: Permit, headers: Mapping[str, str], wait: float | None) -> None:
        if turn.at > self.refused_at:  # calls that left together count as one refusal
            self.gap = min(max(2 * self.gap, FIRST_GAP_SECONDS), wait or math.inf, LONGEST_GAP_SECONDS)
            self.refused_at = self.at
        self.hold(wait or self.gap)
        self._correct(turn, headers)

    def hold(self, seconds: float) -> None:
        if seconds <= LONGEST_HOLD_SECONDS:
            self.not_before = max(self.not_before, self.at + seconds)

    def _correct(self, turn: Permit, headers: Mapping[str, str]) -> None:
        self.bare_replies = 0 if any(name.startswith("x-ratelimit-") for name in headers) else self.bare_replies + 1
        if self.bare_replies >= BARE_REPLIES_TO_FORGET:
            self.tokens.size = self.requests.size = None
        elif not self.bare_replies and turn.at >= self.corrected_at:
            self.corrected_at = turn.at
            self.tokens.correct(turn.tokens, headers, "tokens")
            self.requests.correct(turn.requests, headers, "requests")


class PaceStore(Protocol):
    async def change(self, name: str, change: Callable[[PaceState], T]) -> T:
        """Apply `change` to the state as of now, atomically. It may be tried on several copies. Never raises."""


class LocalPaces:
    """The store for one process."""

    def __init__(self) -> None:
        self.states: dict[str, PaceState] = {}

    async def change(self, name: str, change: Callable[[PaceState], T]) -> T:
        state = self.states.get(name) or self.states.setdefault(name, PaceState())
        state.move_to(time.time())
        return change(state)


def pace_name(*parts: str) -> str:
    """What was learned of one address or account says nothing of another. The parts may be secret."""
    return sha256(repr(parts).encode()).hexdigest()[:24]


@dataclass(frozen=True, order=True)
class _Caller:
    began: float
    tokens: int = field(compare=False)
    turn: asyncio.Future[Permit] = field(compare=False)


class Pace:
    """One process's line for one service. `name` is the same on every worker, and `label` is for people."""

    def __init__(self, store: PaceStore, name: str, label: str, seconds_between_calls: float = 0) -> None:
        self.label = label
        self.reason = f"Calls to {label} are kept within its rate limit."
        self.has_answered = False  # any worker, as of the last turn
        self._store = store
        self._name = name
        self._least_gap = seconds_between_calls
        self._line: list[_Caller] = []
        self._news: list[Callable[[PaceState], None]] = []
        self._stirred = asyncio.Event()
        self._serving: asyncio.Task[None] | None = None

    async def take(self, tokens: int = 0) -> Permit:
        """Wait until a call may go."""
        run = current_run.get()
        caller = _Caller(run.began, tokens, asyncio.get_running_loop().create_future())
        self._line.append(caller)
        self._stir()
        try:
            async with run.waiting(self.label, "rate_limit", self.reason):
                return await caller.turn
        finally:
            self._line.remove(caller)
            self._stirred.set()

    def answered(self, turn: Permit, headers: Mapping[str, str]) -> None:
        self.has_answered = True
        self._tell(partial(PaceState.note_answer, turn=turn, headers=headers))

    def refused(self, turn: Permit, headers: Mapping[str, str], wait: float | None) -> None:
        """The service said to slow down, perhaps for how long."""
        self._tell(partial(PaceState.note_refusal, turn=turn, headers=headers, wait=wait))

    def hold(self, seconds: float) -> None:
        """Let no call go for so long. A hold above LONGEST_HOLD_SECONDS is ignored."""
        self._tell(partial(PaceState.hold, seconds=seconds))

    def _tell(self, news: Callable[[PaceState], None]) -> None:
        self._news.append(news)
        self._stir()

    def _stir(self) -> None:
        self._stirred.set()
        if self._serving is None or self._serving.done():
            self._serving = asyncio.create_task(self._serve())

    async def _serve(self) -> None:
        """One visit to the store serves the whole line, so a burst of calls costs no more than one call."""
        while (line := sorted(caller for caller in self._line if not caller.turn.done())) or self._news:
            self._stirred.clear()
            news, self._news = self._news, []
            turns, wait = await self._store.change(self._name, partial(self._visit, news, line))
            for caller, turn in zip(line, turns, strict=False):
                if not caller.turn.done():
                    caller.turn.set_result(turn)
            with suppress(TimeoutError):
                async with asyncio.timeout(wait):
                    await self._stirred.wait()

    def _visit(
        self, news: list[Callable[[PaceState], None]], line: list[_Caller], state: PaceState
    ) -> tuple[list[Permit], float]:
        for note in news:
            note(state)
        self.has_answered |= state.has_answered
        turns: list[Permit] = []
        for caller in line:
            turn = state.ask(caller.began, caller.tokens, self._least_gap)
            if not isinstance(turn, Permit):
                return turns, turn
            turns.append(turn)
        return turns, 0
