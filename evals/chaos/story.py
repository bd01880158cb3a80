"""One caller's story: ask, be asked back, answer, and follow the stream to the report.

Every run asks the same, but for a mark of its own. With the marks removed, each must equal a run that met no fault.
"""

import json
import re
from collections import Counter
from dataclasses import dataclass, field
from difflib import unified_diff

import httpx

from app.domain.events import LoggedEvent
from app.domain.thread import Thread
from evals.chaos.caller import Caller, stream_problem

MARK = re.compile(r"zq\d{5}", re.I)
_QUERY = (
    "What is XQZ? How do advisory locks work {0}? How is an asyncio task cancelled {0}? "
    "Which timeouts can abort a statement {0}?"
)
_ANSWER = "It is the name of our job queue."
_VARY_WITH_FAULTS = ("status", "usage", "draft")


@dataclass
class Story:
    number: int
    events: list[LoggedEvent] = field(default_factory=list)
    replay: list[LoggedEvent] = field(default_factory=list)  # read afresh after the end
    thread_id: str = ""
    ending: Thread | None = None
    resumptions: int = 0
    mishap: str | None = None

    async def play(self, url: str) -> None:
        try:
            async with Caller(url) as caller:
                await self._converse(caller)
        except httpx.HTTPStatusError as error:
            self.mishap = f"{error.request.method} {error.request.url.path} answered {error.response.status_code}"

    def problem(self, control: "Story") -> str | None:
        if self.ending is None:
            return self.mishap or f"it hung after {self.events[-1:]}"
        if self.ending.status != "completed" or not self.ending.report:
            return f"it ended {self.ending.status}: {self.ending.error or self.ending.warnings}"
        if problem := stream_problem(self.events, self.ending):
            return problem
        if self.events != self.replay:
            return "its stream differs from the stored log"
        mine, expected = self._told(), control._told()
        if mine != expected:
            return f"it has the extra events {_brief(mine - expected)} and lacks {_brief(expected - mine)}"
        if self._draft() != control._draft():
            return f"its draft differs: {self._draft()[:2_000]}"
        difference = "\n".join(unified_diff(control._report(), self._report(), "undisturbed", "this", lineterm=""))
        return f"its report differs:\n{difference[:2_000]}" if difference else None

    async def _converse(self, caller: Caller) -> None:
        self.thread_id = (await caller.submit("/research", query=_QUERY.format(f"zq{self.number:05}"))).thread_id
        async for event in caller.events(self.thread_id):
            self.events.append(event)
            if event.name == "status" and (pending := event.data["pending"]):
                await caller.submit(f"/threads/{self.thread_id}/messages", content=_ANSWER, in_reply_to=pending["id"])
        self.resumptions = caller.resumptions
        self.replay = [event async for event in caller.events(self.thread_id)]
        self.ending = await caller.thread(self.thread_id)

    def _told(self) -> Counter[str]:
        """What the events say, so that one that is told again under a new id shows."""
        told = (event for event in self.events if event.name not in _VARY_WITH_FAULTS)
        return Counter(MARK.sub("", json.dumps([event.name, event.data | {"run_id": ""}])) for event in told)

    def _draft(self) -> str:
        text = ""
        for event in self.events:
            if event.name == "draft":
                text = text[: event.data["offset"]] + event.data["text"]
        return MARK.sub("", text).strip()

    def _report(self) -> list[str]:
        if not (report := self.ending and self.ending.report):
            return []
        return MARK.sub("", report.model_dump_json(include={"title", "sections", "evidence"}, indent=1)).splitlines()


def _brief(told: Counter[str]) -> list[str]:
    return [event[:120] for event in told.elements()]
