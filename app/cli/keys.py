"""`deepresearch keys`."""

import sys
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

if TYPE_CHECKING:
    from app.store.keys import KeyRecord
    from app.tenants.keys import Keys

T = TypeVar("T")

commands = typer.Typer(help="Create, list, cap and revoke API keys.", no_args_is_help=True, rich_markup_mode=None)

Named = Annotated[str, typer.Argument(help="A key's id, the key itself, or a tenant for all its keys.")]
Dollars = Annotated[float | None, typer.Option(min=0, help="The most that it may spend on models in a calendar month.")]
Tokens = Annotated[int | None, typer.Option(min=0, help="The most model tokens that it may use in a calendar month.")]


@commands.command()
def create(
    name: Annotated[str, typer.Argument(help="The tenant, which may have several keys.")],
    read_only: Annotated[bool, typer.Option("--read-only", help="It can read, and start or change nothing.")] = False,
    monthly_usd: Dollars = None,
    monthly_tokens: Tokens = None,
) -> None:
    """Print a new key. It is stored hashed, and cannot be shown again."""
    print(_with_keys(lambda keys: keys.create(name, read_only, monthly_usd, monthly_tokens)))


@commands.command("list")
def list_keys() -> None:
    """List the keys by id and tenant, with their limits."""

    async def listed(keys: "Keys") -> list[tuple["KeyRecord", str]]:
        return [(record, await _limits(keys, record)) for record in await keys.list()]

    if not (records := _with_keys(listed)):
        print("No keys yet. Make one with `deepresearch keys create NAME`.", file=sys.stderr)
        return
    print(f"{'ID':14}{'CREATED':12}{'REVOKED':12}TENANT")
    for record, limits in records:
        revoked = str(record.revoked_at.date()) if record.revoked_at else "-"
        print(f"{record.id:14}{record.created_at.date()!s:12}{revoked:12}{record.tenant}{limits and f'  ({limits})'}")


@commands.command()
def cap(
    name: Named,
    monthly_usd: Dollars = None,
    monthly_tokens: Tokens = None,
    remove: Annotated[bool, typer.Option("--remove", help="Lift the caps that are not given.")] = False,
) -> None:
    """Change a key's monthly cap. It holds at once, for runs in progress too."""
    given = {"monthly_usd": monthly_usd, "monthly_tokens": monthly_tokens}
    if not (caps := {field: most for field, most in given.items() if remove or most is not None}):
        raise typer.BadParameter("give --monthly-usd, --monthly-tokens or --remove")

    async def change(keys: "Keys") -> None:
        for record in await keys.cap(name, **caps):
            print(f"{record.id} of {record.tenant}: {await _limits(keys, record) or 'no cap'}.")

    _with_keys(change)


@commands.command()
def revoke(name: Named) -> None:
    """Revoke a key. Running servers refuse it within a second."""
    for record in _with_keys(lambda keys: keys.revoke(name)):
        print(f"Revoked {record.id} of {record.tenant}.")


async def _limits(keys: "Keys", record: "KeyRecord") -> str:
    spent, limits = await keys.spent_this_month(record.id), ["read-only"] if record.read_only else []
    if record.monthly_usd is not None:
        limits.append(f"${spent.cost_usd:,.2f} of ${record.monthly_usd:,.2f} this month")
    if record.monthly_tokens is not None:
        limits.append(f"{spent.tokens:,} of {record.monthly_tokens:,} tokens this month")
    return "; ".join(limits)


def _with_keys(action: Callable[["Keys"], Awaitable[T]]) -> T:
    import asyncio

    from app.settings import load_settings
    from app.tenants.keys import Keys
    from app.wiring import open_database

    async def act() -> T:
        settings = load_settings()
        async with open_database(settings) as database:
            return await action(Keys(database, settings))

    return asyncio.run(act())
