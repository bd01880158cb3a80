"""The HTTP service: keys, limits and house style."""

from pydantic import Field, SecretStr, field_validator

from app.domain.request import Prose
from app.settings.base import Group
from app.settings.search import BaseUrl


class ServiceSettings(Group):
    api_key: SecretStr | None = None
    """An API key for the tenant `default`, beside those from `deepresearch keys create`."""
    rate_limit: float = Field(20, ge=0, allow_inf_nan=False)
    """Requests a second for each tenant, in each API process; 0 is no limit."""
    rate_burst: int = Field(500, ge=1)
    """Requests that a tenant may send at once before the rate applies."""
    private_metrics: bool = False
    """Whether `/metrics` needs an API key."""
    ping_seconds: float = Field(15, gt=0, le=3600)
    """Time between the pings that keep an idle stream open."""
    public_url: BaseUrl | None = None
    """The address at which others reach this server, for share links. Default: the one that the request used."""
    house_instructions: Prose | None = None
    """Style or rules for every report, given to the writer before each request's own `instructions`."""

    @field_validator("api_key")
    @classmethod
    def _fits_in_a_header(cls, key: SecretStr | None) -> SecretStr | None:
        if key is None:
            return None
        text = key.get_secret_value().strip()
        if not (text and text.isascii() and text.isprintable()):
            raise ValueError("must be printable ASCII, since it travels in a header")
        return SecretStr(text)
