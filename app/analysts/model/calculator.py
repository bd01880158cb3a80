"""The planner's programs: the model writes Python, code checks its inputs, and the sandbox runs it."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace

from app.analysts.client import Call
from app.analysts.model import prompts
from app.analysts.model.listing import Role, briefing, in_reading_order, lines, listed, passages, pointed_at
from app.analysts.model.replies import CalculateReply, Program, ProgramInput
from app.analysts.sandbox import SandboxError, run_python
from app.domain.errors import ModelError
from app.domain.judgements import Assignment, Calculation, Excerpt, Figure
from app.text.numbers import holds_number, missing_numbers
from app.text.prose import plain_prose

_LITERAL = re.compile(r"(?<![\w.])(?:\d+(?:_\d+)*(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?")
# Counts, roots, and the factors between units of time and of size.
_CONSTANTS = frozenset([*range(13), 0.5, 24, 30, 52, 60, 365, 365.25, 1024, 3600, *(10.0**n for n in range(-9, 13))])


class Calculator(Role):
    async def calculate(self, assignment: Assignment, task: str, evidence: Sequence[Excerpt]) -> list[Calculation]:
        """The model hears once what went wrong; after that, the calculations that work stand alone."""
        excerpts = in_reading_order(evidence)
        call = Call(
            role="planner",
            stage="report",
            system=prompts.CALCULATE,
            head=lines(briefing(assignment), "Passages:"),
            items=passages(excerpts),
            tail=f"Calculate: {task}",
            reply=CalculateReply,
            output_tokens=900,
        )
        done, faults = await self._attempt(call, excerpts, assignment)
        if faults:
            again = replace(call, tail=lines(call.tail, listed("Your last attempt had these faults", faults)))
            done = max(done, (await self._attempt(again, excerpts, assignment))[0], key=len)
        if faults and not done:
            raise ModelError(faults[0])
        return done

    async def _attempt(
        self, call: Call[CalculateReply], excerpts: list[Excerpt], assignment: Assignment
    ) -> tuple[list[Calculation], list[str]]:
        answer = await self.client.ask(call)
        done, faults = [], []
        for formula in answer.value.calculations:
            try:
                done.append(await _run(formula, excerpts[: answer.shown], assignment.query))
            except SandboxError as error:
                faults.append(f"{formula.label}: {error.message}")
        return done, faults


async def _run(formula: Program, shown: list[Excerpt], question: str) -> Calculation:
    figures = [_figure(each, shown) for each in formula.inputs]
    if not any(figure.name in formula.code for figure in figures):
        raise SandboxError("The code must work on cited inputs.")
    if "://" in formula.code:
        raise SandboxError("The code may hold no URL.")
    cited = {figure.evidence for figure in figures}
    grounds = [question, *(excerpt.in_context for excerpt in shown if excerpt.id in cited)]
    if invented := [*missing_numbers(formula.label, grounds), *_unexplained_literals(formula.code, grounds)]:
        raise SandboxError(f"Neither the question nor a cited passage states {', '.join(invented)}.")
    result = await run_python(formula.code, {figure.name: figure.value for figure in figures})
    return Calculation(label=formula.label, inputs=figures, code=formula.code.strip(), result=_as_text(result))


def _unexplained_literals(code: str, grounds: list[str]) -> list[str]:
    """A figure written into the code would get round the check on inputs."""
    literals = {found: float(found) for found in _LITERAL.findall(code)}
    return [
        written
        for written, value in literals.items()
        if not (value in _CONSTANTS or any(holds_number(text, value) for text in grounds))
    ]


def _figure(given: ProgramInput, shown: list[Excerpt]) -> Figure:
    for excerpt in pointed_at([given.cite], shown):
        if holds_number(excerpt.in_context, given.value):
            return Figure(name=given.name, value=given.value, evidence=excerpt.id)
    raise SandboxError(f"Passage {given.cite} does not state {given.value:.15g}.")


def _as_text(result: object) -> str:
    if isinstance(result, float):
        return f"{result:.15g}" if abs(result) >= 1e9 else f"{result:.10g}"
    return plain_prose(result if isinstance(result, str) else json.dumps(result, ensure_ascii=False))
