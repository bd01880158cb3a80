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
        self.has_answered = False  # until it has, a refused connection means a wrong URL rather than an outage
        self._base_url = base_url
        self._api_key = api_key
        self._connection: Connection | None = None
        self._opening = asyncio.Lock()
        self._paused_until = 0.0

    async def connection(self) -> "Connection":
        async with self._opening:
            if self._connection is None:
                self._connection = await asyncio.to_thread(self._open)
            return self._connection

    async def send(self, request: Request, on_text: OnText) -> Completion | Fault:
        try:
            completion = await (await self.connection()).complete(request, on_text)
        except Fault as fault:
            return fault
        self.has_answered = True
        return completion

    def pause(self, seconds: float) -> None:
        """Hold back every call, since a rate limit counts them all."""
        self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    async def wait_out_pause(self) -> None:
        while (seconds := self._paused_until - time.monotonic()) > 0:
            await asyncio.sleep(seconds)

    async def aclose(self) -> None:
        if self._connection:
            await self._connection.aclose()

    def _open(self) -> "Connection":
        from app.analysts.client.connection import Connection

        return Connection(self._base_url, self._api_key)


class Endpoint:
    """One model at one server."""

    def __init__(self, config: ModelConfig, server: Server, slots: asyncio.Semaphore, default: Price | None) -> None:
        self.config = config
        self.server = server
        self.slots = slots
        self.dialect = Dialect.guess(config)
        self._default_price = default
        self._preparing = asyncio.Lock()
        self._prepared = False
        self._down_until = 0.0

    @property
    def name(self) -> str:
        return self.dialect.model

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

    def gave_up_on(self, fault: Fault) -> None:
        if fault.is_outage:
            self._down_until = time.monotonic() + DOWN_SECONDS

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
            case Cause.UNREACHABLE | Cause.GARBLED | Cause.DROPPED if not self.server.has_answered:
                return ModelUnusable(f"No model answers at {address} {said}. {check_url}.", retryable=True)
            case Cause.FILTERED:
                return ContentRefused(f"The content filter of {model} refused the text {said}.")
            case Cause.TOO_LARGE:
                return ModelError(f"The prompt does not fit {model} {said}. Check {variable('context_window')}.")
            case Cause.TIMEOUT:
                return ModelError(f"{model} gave {fault.detail}. For a slow model, raise {variable('timeout')}.")
            case Cause.SLOW_DOWN:
                return ModelError(f"{address} keeps limiting requests {said}. Lower {variable('concurrency')}.")
            case _:
                return ModelError(f"{model} at {address} keeps failing {said}.")

    async def _only_model(self) -> str:
        variable = self.config.variable
        try:
            names = await (await self.server.connection()).list_models()
        except Fault as fault:
            if fault.cause is Cause.WRONG_KEY:
                raise self.error(fault) from None
            problem = f"{self.server.address} does not list its models ({fault.detail})"
            cure = f"Check {variable('base_url')}, which usually ends in /v1, or set {variable('model')}"
            raise ModelUnusable(f"{problem}. {cure}.", retryable=True) from None
        if len(names) == 1:
            return names[0]
        listed = f"{len(names)} models, such as {', '.join(names[:8])}" if names else "no model"
        raise ModelUnusable(f"{self.server.address} lists {listed}. Set {variable('model')} to choose one.")


class Models:
    """Roles share an endpoint wherever they share their settings."""

    def __init__(self, settings: ModelSettings) -> None:
        self._stated_price = settings.stated_price
        self._servers: dict[tuple[str, SecretStr | None], Server] = {}
        self._slots: dict[tuple[str, str], asyncio.Semaphore] = {}
        self._endpoints: list[Endpoint] = []
        self.primary = {role: self._endpoint(settings.model_for(role)) for role in ROLES}
        self.fallback = {role: self._endpoint(config) for role in ROLES if (config := settings.fallback_for(role))}

    def price(self, role: Role) -> Price | None:
        return self.primary[role].price

    async def warm(self) -> None:
        """Spend the seconds that the SDK takes to import now, rather than in the first run. Nothing is sent."""
        for endpoint in self._endpoints:
            await endpoint.load()

    def serving(self, role: Role) -> Endpoint:
        """The fallback during an outage, or every call would sit through the same retries."""
        primary, fallback = self.primary[role], self.fallback.get(role)
        return fallback if fallback and primary.is_down and not fallback.is_down else primary

    async def aclose(self) -> None:
        for server in self._servers.values():
            await server.aclose()

    def _endpoint(self, config: ModelConfig) -> Endpoint:
        if known := next((endpoint for endpoint in self._endpoints if endpoint.config == config), None):
            return known
        url, key = config.base_url, config.api_key
        server = self._servers.setdefault((url, key), Server(url, key))
        slots = self._slots.setdefault((url, config.variable("concurrency")), asyncio.Semaphore(config.concurrency))
        self._endpoints.append(Endpoint(config, server, slots, self._stated_price))
        return self._endpoints[-1]


@cache
def list_price(model: str, base_url: str) -> Price | None:
    """What that endpoint charges; for a gateway or another unknown one, what the model's maker does."""
    from genai_prices import Usage, calc_price

    sample = Usage(input_tokens=PRICE_SAMPLE_TOKENS, output_tokens=PRICE_SAMPLE_TOKENS)
    per_million = 1_000_000 // PRICE_SAMPLE_TOKENS
    for url in (base_url, None):
        with suppress(LookupError):
            cost = calc_price(sample, model, provider_api_url=url)
            # An entry with no prices comes out as zero, which would pass for free.
            if cost.total_price or model.endswith(":free"):
                return Price(float(cost.input_price * per_million), float(cost.output_price * per_million))
    return None
