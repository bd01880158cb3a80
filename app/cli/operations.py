"""The operator's commands."""

import sys
from typing import Annotated

import typer


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on. Beyond loopback, it takes an API key.")] = (
        "127.0.0.1"
    ),
    port: Annotated[int, typer.Option(min=0, max=65_535, help="The port to listen on.")] = 8000,
) -> None:
    """Serve the API and the page. Embedded, also migrate and run the research."""
    from app.cli.server import run_server
    from app.settings import load_settings

    run_server(load_settings(), host, port)


def worker() -> None:
    """Run research for a production deployment."""
    from app.settings import load_settings
    from workers.main import run_worker

    run_worker(load_settings())


def migrate() -> None:
    """Bring the tables and checkpoints up to date."""
    import asyncio

    from app import wiring
    from app.settings import load_settings

    asyncio.run(wiring.migrate(load_settings()))
    print("The database is up to date.", file=sys.stderr)


def doctor() -> None:
    """Try the database, Redis, each model and each provider, and say how to mend what fails."""
    import asyncio

    from app.cli.doctor import examine
    from app.settings import load_settings

    if not asyncio.run(examine(load_settings())):
        raise typer.Exit(1)


def graph() -> None:
    """Print the research graph as Mermaid."""
    from app.research.graph import REPORT

    print(REPORT.graph.get_graph(xray=True).draw_mermaid(), end="")
