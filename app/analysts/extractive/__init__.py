"""The analyst that needs no model. It chooses sentences and quotes them; it never writes one."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from app.analysts.extractive.changes import update, weigh
from app.analysts.extractive.digest import aim, answer, write_digest
from app.analysts.extractive.matching import evaluate
from app.analysts.extractive.notes import take_notes
from app.analysts.extractive.questions import plan, scope
from app.analysts.extractive.verdicts import verify
from app.domain.answers import Aim, Aiming, Answered, Answering
from app.domain.judgements import (
    Assertion,
    Assignment,
    Calculation,
    Evaluating,
    Evaluation,
    Excerpt,
    Notes,
    Part,
    Planning,
    Reading,
    Revising,
    Ruling,
    Scope,
    Scoping,
    Value,
    Writing,
)
from app.domain.output_schema import Schema
from app.domain.plan import Plan
from app.domain.refresh import Updating, Weighing, Weight
from app.domain.usage import Allowance
from app.domain.verification import Decision, Verifying
from app.text.edits import to_draft
from app.text.prose import plain_prose
from app.text.support import is_supported

_NOT_FOUND = Ruling(support="unsupported", reason="Its words are not in the passages that it cites.")


class ExtractiveAnalyst:
    def bound_by(self, left: Allowance) -> Allowance:
        return Allowance()

    async def scope(self, scoping: Scoping) -> Scope:
        return scope(scoping)

    async def plan(self, planning: Planning) -> Plan:
        return plan(planning)

    async def read(self, reading: Reading) -> Notes:
        return await asyncio.to_thread(take_notes, reading)

    async def evaluate(self, evaluating: Evaluating) -> Evaluation:
        return evaluate(evaluating)

    async def calculate(self, assignment: Assignment, task: str, evidence: Sequence[Excerpt]) -> list[Calculation]:
        return []

    async def translate(self, phrases: Sequence[str], language: str) -> list[str]:
        return list(phrases)

    async def write(self, writing: Writing, on_text: Callable[[str], Awaitable[None]]) -> Part:
        part = await asyncio.to_thread(write_digest, writing)
        await on_text(f"# {part.title}\n\n{to_draft(part.sections)}\n")
        return part

    async def check(self, assertions: Sequence[Assertion], evidence: Sequence[Excerpt], context: str) -> list[Ruling]:
        texts = {excerpt.id: excerpt.in_context for excerpt in evidence}
        held = (is_supported(plain_prose(each.text), [texts[key] for key in each.evidence]) for each in assertions)
        return [Ruling(support="supported") if is_held else _NOT_FOUND for is_held in held]

    async def revise(self, revising: Revising) -> dict[str, str]:
        return {}

    async def weigh(self, weighing: Weighing) -> list[Weight]:
        return await asyncio.to_thread(weigh, weighing)

    async def update(self, updating: Updating) -> Part:
        return await asyncio.to_thread(update, updating)

    async def aim(self, aiming: Aiming) -> Aim:
        return aim(aiming)

    async def answer(self, answering: Answering) -> Answered:
        return await asyncio.to_thread(answer, answering)

    async def extract(self, assignment: Assignment, schema: Schema, evidence: Sequence[Excerpt]) -> list[Value]:
        return []

    async def verify(self, verifying: Verifying) -> dict[int, Decision]:
        return await asyncio.to_thread(verify, verifying)
