"""Which models to call, and how."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, HttpUrl, SecretStr, model_validator

from app.domain.usage import ROLES, Price, Role
from app.settings.base import ApiKey, Group

OPENAI_URL = "https://api.openai.com/v1"
DEFAULT_MODEL = "gpt-6.1-terra"
ONLY_MODEL = "(the server's only model)"  # stands for a name that the server will be asked for


def _base_url(url: str) -> str:
    parts = urlsplit(url.strip())
    if parts.scheme not in ("http", "https"):
        raise ValueError("must start with http:// or https://, as in http://localhost:11434/v1")
    checked = urlsplit(str(HttpUrl(parts.geturl())))
    return checked._replace(path=checked.path.rstrip("/").removesuffix("/chat/completions")).geturl()


def _price(prefix: str, input_price: float | None, output_price: float | None) -> Price | None:
    if input_price is None and output_price is None:
        return None
    if input_price is None or output_price is None:
        raise ValueError(f"set both {prefix}INPUT_PRICE and {prefix}OUTPUT_PRICE, or neither")
    return Price(input_price, output_price)


BaseUrl = Annotated[str, AfterValidator(_base_url)]
Window = Annotated[int, Field(ge=2048)]
OutputLimit = Annotated[int, Field(ge=128)]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Calls = Annotated[int, Field(ge=1)]
Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class ModelOverride(BaseModel):
    """What differs from the shared settings."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, hide_input_in_errors=True)

    model: str | None = None
    """The model's name."""
    base_url: BaseUrl | None = None
    """Its endpoint. Another endpoint inherits neither the key nor the extra parameters."""
    api_key: ApiKey | None = None
    """The key for that endpoint."""
    context_window: Window | None = None
    """Its window, in tokens."""
    max_output_tokens: OutputLimit | None = None
    """The most that one reply may use, reasoning included."""
    timeout: Seconds | None = None
    """Seconds to wait for one reply."""
    concurrency: Calls | None = None
    """Calls at once, counted apart from the other roles' calls."""
    extra_body: dict[str, Any] | None = None
    """Further request parameters, as a JSON object."""
    input_price: Dollars | None = None
    """Dollars per million input tokens."""
    output_price: Dollars | None = None
    """Dollars per million output tokens."""


class RoleOverride(ModelOverride):
    fallback: ModelOverride | None = None
    """The model to ask when this role's keeps failing."""


@dataclass(frozen=True)
class ModelConfig:
    """One model, with every override applied."""

    model: str
    base_url: str
    api_key: SecretStr | None
    context_window: int
    max_output_tokens: int | None
    timeout: float | None
    concurrency: int
    extra_body: dict[str, Any]
    price: Price | None  # as stated for this very model
    overridden_by: dict[str, str] = field(default_factory=dict)

    def variable(self, name: str) -> str:
        """The environment variable that decides a field, for a message that says what to mend."""
        shared = "OPENAI_" if name in ("base_url", "api_key") else "RESEARCH_"
        return self.overridden_by.get(name, shared) + name.upper()

    def overridden(self, override: ModelOverride | None, prefix: str) -> Self:
        if override is None:
            return self
        changes = override.model_dump(exclude_none=True, exclude={"fallback", "input_price", "output_price"})
        if changes.get("base_url", self.base_url) != self.base_url:
            changes = {"api_key": None, "extra_body": {}, "model": self.model} | changes
        same_model = changes.get("model", self.model) == self.model
        price = _price(prefix, override.input_price, override.output_price) or (self.price if same_model else None)
        return replace(self, **changes, price=price, overridden_by=self.overridden_by | dict.fromkeys(changes, prefix))

    def named(self) -> Self:
        """With the default model, where none was chosen and the endpoint is OpenAI's."""
        return replace(self, model=DEFAULT_MODEL) if (self.model, self.base_url) == (ONLY_MODEL, OPENAI_URL) else self


class ModelSettings(Group):
    openai_api_key: ApiKey | None = Field(None, validation_alias="OPENAI_API_KEY")
    """The key for the model's endpoint. A local server needs none."""
    openai_base_url: BaseUrl | None = Field(None, validation_alias="OPENAI_BASE_URL")
    """Any OpenAI-compatible endpoint; OpenAI's own if unset."""
    model: str | None = None
    """The model for every role. If unset: `gpt-6.1-terra` at OpenAI, elsewhere the only model that the server lists."""
    context_window: Window = 128_000
    """The model's window in tokens. Prompts are sized to fit it."""
    max_output_tokens: OutputLimit | None = None
    """The most that one reply may use, reasoning included. If unset, each call asks for what it needs."""
    timeout: Seconds | None = None
    """Seconds to wait for one reply of the model. If unset: 120, or 300 for a model that reasons."""
    concurrency: Calls = 256
    """Model calls at once to one endpoint, in each process."""
    extra_body: dict[str, Any] = Field(default_factory=dict)
    """Further parameters for every model request, as a JSON object such as `{"reasoning_effort": "low"}`."""
    input_price: Dollars | None = None
    """Dollars per million input tokens, for a model with no known price."""
    output_price: Dollars | None = None
    """Dollars per million output tokens, for a model with no known price."""
    fallback: ModelOverride | None = None
    """The model to ask when a role's own keeps failing."""
    planner: RoleOverride | None = None
    """Overrides for the model that scopes, plans and evaluates."""
    reader: RoleOverride | None = None
    """Overrides for the model that reads passages."""
    writer: RoleOverride | None = None
    """Overrides for the model that writes the report."""
    checker: RoleOverride | None = None
    """Overrides for the model that checks each sentence."""

    @property
    def has_model(self) -> bool:
        overrides = filter(None, map(self._override, ROLES))
        chosen = any(override.model or override.base_url or override.api_key for override in overrides)
        return chosen or bool(self.model or self.openai_base_url or self.openai_api_key)

    @property
    def stated_price(self) -> Price | None:
        return _price("RESEARCH_", self.input_price, self.output_price)

    def model_for(self, role: Role) -> ModelConfig:
        return self._config(role).named()

    def fallback_for(self, role: Role) -> ModelConfig | None:
        """A role's own fallback builds on that role's settings, the shared one on the shared settings."""
        if (override := self._override(role)) and override.fallback:
            return self._config(role).overridden(override.fallback, f"RESEARCH_{role.upper()}__FALLBACK__").named()
        return self._shared().overridden(self.fallback, "RESEARCH_FALLBACK__").named() if self.fallback else None

    @model_validator(mode="after")
    def _every_model_resolves(self) -> Self:
        for role in ROLES:
            self.model_for(role)
            self.fallback_for(role)
        return self

    def _override(self, role: Role) -> RoleOverride | None:
        override: RoleOverride | None = getattr(self, role)
        return override

    def _config(self, role: Role) -> ModelConfig:
        return self._shared().overridden(self._override(role), f"RESEARCH_{role.upper()}__")

    def _shared(self) -> ModelConfig:
        return ModelConfig(
            model=self.model or ONLY_MODEL,
            base_url=self.openai_base_url or OPENAI_URL,
            api_key=self.openai_api_key,
            context_window=self.context_window,
            max_output_tokens=self.max_output_tokens,
            timeout=self.timeout,
            concurrency=self.concurrency,
            extra_body=self.extra_body,
            price=self.stated_price,
        )
