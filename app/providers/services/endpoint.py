"""Calling a search service: pacing, time limits, retries, and errors that name the cure."""

import asyncio
import random
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import httpx
from pydantic import AliasChoices, AliasPath, BaseModel, Field, SecretStr, ValidationError
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type

from app.domain.errors import ProviderError
from app.domain.waiting import ProviderDown, Reason, current_run
from app.net import retry_after, tls_context
from app.pace import LONGEST_HOLD_SECONDS, Pace, PaceStore, Permit, pace_name
from app.providers.identity import user_agent
from app.providers.secrecy import quotable
from app.settings.search import SearchSettings

T = TypeVar("T")

_ATTEMPTS = 4
_FIRST_BACKOFF_SECONDS = 0.4
_CONNECT_SECONDS = 5
_NO_CREDIT = re.compile(r"run out|ran out", re.IGNORECASE)


@dataclass(frozen=True)
class Profile:
    """What sets one service apart. `when_refused` is the cure for a 401 or a 403."""

    label: str
    url_setting: str
    when_refused: str
    concurrency: int = 200
    seconds_between_calls: float = 0
    throttles_with: int = 429


class Transient(ProviderError):
    """Worth another attempt, after `wait` seconds where the service says how long."""

    retryable = True

    def __init__(self, message: str, wait: float = 0) -> None:
        super().__init__(message)
        self.wait = wait


class Throttled(Transient):
    """The service is well, and was asked too often."""


class _Unanswered(Transient):
    """From a service that has never answered, this means a wrong address rather than an outage."""


class _ErrorBody(BaseModel):
    reason: str = Field(validation_alias=AliasChoices(AliasPath("detail", "error"), "error", "detail", "message"))


