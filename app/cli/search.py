"""The `search` command."""

from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Option

from app.cli.terminal import harmless, one_line
from app.domain.errors import InvalidInput

if TYPE_CHECKING:
    from app.cli.ask.engine import Engine
    from app.domain.search import FoundPassage, SearchRequest, SearchResults

Names = list[str] | None


def search(
    query: Annotated[str, typer.Argument(help="The question.")],
    queries: Annotated[
        Names, Option("--queries", "--query", metavar="WORDS", help="Keywords to search for; repeatable.")
    ] = None,
    docs: Annotated[Path | None, Option(metavar="DIR", help="Search only this folder, plus any --provider.")] = None,
    documents: Annotated[Names, Option(metavar="GLOB,...", help="Search only these files, such as 'NIKE_*'.")] = None,
    providers: Annotated[
        Names, Option("--provider", "--providers", metavar="NAME,...", help="web, docs, a collection or another.")
    ] = None,
    max_chars: Annotated[int | None, Option(help="The most text to show. Default: 18,000.")] = None,
    format: Annotated[Literal["text", "json"], Option(help="json is what POST /search answers.")] = "text",
    server: Annotated[str | None, Option(metavar="URL", help="Search on this server, not in this process.")] = None,
    api_key: Annotated[str | None, Option(metavar="KEY", help="The server's key. Default: RESEARCH_API_KEY.")] = None,
) -> None:
    """Print the passages that a researcher is first shown, best first. No model is called.

    Exits 1 when nothing was found.
    """
    import asyncio

    from app.cli.ask import flags
    from app.domain.search import SearchRequest

    if server and docs:
        raise InvalidInput("--docs is a folder here, which --server cannot read. Upload it to a collection instead.")
    request = flags.checked(
        SearchRequest,
        query=query,
        queries=queries,
        providers=flags.listed(["docs" if docs else "", *(providers or [])]) or None,
        documents=flags.listed(documents),
        max_chars=max_chars,
    )
    results = asyncio.run(_search(request, flags.engine(server, api_key, docs)))
    if format == "json":
        print(results.model_dump_json(indent=2))
    elif results.passages:
        print("\n\n".join(map(_shown, results.passages)))
    if not results.passages:
        is_empty = any(warning.code == "no_documents" for warning in results.warnings)
        typer.echo(f"Nothing was found. {'Add documents' if is_empty else 'Try other words'}.", err=True)
        raise typer.Exit(1)


async def _search(request: "SearchRequest", opening: "AbstractAsyncContextManager[Engine]") -> "SearchResults":
    from app.cli.ask.progress import Display

    async with opening as engine:
        with Display(quiet=False) as progress:
            await engine.prepare(request.as_research(), "json", progress.indexing)
            results = await engine.search(request)
            for notice in results.warnings:
                progress.warn(notice)
    return results


def _shown(passage: "FoundPassage") -> str:
    page = f"{passage.file or ''} p. {passage.page}" if passage.page else ""
    place = filter(None, (passage.title, passage.section, page, "OCR" * passage.ocr))
    return f"── {one_line(' › '.join(place))}\n   {one_line(passage.url)}\n{harmless(passage.text)}"
