"""The process's models: which endpoint serves each role, and what to tell the operator when one cannot be used."""

import asyncio
import time
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from pydantic import SecretStr

from app.analysts.client.call import OnText
from app.analysts.client.dialect import Dialect
from app.analysts.client.faults import Cause, Fault
from app.analysts.client.wire import Completion, Request
from app.domain.errors import ContentRefused, ModelError, ModelUnusable, ResearchError
from app.domain.usage import ROLES, Price, Role
from app.domain.waiting import ModelDown, current_run
from app.pace import LocalPaces, Pace, PaceStore, Permit, pace_name
from app.settings.models import ONLY_MODEL, OPENAI_URL, ModelConfig, ModelSettings

if TYPE_CHECKING:
    from app.analysts.client.connection import Connection

DOWN_SECONDS = 60
PRICE_SAMPLE_TOKENS = 1000  # few enough to stay in the lowest tier, as prompts here do


class Server:
    """One base URL and key: what all calls to it share."""

    def __init__(self, base_url: str, api_key: SecretStr | None) -> None:
        url = urlsplit(base_url)
        self.address = f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"  # safe to show
        self.paces: list[Pace] = []  # one for each of its models, as providers count them
        self._base_url = base_url
        self._api_key = api_key
        self._connection: Connection | None = None
        self._opening = asyncio.Lock()

    @property
    def has_answered(self) -> bool:
        """Until it has, a refused connection means a wrong URL rather than an outage."""
        return any(pace.has_answered for pace in self.paces)

    async def connection(self) -> "Connection":
        async with self._opening:
            if self._connection is None:
                self._connection = await asyncio.to_thread(self._open)
            return self._connection

    async def aclose(self) -> None:
        if self._connection:
            await self._connection.aclose()

    def _open(self) -> "Connection":
        from app.analysts.client.connection import Connection

        return Connection(self._base_url, self._api_key)


class ModelEndpoint:
    """One model at one server."""

    def __init__(
        self, config: ModelConfig, server: Server, slots: asyncio.Semaphore, paces: PaceStore, default: Price | None
    ) -> None:
        self.config = config
        self.server = server
        self.slots = slots
        self.dialect = Dialect.guess(config)
        key = config.api_key.get_secret_value() if config.api_key else ""
        self.pace = Pace(paces, pace_name(config.base_url, key, config.model), self.service)
        server.paces.append(self.pace)
        self.answered_one_sent_at = 0.0  # the latest call that got a reply
        self._default_price = default
        self._preparing = asyncio.Lock()
        self._prepared = False
        self._down_until = 0.0

    @property
    def name(self) -> str:
        return self.dialect.model

    @property
    def service(self) -> str:
        """What a run is said to wait for. Unlike the name, it is known before the server answers."""
        return self.server.address if self.config.model == ONLY_MODEL else self.config.model

    @property
    def price(self) -> Price | None:
        return self.config.price or list_price(self.name, self.config.base_url) or self._default_price

    @property
    def is_down(self) -> bool:
        return time.monotonic() < self._down_until

    def describe(self) -> str:
        price = self.price
        cost = f"${price.input:g} in and ${price.output:g} out per million tokens" if price else "price unknown"
        return f"{self.name} at {self.server.address} ({self.dialect.form.best.name.lower()}, {cost})"

    async def send(self, request: Request, turn: Permit, on_text: OnText) -> Completion | Fault:
        """One attempt, from which the pace learns."""
        sent_at, headers = time.monotonic(), dict[str, str]()
        try:
            completion = await (await self.server.connection()).complete(request, on_text, headers)
        except Fault as fault:
            if fault.cause is Cause.SLOW_DOWN:
                self.pace.refused(turn, headers, fault.retry_after)
            if fault.retry_after:  # it does not say which models the wait is for
                for pace in self.server.paces:
                    pace.hold(fault.retry_after)
            return fault
        self.pace.answered(turn, headers)
        self.answered_one_sent_at = max(self.answered_one_sent_at, sent_at)
        return completion

    def go_down(self, fault: Fault) -> ModelDown:
        if fault.cause is not Cause.TIMEOUT:  # that may only be a slow model
            self._down_until = time.monotonic() + DOWN_SECONDS
        return ModelDown(self.error(fault).message, fault.reason, fault.retry_after)

    def not_found(self, fault: Fault) -> ModelUnusable:
        cure = f"Check {self.config.variable('base_url')}, which usually ends in /v1"
        return ModelUnusable(f"No model answers at {self.server.address} ({fault.detail}). {cure}.", retryable=True)

    async def load(self) -> None:
        """Import the SDK and the prices, off the event loop. Nothing is sent."""
        await self.server.connection()
        await asyncio.to_thread(lambda: self.price)

    async def prepare(self) -> None:
        """Get ready for the first call, or raise ModelUnusable."""
        async with self._preparing:
            if self._prepared:
                return
            if self.config.base_url == OPENAI_URL and not self.config.api_key:
                key, url = self.config.variable("api_key"), self.config.variable("base_url")
                raise ModelUnusable(f"The model {self.config.model} needs a key. Set {key}, or {url} for a local one.")
            await self.load()
            if self.config.model == ONLY_MODEL:
                self.dialect.learn_name(await self._only_model())
            self._prepared = True

    def error(self, fault: Fault) -> ResearchError:
        """What a call raises when it gives up on this fault."""
        model, address, variable = self.name, self.server.address, self.config.variable
        said = f"({fault.detail})"
        check_url = f"Check {variable('base_url')}, which usually ends in /v1"
        match fault.cause:
            case Cause.WRONG_KEY:
                return ModelUnusable(f"{address} refused the key {said}. Check {variable('api_key')}.")
            case Cause.NO_CREDIT:
                return ModelUnusable(f"The account has no credit {said}. Add some, or change {variable('api_key')}.")
            case Cause.WRONG_MODEL:
                return ModelUnusable(f"{address} has no model {model} {said}. Check {variable('model')}.")
            case Cause.WRONG_URL:
                return ModelUnusable(f"{address} does not serve {model} {said}. {check_url}, and {variable('model')}.")
            case Cause.SPENDING_CAP:
                return ModelUnusable(
                    f"A spending cap at {address} is reached {said}. Raise it, or wait until it resets."
                )
            case Cause.FILTERED:
                return ContentRefused(f"The content filter of {model} refused the text {said}.")
            case Cause.TOO_LARGE:
                return ModelError(f"The prompt does not fit {model} {said}. Check {variable('context_window')}.")
            case Cause.TIMEOUT:
                return ModelError(f"{model} gave {fault.detail}. For a slow model, raise {variable('timeout')}.")
            case Cause.SLOW_DOWN:
                return ModelError(f"{address} keeps limiting requests for {model} {said}.")
            case _:
                return ModelError(f"{model} at {address} keeps failing {said}.")

    async def _only_model(self) -> str:
        variable = self.config.variable
        try:
            names = await (await self.server.connection()).list_models()
        except Fault as fault:
            if fault.cause is Cause.WRONG_KEY:
                raise self.error(fault) from None
            if fault.cause is Cause.OVERLOADED or current_run.get().is_waiting_out(self.service):
                raise self.go_down(fault) from None
            problem = f"{self.server.address} does not list its models ({fault.detail})"
            cure = f"Check {variable('base_url')}, which usually ends in /v1, or set {variable('model')}"
            raise ModelUnusable(f"{problem}. {cure}.", retryable=True) from None
        if len(names) == 1:
            return names[0]
        listed = f"{len(names)} models, such as {', '.join(names[:8])}" if names else "no model"
        raise ModelUnusable(f"{self.server.address} lists {listed}. Set {variable('model')} to choose one.")


