"""The flags of `ask`."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

from app.domain.errors import InvalidInput

Names = list[str] | None

EXIT_CODES = {"completed": 0, "incomplete": 3}
INTERRUPTED = 130


def ask(
    query: Annotated[str, typer.Argument(help="The question.")],
    docs: Annotated[Path | None, Option(metavar="DIR", help="Search only this folder, plus any --provider.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write the report here.")] = None,
    format: Annotated[
        Literal["markdown", "json", "html", "pdf", "docx"] | None,
        Option(help="json is the whole thread. Default: by the file's suffix, else markdown."),
    ] = None,
    quiet: Annotated[bool, Option("--quiet", "-q", help="Show no progress, only warnings and errors.")] = False,
    server: Annotated[str | None, Option(metavar="URL", help="Research on this server, not in this process.")] = None,
    api_key: Annotated[str | None, Option(metavar="KEY", help="The server's key. Default: RESEARCH_API_KEY.")] = None,
    mode: Annotated[
        Literal["report", "answer"] | None, Option(help="answer gives a few checked sentences. Default: report.")
    ] = None,
    clarify: Annotated[bool, Option(help="Ask when the question is unclear; only at a terminal.")] = True,
    approve: Annotated[Names, Option(metavar="plan,findings", help="Wait for your approval there.")] = None,
    depth: Annotated[Literal["quick", "standard", "deep"] | None, Option(help="Default: standard.")] = None,
    max_rounds: Annotated[int | None, Option(help="Search rounds for one sub-question.")] = None,
    max_sources: Annotated[int | None, Option(help="Sources kept as evidence.")] = None,
    language: Annotated[str | None, Option(help="The report's language. Default: the question's.")] = None,
    words: Annotated[int | None, Option(help="The report's length.")] = None,
    instructions: Annotated[str | None, Option(help="Audience, tone or outline.")] = None,
    providers: Annotated[
        Names,
        Option(
            "--provider",
            "--providers",
            metavar="NAME,...",
            help="web, docs, arxiv, wikipedia, a collection or an MCP server. none reads only --url.",
        ),
    ] = None,
    documents: Annotated[Names, Option(metavar="GLOB,...", help="Search only these files, such as 'NIKE_*'.")] = None,
    urls: Annotated[Names, Option("--url", "--urls", metavar="URL", help="A page to read first; repeatable.")] = None,
    allowed_domains: Annotated[Names, Option(metavar="DOMAIN,...", help="Keep only web pages from these.")] = None,
    excluded_domains: Annotated[Names, Option(metavar="DOMAIN,...", help="Leave these out.")] = None,
    published_after: Annotated[str | None, Option(metavar="YYYY-MM-DD", help="Leave out older pages.")] = None,
    required_source_types: Annotated[
        Names, Option(metavar="TYPE,...", help="Such as academic_paper, official_doc or news_article.")
    ] = None,
    topic: Annotated[Literal["general", "news", "finance"] | None, Option(help="Steers web search.")] = None,
    max_tokens: Annotated[int | None, Option(help="Budget: model tokens, in and out.")] = None,
    max_cost_usd: Annotated[float | None, Option(help="Budget: dollars spent on models.")] = None,
    max_searches: Annotated[int | None, Option(help="Budget: calls to providers.")] = None,
    max_seconds: Annotated[float | None, Option(help="Budget: running time.")] = None,
    output_schema: Annotated[
        str | None, Option(metavar="FILE|JSON", help="A JSON Schema for report.data. Makes json the default format.")
    ] = None,
    webhook_url: Annotated[
        str | None, Option(metavar="URL", help="Called when the thread needs input or ends.")
    ] = None,
    metadata: Annotated[Names, Option(metavar="KEY=VALUE", help="A label for the thread; repeatable.")] = None,
) -> None:
    """Research a question, and print the report.

    Progress goes to stderr. Exits 0 when the report is complete, 3 when it is incomplete, 1 when the research failed,
    and 2 for a wrong flag or setting.
    """
    import asyncio

    from app.cli.ask import flags
    from app.cli.ask.destination import Destination
    from app.cli.ask.session import research
    from app.cli.terminal import is_attended
    from app.domain.request import ResearchRequest

    if server and docs:
        raise InvalidInput("--docs is a folder here, which --server cannot read. Upload it to a collection instead.")
    if approve and not is_attended():
        raise InvalidInput("--approve needs a terminal to ask at. Leave it out, or approve through the API.")
    request = flags.checked(
        ResearchRequest,
        query=query,
        mode=mode,
        clarify=clarify and is_attended(),
        approve=flags.listed(approve),
        depth=depth,
        max_rounds=max_rounds,
        max_sources=max_sources,
        language=language,
        words=words,
        instructions=instructions,
        providers=flags.providers(providers, docs, urls),
        documents=flags.listed(documents),
        urls=urls,
        allowed_domains=flags.listed(allowed_domains),
        excluded_domains=flags.listed(excluded_domains),
        published_after=published_after,
        required_source_types=flags.listed(required_source_types),
        topic=topic,
        budget=flags.given(
            max_tokens=max_tokens, max_cost_usd=max_cost_usd, max_searches=max_searches, max_seconds=max_seconds
        ),
        output_schema=flags.schema(output_schema),
        webhook_url=webhook_url,
        metadata=flags.labels(metadata),
    )
    destination = Destination.choose(output, format, default="json" if output_schema else "markdown")
    try:
        status = asyncio.run(research(request, flags.engine(server, api_key, docs), destination, quiet))
    except asyncio.CancelledError:
        raise typer.Exit(INTERRUPTED) from None
    raise typer.Exit(EXIT_CODES.get(status, 1))
