"""The `verify` command."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, get_args

import typer
from typer import Option

from app.cli.ask.command import EXIT_CODES, INTERRUPTED, Names
from app.cli.terminal import one_line
from app.domain.errors import InvalidInput, TooLarge, UnreadableFile

if TYPE_CHECKING:
    from app.domain.report import Claim
    from app.domain.verification import Given

CLAIM_FAILED = 4
SHOWN_CHARS = 160


def verify(
    file: Annotated[Path, typer.Argument(help="The text: any file that can be read, or - for standard input.")],
    docs: Annotated[Path | None, Option(metavar="DIR", help="Use only this folder, plus any --provider.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write the marked text here.")] = None,
    format: Annotated[
        Literal["markdown", "json", "html", "pdf", "docx"] | None,
        Option(help="json is the whole thread. Default: by the file's suffix, else markdown."),
    ] = None,
    quiet: Annotated[bool, Option("--quiet", "-q", help="Show no progress, only faults, warnings and errors.")] = False,
    allow: Annotated[
        Names, Option(metavar="VERDICT,...", help="Report these but do not fail: partial, not_found, dead_link.")
    ] = None,
    server: Annotated[str | None, Option(metavar="URL", help="Verify on this server, not in this process.")] = None,
    api_key: Annotated[str | None, Option(metavar="KEY", help="The server's key. Default: RESEARCH_API_KEY.")] = None,
    providers: Annotated[
        Names,
        Option(
            "--provider",
            "--providers",
            metavar="NAME,...",
            help="web, docs, a collection or another. none reads only the text's links and --url.",
        ),
    ] = None,
    documents: Annotated[Names, Option(metavar="GLOB,...", help="Use only these files, such as 'NIKE_*'.")] = None,
    urls: Annotated[
        Names, Option("--url", "--urls", metavar="URL", help="A page to check against; repeatable.")
    ] = None,
    allowed_domains: Annotated[Names, Option(metavar="DOMAIN,...", help="Read only web pages from these.")] = None,
    excluded_domains: Annotated[Names, Option(metavar="DOMAIN,...", help="Leave these out.")] = None,
    language: Annotated[str | None, Option(help="The language of the reasons. Default: the text's.")] = None,
    max_tokens: Annotated[int | None, Option(help="Budget: model tokens, in and out.")] = None,
    max_cost_usd: Annotated[float | None, Option(help="Budget: dollars spent on models.")] = None,
    max_searches: Annotated[int | None, Option(help="Budget: calls to providers.")] = None,
    max_seconds: Annotated[float | None, Option(help="Budget: running time.")] = None,
) -> None:
    """Check each claim of a text against what it cites, and print the text with its claims marked.

    Each fault also goes to stderr, as FILE:LINE. Exits 0 when no claim fails, 4 when one does, 3 when the budget or an
    outage left some unchecked, 1 when the run failed, and 2 for a wrong flag, file or setting.
    """
    import asyncio

    from app.cli.ask import flags
    from app.cli.ask.destination import Destination
    from app.cli.ask.session import carry_out
    from app.domain.report import Verdict
    from app.domain.verification import VerifyRequest
    from app.text.given.admission import as_run

    if server and docs:
        raise InvalidInput("--docs is a folder here, which --server cannot read. Upload it to a collection instead.")
    if unknown := set(allowed := flags.listed(allow)) - set(get_args(Verdict)):
        raise InvalidInput(f"--allow takes partial, contradicted, not_found and dead_link, not {min(unknown)!r}.")
    destination = Destination.choose(output, format, default="markdown")
    given = asyncio.run(_read(file))
    request = flags.checked(
        VerifyRequest,
        text=given.text,
        providers=flags.chosen(providers, docs),
        documents=flags.listed(documents),
        urls=urls,
        allowed_domains=flags.listed(allowed_domains),
        excluded_domains=flags.listed(excluded_domains),
        language=language,
        budget=flags.given(
            max_tokens=max_tokens, max_cost_usd=max_cost_usd, max_searches=max_searches, max_seconds=max_seconds
        ),
    )
    for warning in given.warnings:
        typer.echo(f"Warning: {one_line(warning.message)}", err=True)
    research, opening = as_run(request)[0], flags.engine(server, api_key, docs)
    try:
        thread = asyncio.run(carry_out(research, lambda engine: engine.verify(request), opening, destination, quiet))
    except asyncio.CancelledError:
        raise typer.Exit(INTERRUPTED) from None
    faults = [claim for claim in thread.report.claims if claim.has_failed] if thread.report else []
    for claim in faults:
        typer.echo(_fault(claim, given.text, file), err=True)
    has_failed = any(claim.verdict not in allowed for claim in faults)
    raise typer.Exit(CLAIM_FAILED if has_failed else EXIT_CODES.get(thread.status, 1))


async def _read(file: Path) -> "Given":
    from app.documents.files import MAX_FILE_BYTES, suffix_of
    from app.documents.given import read_given_file

    try:
        with sys.stdin.buffer if file == Path("-") else file.expanduser().open("rb") as stream:
            data = stream.read(MAX_FILE_BYTES + 1)
        return await read_given_file(file.name if suffix_of(file.name) else f"{file.name}.txt", data)
    except OSError as error:
        raise InvalidInput(f"Cannot read {file}: {error.strerror}") from None
    except (TooLarge, UnreadableFile) as error:
        raise InvalidInput(error.message) from None


def _fault(claim: "Claim", text: str, file: Path) -> str:
    line = text.count("\n", 0, claim.start) + 1
    words = one_line(claim.text)
    words = words if len(words) <= SHOWN_CHARS else f"{words[:SHOWN_CHARS]}…"
    return f"{file}:{line}: {claim.verdict}: {words}\n    {one_line(claim.reason)}"
