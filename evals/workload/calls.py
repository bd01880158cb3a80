"""What a run's calls to the model and to search add up to."""

import re
from dataclasses import dataclass
from typing import Any

from app.text.prose import sentences_of

_PASSAGE = re.compile(r"^> (.*)", re.M)


@dataclass(frozen=True)
class Timed:
    request: dict[str, Any]
    start: float
    end: float
    input_tokens: int
    output_tokens: int

    @property
    def step(self) -> str:
        schema = self.request.get("response_format", {}).get("json_schema", {})
        return (
            str(schema.get("name", "write" if "messages" in self.request else "search")).removesuffix("Reply").lower()
        )


def longest_chain(calls: list[Timed]) -> list[Timed]:
    """Back from the last call to end, each time to the latest call of another step that ended before it began."""
    chain = [max(calls, key=lambda call: call.end)]
    while before := [call for call in calls if call.end <= chain[0].start and call.step != chain[0].step]:
        chain.insert(0, max(before, key=lambda call: call.end))
    return chain


def distinct_chars_read(calls: list[Timed]) -> int:
    """The page text in the readers' prompts, each sentence counted once."""
    prompts = [call.request["messages"][-1]["content"] for call in calls if call.step == "read"]
    passages = [passage for prompt in prompts for passage in _PASSAGE.findall(prompt)]
    return sum(map(len, {sentence for passage in passages for sentence in sentences_of(passage)}))