class Endpoint:
    """One service, at a pace that all workers share. `http` honours the proxy variables."""

    def __init__(
        self, profile: Profile, url: str, settings: SearchSettings, paces: PaceStore, key: SecretStr | None = None
    ) -> None:
        self._profile = profile
        self._timeout = settings.search_timeout
        self._keys = [key] if key else []
        self._slots = asyncio.Semaphore(profile.concurrency)
        self._pace = Pace(paces, pace_name(profile.label, url), profile.label, profile.seconds_between_calls)
        self._answered_one_sent_at = 0.0
        self._resting: tuple[float, str] = (0, "")  # until when, and why
        self._user_agent = user_agent(settings.contact)

    @cached_property
    def http(self) -> httpx.AsyncClient:
        """Made on first use, so that a proxy which cannot work troubles only those who search the web."""
        try:
            return httpx.AsyncClient(
                headers={"User-Agent": self._user_agent},
                timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),
                limits=httpx.Limits(max_connections=None, max_keepalive_connections=20),
                follow_redirects=True,
                verify=tls_context(),
                event_hooks={"response": [self._check]},
            )
        except (ValueError, httpx.InvalidURL):
            cure = "check HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY"
            raise ProviderError(f"{self._profile.label} cannot be reached through this proxy; {cure}.") from None

    async def aclose(self) -> None:
        if "http" in vars(self):
            await self.http.aclose()

    async def call(self, request: Callable[[], Awaitable[T]]) -> T:
        """`request` asks once and parses the reply, raising ValueError if it is not what the service documents."""
        failed_at: list[float] = []
        retrying = AsyncRetrying(
            retry=retry_if_exception_type(Transient),
            stop=self._is_hopeless,
            wait=_backoff,
            sleep=self._pause,
            after=lambda _: failed_at.append(time.monotonic()),
            reraise=True,
        )
        try:
            return await retrying(self._attempt, request)
        except Transient as error:
            is_own = self._answered_one_sent_at > failed_at[0] and not isinstance(error, Throttled)
            if is_own or (isinstance(error, _Unanswered) and not self._pace.has_answered):
                raise
            reason: Reason = "rate_limit" if isinstance(error, Throttled) else "outage"
            raise ProviderDown(error.message, reason, error.wait or None) from None

    def refusal(self, status: int, reason: str = "", wait: float = 0) -> ProviderError:
        profile = self._profile
        detail = f"HTTP {status}: {quotable(reason, self._keys)}" if reason else f"HTTP {status}"
        if status in (402, 432, 433) or _NO_CREDIT.search(reason):
            return ProviderError(f"{profile.label} has no credit left ({detail}); raise the account's limit.")
        if status in (401, 403):
            return ProviderError(f"{profile.label} refused the search ({detail}); {profile.when_refused}.")
        if status in (404, 405):
            return ProviderError(f"{profile.label} is not at that address ({detail}); check {profile.url_setting}.")
        if status in (429, profile.throttles_with):
            return Throttled(f"{profile.label} is limiting requests ({detail}).", wait)
        if status == 408 or status >= 500:
            return Transient(f"{profile.label} is failing ({detail}).", wait)
        return ProviderError(f"{profile.label} rejected the search ({detail}).")

    def rest(self, seconds: float, why: str) -> ProviderError:
        """For so long, every call fails with this refusal and sends nothing."""
        self._resting = time.monotonic() + seconds, why
        return self._blocked(why, seconds)

    def _blocked(self, why: str, seconds: float) -> ProviderError:
        """An address that it has never served may be blocked for good, so only one that it has is worth a wait."""
        return ProviderDown(why, "rate_limit", seconds) if self._pace.has_answered else ProviderError(why)

    async def _check(self, response: httpx.Response) -> None:
        if response.status_code == 200 or response.has_redirect_location:
            return
        reason = ""
        with suppress(ValidationError):
            reason = _ErrorBody.model_validate_json(await response.aread()).reason
        raise self.refusal(response.status_code, reason, retry_after(response.headers) or 0)

    async def _attempt(self, request: Callable[[], Awaitable[T]]) -> T:
        # The libraries' errors are not chained, since they carry the request and with it the key.
        label, check = self._profile.label, f"check {self._profile.url_setting}"
        try:
            async with self._turn(), asyncio.timeout(self._timeout):
                return await request()
        except TimeoutError:
            raise _Unanswered(f"{label} did not answer within {self._timeout:g} s (RESEARCH_SEARCH_TIMEOUT).") from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
            cause = quotable(str(error) or type(error).__name__, self._keys)
            raise _Unanswered(f"{label} could not be reached ({cause}); {check} and the network.") from None
        except ValueError:
            raise _Unanswered(f"{label} answered with something other than search results; {check}.") from None

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        """Wait for the pace and a connection, and afterwards tell the pace how the call went."""
        turn = await self._take_turn()
        is_delayed = self._slots.locked()
        async with self._slots:
            if is_delayed:  # turns that waited for a slow call would otherwise be used all at once
                turn = await self._take_turn()
            sent_at = time.monotonic()
            try:
                yield
            except Throttled as error:
                self._pace.refused(turn, {}, error.wait or None)
                raise
            except Transient as error:
                self._pace.hold(error.wait)
                raise
            self._pace.answered(turn, {})
            self._answered_one_sent_at = max(self._answered_one_sent_at, sent_at)

    async def _pause(self, seconds: float) -> None:
        label = self._profile.label
        async with current_run.get().waiting(label, "outage", f"{label} is about to be tried again."):
            await asyncio.sleep(seconds)

    async def _take_turn(self) -> Permit:
        self._check_rested()
        turn = await self._pace.take()
        self._check_rested()
        return turn

    def _check_rested(self) -> None:
        until, why = self._resting
        if (seconds := until - time.monotonic()) > 0:
            raise self._blocked(why, seconds)

    def _is_hopeless(self, state: RetryCallState) -> bool:
        error = state.outcome.exception() if state.outcome else None
        if isinstance(error, Transient) and error.wait > LONGEST_HOLD_SECONDS:
            return True
        is_slow = (state.seconds_since_start or 0) > self._timeout
        return state.attempt_number >= (2 if is_slow else _ATTEMPTS)


def _backoff(state: RetryCallState) -> float:
    return _FIRST_BACKOFF_SECONDS * 2.0 ** (state.attempt_number - 1) * random.uniform(0.75, 1.25)
