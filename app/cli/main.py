"""The commands, put together."""

import gc
import sys
from typing import Annotated

import typer

from app.cli import keys
from app.cli.ask.command import ask
from app.cli.operations import doctor, graph, migrate, serve, worker
from app.cli.refresh import refresh
from app.cli.search import search
from app.cli.table.command import table
from app.cli.terminal import complain
from app.cli.verify import verify
from app.domain.errors import InvalidInput, ResearchError, SettingsError

cli = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
for command in (ask, verify, refresh, search, table, serve, worker, migrate, doctor, graph):
    cli.command()(command)
cli.add_typer(keys.commands, name="keys")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("deepresearch", version("deepresearch"))
        raise typer.Exit


@cli.callback(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Turn a question into a report in which every claim points to a stored quote.

    Settings come from the environment or from a .env file.
    """


def main() -> None:
    # Imports and ranking make objects by the million, and hardly a cycle, so young collections can be rare.
    # Full ones must not be rarer for it: until the next, a finished run's cycles keep its pages in memory.
    gc.set_threshold(20_000, 3, 2)
    try:
        cli(prog_name="deepresearch")
    except ResearchError as error:
        complain(error.message)
        sys.exit(2 if isinstance(error, InvalidInput | SettingsError) else 1)
    except OSError as error:  # a full disk or a missing permission, which the system's own words name
        complain(str(error))
        sys.exit(1)
    finally:
        gc.freeze()  # or the collections at exit take most of a second
