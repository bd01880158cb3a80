"""From flags as people type them to a request. A complaint names the flag."""

import json
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from app.cli.ask.engine import Engine
from app.domain.errors import InvalidInput
from app.domain.request import Input
from app.settings import load_settings

if TYPE_CHECKING:
    from app.cli.ask.remote import Remote

R = TypeVar("R", bound=Input)


def checked(kind: type[R], **fields: Any) -> R:
    try:
        return kind(**given(**fields))
    except ValidationError as error:
        raise InvalidInput("; ".join(map(_describe, error.errors()))) from None


def given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def listed(values: list[str] | None) -> list[str]:
    """A list is a repeated flag, or one value with commas."""
    names = (name.strip() for value in values or [] for name in value.split(","))
    return list(dict.fromkeys(filter(None, names)))


def chosen(values: list[str] | None, docs: Path | None) -> list[str] | None:
    if values is None and docs is None:
        return None
    return [name for name in listed(["docs" if docs else "", *(values or [])]) if name not in ("none", "[]")]


def providers(values: list[str] | None, docs: Path | None, urls: list[str] | None) -> list[str] | None:
    if (names := chosen(values, docs)) == [] and not urls:
        raise InvalidInput("With no provider only the pages given with --url are read, and there are none")
    return names


def schema(value: str | None, flag: str = "--output-schema") -> Any:
    if value is None:
        return None
    try:
        return json.loads(value if value.lstrip().startswith("{") else Path(value).expanduser().read_bytes())
    except OSError as error:
        raise InvalidInput(f"{flag}: cannot read {value}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{flag}: not valid JSON: {error}") from None


def labels(pairs: list[str] | None) -> dict[str, str]:
    if wrong := [pair for pair in pairs or [] if pair.find("=") < 1]:
        raise InvalidInput(f"--metadata: {wrong[0]!r} is not of the form KEY=VALUE")
    return dict(pair.split("=", 1) for pair in pairs or [])


def engine(
    server: str | None, api_key: str | None, docs: Path | None, kept_in: Path | None = None
) -> AbstractAsyncContextManager[Engine]:
    if docs and not docs.expanduser().is_dir():
        raise InvalidInput(f"--docs: {docs} {'is a file, not a folder' if docs.exists() else 'does not exist'}")
    # `ask` never opens the production servers, so whatever their variables hold must not stop it.
    settings = load_settings(database_url=None, redis_url=None, **given(docs_dir=docs, api_key=api_key))
    if server is not None:
        from app.cli.ask.remote import open_remote

        return open_remote(server, settings.api_key)
    from app.cli.ask.local import open_local

    return open_local(settings, kept_in)


def remote(server: str, api_key: str | None) -> "AbstractAsyncContextManager[Remote]":
    from app.cli.ask.remote import open_remote

    return open_remote(server, load_settings(database_url=None, redis_url=None, **given(api_key=api_key)).api_key)


def _describe(problem: ErrorDetails) -> str:
    message = problem["msg"].removeprefix("Value error, ")
    names = [part for part in problem["loc"] if isinstance(part, str)]
    if names == ["query"]:
        return "The query is empty" if problem["type"] == "string_too_short" else f"The query: {message}"
    return f"--{names[-1].replace('_', '-')}: {message}" if names else message
