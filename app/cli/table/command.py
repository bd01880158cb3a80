"""The flags of `table`."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

from app.cli.ask.command import EXIT_CODES, INTERRUPTED, Names
from app.domain.errors import InvalidInput


def table(
    file: Annotated[
        Path, typer.Argument(help="The rows: CSV, Excel or JSON. A `documents` column ties each to files.")
    ],
    column: Annotated[
        Names,
        Option(
            "--column",
            "-c",
            metavar="NAME[:TYPE][=MEANING]",
            help="What to find; repeatable. TYPE is string, number, integer, boolean, date or list.",
        ),
    ] = None,
    columns: Annotated[str | None, Option(metavar="FILE|JSON", help="Or each name with its JSON Schema.")] = None,
    query: Annotated[str | None, Option(help="What to ask of each row. {company} stands for that entry.")] = None,
    sheet: Annotated[str | None, Option(metavar="NAME", help="The workbook's sheet. Default: the first.")] = None,
    docs: Annotated[Path | None, Option(metavar="DIR", help="Search only this folder, plus any --provider.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write the table here.")] = None,
    format: Annotated[
        Literal["csv", "xlsx", "json"] | None, Option(help="Default: by the file's suffix, else csv.")
    ] = None,
    resume: Annotated[bool, Option(help="Go on with this table if it was left unfinished.")] = True,
    quiet: Annotated[bool, Option("--quiet", "-q", help="Show no progress, only warnings and errors.")] = False,
    server: Annotated[str | None, Option(metavar="URL", help="Research on this server, not in this process.")] = None,
    api_key: Annotated[str | None, Option(metavar="KEY", help="The server's key. Default: RESEARCH_API_KEY.")] = None,
    depth: Annotated[Literal["quick", "standard", "deep"] | None, Option(help="Default: standard.")] = None,
    language: Annotated[str | None, Option(help="The language of values and reasons.")] = None,
    instructions: Annotated[str | None, Option(help="Rules for every row.")] = None,
    providers: Annotated[Names, Option("--provider", "--providers", metavar="NAME,...", help="As for ask.")] = None,
    documents: Annotated[Names, Option(metavar="GLOB,...", help="The files of a row that names none.")] = None,
    urls: Annotated[Names, Option("--url", "--urls", metavar="URL", help="A page for every row; repeatable.")] = None,
    allowed_domains: Annotated[Names, Option(metavar="DOMAIN,...", help="Keep only web pages from these.")] = None,
    excluded_domains: Annotated[Names, Option(metavar="DOMAIN,...", help="Leave these out.")] = None,
    published_after: Annotated[str | None, Option(metavar="YYYY-MM-DD", help="Leave out older pages.")] = None,
    max_tokens: Annotated[int | None, Option(help="The table's budget: model tokens, in and out.")] = None,
    max_cost_usd: Annotated[float | None, Option(help="The table's budget: dollars spent on models.")] = None,
    max_searches: Annotated[int | None, Option(help="The table's budget: calls to providers.")] = None,
    max_seconds: Annotated[float | None, Option(help="The table's budget: running time.")] = None,
    webhook_url: Annotated[str | None, Option(metavar="URL", help="Called when the table ends.")] = None,
    metadata: Annotated[Names, Option(metavar="KEY=VALUE", help="A label for the table; repeatable.")] = None,
) -> None:
    """Find the same columns for each row of a file, with a quote behind every cell.

    If it is stopped, or rows fail, the same command goes on with the rows that are left. Exits 0 when every row is
    complete, 3 when only some are, 1 when none is, and 2 for a wrong flag, file or setting.
    """
    import asyncio

    from app.cli.ask import flags
    from app.cli.ask.destination import Destination
    from app.cli.table import given
    from app.cli.table.session import Bookmark, fill
    from app.domain.table import TableRequest
    from app.export.spreadsheets import TABLE_FORMATS

    if server and docs:
        raise InvalidInput("--docs is a folder here, which --server cannot read. Upload it to a collection instead.")
    if output and output.expanduser().resolve() == file.expanduser().resolve():
        raise InvalidInput("-o: that is the file of rows, which resuming needs as it is. Choose another name.")
    destination = Destination.choose(output, format, default="csv", formats=TABLE_FORMATS)
    in_file, warnings = asyncio.run(given.read(file, sheet))
    in_flags = flags.given(
        columns=given.columns(column, columns),
        query=query,
        depth=depth,
        language=language,
        instructions=instructions,
        providers=flags.providers(providers, docs, urls),
        documents=flags.listed(documents),
        urls=urls,
        allowed_domains=flags.listed(allowed_domains),
        excluded_domains=flags.listed(excluded_domains),
        published_after=published_after,
        budget=flags.given(
            max_tokens=max_tokens, max_cost_usd=max_cost_usd, max_searches=max_searches, max_seconds=max_seconds
        ),
        webhook_url=webhook_url,
        metadata=flags.labels(metadata),
    )
    fields = in_file | {name: value for name, value in in_flags.items() if value or name not in in_file}
    if not fields.get("columns"):
        raise InvalidInput("Say what to find, as in --column 'revenue:number=Total revenue, in USD millions'.")
    request = flags.checked(TableRequest, **fields)
    bookmark = Bookmark.of(request, server or str(docs and docs.expanduser().resolve()))
    if not resume:
        bookmark.remove()
    engine = flags.engine(server, api_key, docs, kept_in=bookmark.folder)
    try:
        status = asyncio.run(fill(request, warnings, engine, bookmark, destination, quiet))
    except asyncio.CancelledError:
        raise typer.Exit(INTERRUPTED) from None
    raise typer.Exit(EXIT_CODES.get(status, 1))
