"""The claim check against labelled claims: without a model, and with the checker model when one is configured."""

import asyncio
from collections.abc import Sequence
from contextlib import aclosing

from app.analysts.client import ModelClient, Models, Unmetered
from app.analysts.model import ModelAnalyst
from app.domain.errors import ModelError, ResearchError
from app.domain.judgements import Assertion, Excerpt
from app.domain.ports import Analyst
from app.domain.report import Support
from app.research.checking import rule_on
from app.settings import Settings, load_settings
from app.text.support import is_supported
from evals.datasets import Claim, InputFile, OutputFile, fail, read_rows, require_distinct, share, write_rows


def main(file: InputFile, out: OutputFile = None) -> None:
    """For each claim of a *-support file, whether the product accepts it; with labels, also the scores.

    With a model configured, `supported` is the checker's ruling, at up to one call for each claim.
    """
    claims = read_rows(file, Claim)
    require_distinct((claim.id for claim in claims), file)
    model_free = [is_supported(claim.claim, claim.passages) for claim in claims]
    write_rows(out, ({"id": claim.id, "supported": held} for claim, held in zip(claims, model_free, strict=True)))
    _print_scores("Model-free check", claims, model_free)
    try:
        settings = load_settings()
        if not settings.has_model:
            return
        rulings = asyncio.run(_rule_with_model(claims, settings))
    except ResearchError as error:
        fail(f"The checker model could not run, so the results are the model-free ones. {error.message}")
    write_rows(
        out,
        (
            {"id": claim.id, "supported": ruling == "supported", "support": ruling, "model_free": held}
            for claim, ruling, held in zip(claims, rulings, model_free, strict=True)
        ),
    )
    _print_scores(f"Checker {settings.model_for('checker').model}", claims, [each == "supported" for each in rulings])
    print(f"  left unchecked, which counts as rejected: {rulings.count('unchecked')}")


def _print_scores(name: str, claims: Sequence[Claim], verdicts: list[bool]) -> None:
    print(f"{name} accepts {share(verdicts)}")
    accepted = [verdict for claim, verdict in zip(claims, verdicts, strict=True) if claim.supported]
    rejected = [not verdict for claim, verdict in zip(claims, verdicts, strict=True) if claim.supported is False]
    if accepted or rejected:
        print(f"  supported claims accepted: {share(accepted)}\n  unsupported claims rejected: {share(rejected)}")
    if accepted and rejected:
        print(f"  balanced accuracy: {50 * (sum(accepted) / len(accepted) + sum(rejected) / len(rejected)):.1f}%")


async def _rule_with_model(claims: Sequence[Claim], settings: Settings) -> list[Support]:
    async with aclosing(Models(settings)) as models:
        analyst = ModelAnalyst(ModelClient(models, Unmetered()))
        return await asyncio.gather(*(_rule(analyst, claim) for claim in claims))


async def _rule(analyst: Analyst, claim: Claim) -> Support:
    evidence = [
        Excerpt(id=f"e{number}", text=text, source_id=f"s{number}", title="", card="", type="other")
        for number, text in enumerate(claim.passages, start=1)
    ]
    try:
        [ruling] = await rule_on(analyst, [Assertion(claim.claim, [each.id for each in evidence])], evidence)
    except ModelError:
        return "unchecked"
    return ruling.support
