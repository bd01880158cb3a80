"""Sizes a prompt and its reply to the model's window and to what is left of the budget."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from app.domain.strings import storable
from app.text.length import estimate_tokens, shorten

FRAMING_TOKENS = 50  # the chat template, and the envelope around the schema
LEAST_TEXT_TOKENS = 200  # a head or an item cut shorter than this is no use


@dataclass(frozen=True)
class PromptParts:
    """All that one attempt would like to send."""

    system: str
    head: str
    items: Sequence[str]
    tail: str
    parameters: dict[str, Any]  # those that say how to reply
    schema: str  # empty where it does not travel beside the messages
    needed: int  # output tokens
    wanted: int  # with headroom, and room to think


@dataclass(frozen=True)
class Prompt:
    system: str
    user: str
    parameters: dict[str, Any]
    shown: int
    input_tokens: int
    output_tokens: int
    least_output_tokens: int
    window: int  # the one that it was sized for


def fit(parts: PromptParts, window: int, budget: int | None) -> Prompt:
    """If even the least that is worth sending is too much, gives that, for the meter or the endpoint to refuse."""
    room = window - min(parts.wanted, max(parts.needed, window // 4), window // 2)
    if budget is not None:
        room = min(room, budget - parts.needed)
    fixed = FRAMING_TOKENS + sum(map(estimate_tokens, (parts.system, parts.tail, parts.schema)))
    head, items, tokens = _fill(parts.head, parts.items, room - fixed)
    input_tokens = fixed + tokens
    output_tokens = min(parts.wanted, window - input_tokens)
    if budget is not None:
        # Headroom is held while the call runs, so it leaves most of what is spare to the calls beside it.
        spare = budget - input_tokens - parts.needed
        output_tokens = min(output_tokens, parts.needed + min(spare, spare // 3))
    output_tokens = max(output_tokens, min(parts.needed // 2, window // 4))
    user = "\n\n".join(filter(None, (head, *items, parts.tail)))
    least = min(parts.needed, output_tokens)
    return Prompt(
        parts.system, storable(user), parts.parameters, len(items), input_tokens, output_tokens, least, window
    )


def _fill(head: str, items: Sequence[str], room: int) -> tuple[str, Sequence[str], int]:
    """The head, as many items as fit but never none, and the tokens that they take."""
    totals = list(accumulate((estimate_tokens(item) + 1 for item in items), initial=0))
    head_tokens = estimate_tokens(head)
    count = min(len(items), max(1, bisect_right(totals, room - head_tokens) - 1))
    if head_tokens + totals[count] <= room:
        return head, items[:count], head_tokens + totals[count]
    head = _cut(head, max(room - totals[count], room // 2))
    items = [_cut(item, room - estimate_tokens(head) - 1) for item in items[:count]]
    return head, items, estimate_tokens(head) + sum(estimate_tokens(item) + 1 for item in items)


def _cut(text: str, tokens: int) -> str:
    tokens = max(tokens, LEAST_TEXT_TOKENS)
    while (size := estimate_tokens(text)) > tokens:
        text = shorten(text, len(text) * tokens // size - 2)
    return text
