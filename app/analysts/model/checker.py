"""The checker's judgement: whether each claim follows from the passages that it cites."""

from collections.abc import Sequence
from contextlib import suppress

from app.analysts.client import Call
from app.analysts.model import prompts
from app.analysts.model.listing import Role, lines, passages
from app.analysts.model.replies import CheckReply
from app.domain.errors import BudgetSpent, ModelError
from app.domain.judgements import Assertion, Excerpt, Ruling
from app.text.length import estimate_tokens

CONTEXT_SHARE = 0.25  # of the window
_PASSED_OVER = Ruling(support="unchecked", reason="The checker gave no ruling on it.")


class ModelChecker(Role):
    async def check(self, assertions: Sequence[Assertion], evidence: Sequence[Excerpt], context: str) -> list[Ruling]:
        """Claims that do not fit the window go into a further call: none is judged without its passages."""
        by_id = {excerpt.id: excerpt for excerpt in evidence}
        room = int((await self.client.room("checker")).window * CONTEXT_SHARE)
        context = context[: len(context) * room // max(estimate_tokens(context), 1)]
        rulings = await self._check_all(assertions, by_id, context)
        passed_over = [each for each, ruling in zip(assertions, rulings, strict=True) if ruling is _PASSED_OVER]
        with suppress(BudgetSpent, ModelError):
            second = iter(await self._check_all(passed_over, by_id, context))
            return [next(second) if ruling is _PASSED_OVER else ruling for ruling in rulings]
        return rulings

    async def _check_all(
        self, assertions: Sequence[Assertion], evidence: dict[str, Excerpt], context: str
    ) -> list[Ruling]:
        rulings: list[Ruling] = []
        while rest := assertions[len(rulings) :]:
            rulings += await self._check_some(rest, evidence, context)
        return rulings

    async def _check_some(
        self, assertions: Sequence[Assertion], evidence: dict[str, Excerpt], context: str
    ) -> list[Ruling]:
        call = Call(
            role="checker",
            stage="report",
            system=prompts.CHECK,
            head=lines(context, "Each claim comes after the passages that it is the first to cite."),
            items=_items(assertions, evidence),
            tail="Rule on every claim above.",
            reply=CheckReply,
            output_tokens=120 + 10 * len(assertions),
            accept=lambda reply: _complaint(reply, len(assertions)),
        )
        answer = await self.client.ask(call)
        if not answer.shown:
            raise ModelError("A claim and its passages do not fit the checker's window or the budget.")
        rulings = dict.fromkeys(answer.value.supported, Ruling(support="supported"))
        rulings |= {fault.n: Ruling(support=fault.support, reason=fault.reason) for fault in answer.value.failed}
        return [rulings.get(number, _PASSED_OVER) for number in range(1, answer.shown + 1)]


def _complaint(reply: CheckReply, claims: int) -> str | None:
    """A number out of range means that the others may be meant for other claims too."""
    numbers = {*reply.supported, *(fault.n for fault in reply.failed)}
    if numbers and numbers <= set(range(1, claims + 1)):
        return None
    return "Put every claim's number, as it is shown after the word Claim, in one of the lists."


def _items(assertions: Sequence[Assertion], evidence: dict[str, Excerpt]) -> list[str]:
    shown: set[str] = set()
    items = []
    for number, assertion in enumerate(assertions, 1):
        new = [evidence[key] for key in assertion.evidence if key not in shown]
        shown.update(assertion.evidence)
        code = f"```\n{assertion.code}\n```" if assertion.code else ""
        items.append(lines(*passages(new, by_id=True), assertion.setting, f"Claim {number}: {assertion.text}", code))
    return items