class Models:
    """Roles share an endpoint wherever they share their settings."""

    def __init__(self, settings: ModelSettings, paces: PaceStore | None = None) -> None:
        self._paces = paces or LocalPaces()
        self._stated_price = settings.stated_price
        self._servers: dict[tuple[str, SecretStr | None], Server] = {}
        self._slots: dict[tuple[str, str], asyncio.Semaphore] = {}
        self._endpoints: list[ModelEndpoint] = []
        self.primary = {role: self._endpoint(settings.model_for(role)) for role in ROLES}
        self.fallback = {role: self._endpoint(config) for role in ROLES if (config := settings.fallback_for(role))}

    def price(self, role: Role) -> Price | None:
        return self.primary[role].price

    async def warm(self) -> None:
        """Spend the seconds that the SDK takes to import now, rather than in the first run. Nothing is sent."""
        for endpoint in self._endpoints:
            await endpoint.load()

    def serving(self, role: Role) -> ModelEndpoint:
        """The fallback during an outage, or every call would sit through the same retries."""
        primary, fallback = self.primary[role], self.fallback.get(role)
        return fallback if fallback and primary.is_down and not fallback.is_down else primary

    async def aclose(self) -> None:
        for server in self._servers.values():
            await server.aclose()

    def _endpoint(self, config: ModelConfig) -> ModelEndpoint:
        if known := next((endpoint for endpoint in self._endpoints if endpoint.config == config), None):
            return known
        url, key = config.base_url, config.api_key
        server = self._servers.setdefault((url, key), Server(url, key))
        slots = self._slots.setdefault((url, config.variable("concurrency")), asyncio.Semaphore(config.concurrency))
        self._endpoints.append(ModelEndpoint(config, server, slots, self._paces, self._stated_price))
        return self._endpoints[-1]


@cache
def list_price(model: str, base_url: str) -> Price | None:
    """What that endpoint charges; for a gateway or another unknown one, what the model's maker does."""
    from genai_prices import Usage, calc_price

    def per_million(url: str | None, *kinds: str) -> float:
        cost = calc_price(Usage(**dict.fromkeys(kinds, PRICE_SAMPLE_TOKENS)), model, provider_api_url=url)
        return float(cost.total_price * 1_000_000 / PRICE_SAMPLE_TOKENS)

    for url in (base_url, None):
        with suppress(LookupError):
            plain = per_million(url, "input_tokens"), per_million(url, "output_tokens")
            cached = (per_million(url, "input_tokens", kind) for kind in ("cache_read_tokens", "cache_write_tokens"))
            # An entry with no prices comes out as zero, which would pass for free.
            if any(plain) or model.endswith(":free"):
                return Price(*plain, *cached)
    return None
