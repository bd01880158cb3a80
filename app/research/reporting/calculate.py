"""Calculate: a program run on cited figures. Each result is stored as a source that shows its code and inputs."""

from hashlib import sha256

from app.domain.errors import BudgetSpent, ModelError
from app.domain.judgements import Calculation, Excerpt
from app.domain.ports import Services
from app.domain.report import Fact
from app.domain.sources import Page
from app.research.excerpts import excerpts_of
from app.research.judging import in_time, warn
from app.research.state import Passage, State
from app.text.ranking import relevance

MAX_PASSAGES = 30


async def calculate(state: State, services: Services) -> None:
    await services.events.enter(f"reporting:{state.wave}", "reporting")
    analyst, task = services.tools.analyst, state.evaluation.calculation
    state.evaluation.calculation = None
    if not task:
        return
    evidence = _with_figures(await excerpts_of(state.evidence, services), task)
    try:
        calculations = await in_time(services, "report", lambda: analyst.calculate(state.assignment, task, evidence))
    except (BudgetSpent, ModelError) as error:
        await warn(services, "calculate", "calculation_failed", f"A calculation could not be made. {error.message}")
        return
    sources = await services.sources.add([_as_page(each, evidence) for each in calculations])
    for calculation, source in zip(calculations, sources, strict=True):
        _offer(calculation, state.add_evidence(Passage(source.id, 0, len(source.text))), state)


def _with_figures(evidence: list[Excerpt], task: str) -> list[Excerpt]:
    scores = relevance(task, [excerpt.in_context for excerpt in evidence])
    ranked = sorted(zip(evidence, scores, strict=True), key=lambda pair: (not _has_digit(pair[0].text), -pair[1]))
    return [excerpt for excerpt, _ in ranked[:MAX_PASSAGES]]


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _statement(calculation: Calculation) -> str:
    return f"{calculation.label}: {calculation.result}"


def _as_page(calculation: Calculation, evidence: list[Excerpt]) -> Page:
    titles = {excerpt.id: excerpt.title for excerpt in evidence}
    inputs = [f"{figure.name} = {figure.value:.15g}  # {titles[figure.evidence]}" for figure in calculation.inputs]
    text = "\n".join([_statement(calculation), *inputs, calculation.code])
    url = f"calculation://{sha256(text.encode()).hexdigest()[:12]}"
    return Page(url=url, title=calculation.label, text=text, provider="calculation", type="other")


def _offer(calculation: Calculation, evidence_id: str, state: State) -> None:
    state.calculations.append(evidence_id)
    inputs = {figure.evidence for figure in calculation.inputs}
    weakest = min((fact.confidence for fact in state.facts if inputs.intersection(fact.evidence)), default=0)
    result = Fact(subject=calculation.label, predicate="=", object=calculation.result, evidence=[evidence_id])
    state.known.append(result.model_copy(update={"confidence": weakest}))
