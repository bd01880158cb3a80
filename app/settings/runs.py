"""Where runs are kept and how they execute."""

import os
from pathlib import Path
from typing import Annotated, Literal, Self

from dotenv import dotenv_values
from platformdirs import user_data_path
from pydantic import BeforeValidator, Field, SecretStr, field_validator, model_validator

from app.domain.request import Budget
from app.settings.base import Group

POSTGRES_SCHEMES = ("postgres", "postgresql")
REDIS_SCHEMES = ("redis", "rediss", "unix")
LONGEST_DAYS = 36_500


class RunSettings(Group):
    database_url: SecretStr | None = Field(None, validation_alias="DATABASE_URL")
    """PostgreSQL, as `postgresql://user:password@host/name`. With `REDIS_URL`, it selects production."""
    redis_url: SecretStr | None = Field(None, validation_alias="REDIS_URL")
    """Redis, as `redis://host:6379/0`. It wakes workers and streams."""
    data_dir: Path = Field(default_factory=lambda: user_data_path("deepresearch", appauthor=False))
    """Where the embedded database and the document index live. Default: the user's data folder."""
    database_connections: int = Field(10, ge=2)
    """The most connections that one process opens to the database."""
    worker_slots: int = Field(64, ge=1)
    """Runs that one worker, or the embedded server, executes at once."""
    tenant_runs: int = Field(32, ge=1)
    """Runs of one tenant that execute at once, over all workers. The rest wait in the queue."""
    tenant_backlog: int = Field(5_000, ge=1)
    """Runs of one tenant that may wait in the queue. Past it, the answer is 429."""
    default_budget: Budget = Budget()
    """Ceilings for a request that sets none: `__MAX_TOKENS`, `__MAX_COST_USD`, `__MAX_SEARCHES`, `__MAX_SECONDS`."""
    max_budget: Budget = Budget()
    """The highest ceilings that a request may set, with the same four names. No run goes without them."""
    lease_seconds: float = Field(10, ge=4)
    """How long a worker may stay silent before another takes over its runs."""
    outage_seconds: float = Field(900, ge=0, le=LONGEST_DAYS * 86_400)
    """How long a run waits for a model or search service that is down, holding no worker. 0: it does not wait."""
    answer_hours: float = Field(168, gt=0)
    """How long a thread waits for an answer or an approval before it fails as `expired`."""
    retention_days: float | None = Field(None, gt=0)
    """Delete threads this long after they end. Unset, they are kept."""
    schedule_failures: int = Field(3, ge=1)
    """Turns of a schedule that may fail in a row. It then stops, with a notice."""
    schedule_runs: int = Field(500, ge=2)
    """Runs that a scheduled thread may hold, of which at most 30 found no change. Its schedule then stops."""
    call_days: float = Field(7, ge=0, le=LONGEST_DAYS)
    """How long a thread keeps its model calls, with their prompts and replies. 0: they are not kept."""
    worker_metrics_host: str = "127.0.0.1"
    """The address on which a worker serves its Prometheus metrics."""
    worker_metrics_port: int = Field(9464, ge=0, le=65_535)
    """A worker's metrics port; further workers on the machine take the next free ones. 0 turns it off."""
    log_level: Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)] = "info"
    """The least severe lines to log: `debug`, `info`, `warning` or `error`."""
    log_format: Literal["json", "text"] | None = None
    """`json` or `text`. Default: text at a terminal, JSON elsewhere."""

    @property
    def embedded(self) -> bool:
        return self.database_url is None

    @field_validator("data_dir")
    @classmethod
    def _expand_home(cls, path: Path) -> Path:
        return path.expanduser()

    @field_validator("database_url")
    @classmethod
    def _is_postgres(cls, url: SecretStr | None) -> SecretStr | None:
        if url and _scheme(url).partition("+")[0] not in POSTGRES_SCHEMES:
            raise ValueError("must start with postgresql:// or postgres://; leave it unset to use SQLite")
        return url

    @field_validator("redis_url")
    @classmethod
    def _is_redis(cls, url: SecretStr | None) -> SecretStr | None:
        if url and _scheme(url) not in REDIS_SCHEMES:
            raise ValueError("must start with redis://, rediss:// or unix://")
        return url

    @model_validator(mode="after")
    def _is_one_deployment(self) -> Self:
        if (self.database_url is None) != (self.redis_url is None):
            given, missing = ("DATABASE_URL", "REDIS_URL") if self.database_url else ("REDIS_URL", "DATABASE_URL")
            raise ValueError(
                f"{given} is set but {missing} is not: set both for production, or neither to run embedded"
            )
        return self

    @model_validator(mode="after")
    def _defaults_are_allowed(self) -> Self:
        for name, most in self.max_budget:
            if most and (getattr(self.default_budget, name) or 0) > most:
                raise ValueError(
                    f"RESEARCH_DEFAULT_BUDGET__{name.upper()} is above RESEARCH_MAX_BUDGET__{name.upper()}"
                )
        return self


def export_tracing_variables() -> None:
    """LangSmith and OpenTelemetry read only the process's environment, so their variables are passed on from `.env`."""
    for name, value in dotenv_values(".env").items():
        if name.startswith(("LANGSMITH_", "LANGCHAIN_", "OTEL_")) and value and not os.environ.get(name):
            os.environ[name] = value


def _scheme(url: SecretStr) -> str:
    return url.get_secret_value().partition("://")[0]
