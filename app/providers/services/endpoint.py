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
from app.net import retry_after, tls_context
from app.providers.identity import user_agent
from app.providers.secrecy import quotable
from app.settings.search import SearchSettings

T = TypeVar("T")

_ATTEMPTS = 4
_FIRST_BACKOFF_SECONDS = 0.4
_LONGEST_WAIT_SECONDS = 60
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


class _ErrorBody(BaseModel):
    reason: str = Field(validation_alias=AliasChoices(AliasPath("detail", "error"), "error", "detail", "message"))


class Endpoint:
    """One service, shared by every run in the process. `http` honours the proxy variables."""

    def __init__(self, profile: Profile, settings: SearchSettings, key: SecretStr | None = None) -> None:
        self._profile = profile
        self._timeout = settings.search_timeout
        self._keys = [key] if key else []
        self._slots = asyncio.Semaphore(profile.concurrency)
        self._not_before = 0.0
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
        retrying = AsyncRetrying(
            retry=retry_if_exception_type(Transient), stop=self._is_hopeless, wait=_backoff, reraise=True
        )
        return await retrying(self._attempt, request)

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
            return Transient(f"{profile.label} is limiting requests ({detail}).", wait)
        if status == 408 or status >= 500:
            return Transient(f"{profile.label} is failing ({detail}).", wait)
        return ProviderError(f"{profile.label} rejected the search ({detail}).")

    def rest(self, seconds: float, refusal: ProviderError) -> ProviderError:
        """For so long, every call fails with this refusal and sends nothing."""
        self._resting = time.monotonic() + seconds, refusal.message
        return refusal

    async def _check(self, response: httpx.Response) -> None:
        if response.status_code == 200 or response.has_redirect_location:
            return
        reason = ""
        with suppress(ValidationError):
            reason = _ErrorBody.model_validate_json(await response.aread()).reason
        wait = retry_after(response.headers) or 0
        if wait <= _LONGEST_WAIT_SECONDS:
            self._hold(wait)
        raise self.refusal(response.status_code, reason, wait)

    async def _attempt(self, request: Callable[[], Awaitable[T]]) -> T:
        # The libraries' errors are not chained, since they carry the request and with it the key.
        label, check = self._profile.label, f"check {self._profile.url_setting}"
        try:
            async with self._turn(), asyncio.timeout(self._timeout):
                return await request()
        except TimeoutError:
            raise Transient(f"{label} did not answer within {self._timeout:g} s (RESEARCH_SEARCH_TIMEOUT).") from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
            cause = quotable(str(error) or type(error).__name__, self._keys)
            raise Transient(f"{label} could not be reached ({cause}); {check} and the network.") from None
        except ValueError:
            raise Transient(f"{label} answered with something other than search results; {check}.") from None

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        async with self._slots:
            while (wait := self._not_before - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            until, why = self._resting
            if time.monotonic() < until:
                raise ProviderError(why)
            self._hold(self._profile.seconds_between_calls)
            yield

    def _hold(self, seconds: float) -> None:
        """Make every call to the service wait, not only the one that was told to."""
        self._not_before = max(self._not_before, time.monotonic() + seconds)

    def _is_hopeless(self, state: RetryCallState) -> bool:
        error = state.outcome.exception() if state.outcome else None
        if isinstance(error, Transient) and error.wait > _LONGEST_WAIT_SECONDS:
            return True
        is_slow = (state.seconds_since_start or 0) > self._timeout
        return state.attempt_number >= (2 if is_slow else _ATTEMPTS)


def _backoff(state: RetryCallState) -> float:
    return _FIRST_BACKOFF_SECONDS * 2.0 ** (state.attempt_number - 1) * random.uniform(0.75, 1.25)
