import json
from contextlib import AsyncExitStack

import pytest
from pydantic import BaseModel, Field

from app.analysts.client import Call, ModelClient, Models, TextCall, attempts
from app.domain.request import Budget
from app.domain.usage import Usage
from app.runs.meter import LeasedMeter
from app.settings import load_settings
from evals.standin.chat import completion


class Point(BaseModel):
    title: str
    evidence: list[int] = []


class Notes(BaseModel):
    """Not for the model."""

    summary: str = Field("", description="Nor is this.")
    points: list[Point] = Field([], max_length=3)
    question: str | None = None


class Unrecorded:
    """A lease with no database behind it."""

    async def write(self, change):
        pass


class Caller:
    """A client on a real meter, pointed at the stand-in, with shorthands for scripting it."""

    def __init__(self, standin, models, budget):
        self.standin = standin
        self.models = models
        self.meter = LeasedMeter(Unrecorded(), budget, Usage(), seconds=0, token_price=0)

    async def ask(self, **changes):
        usual = {"role": "reader", "stage": "report", "system": "Take notes.", "head": "Question", "tail": "Go."}
        call = Call(**usual | {"items": ["[1] A passage."], "reply": Notes, "output_tokens": 200} | changes)
        return await ModelClient(self.models, self.meter).ask(call)

    async def write(self, on_text=None, **changes):
        usual = {"role": "writer", "stage": "report", "system": "Write.", "head": "Question", "tail": "Go."}
        call = TextCall(**usual | {"items": ["[1] A passage."], "output_tokens": 200, "step": "write"} | changes)
        return await ModelClient(self.models, self.meter).write(call, on_text)

    async def summary(self, **changes):
        return (await self.ask(**changes)).value.summary

    @property
    def requests(self):
        return [call.request for call in self.standin.meter.calls("chat")]

    def refuse(self, status, message, code=None, **rule):
        return self.standin.script("chat", status=status, body={"error": {"message": message, "code": code}}, **rule)

    def reply(self, content='{"summary": "Done."}', *, finish="stop", usage=..., message=None, **rule):
        body = completion("text")
        body["choices"][0] |= {"message": {"role": "assistant", "content": content} | (message or {})}
        body["choices"][0]["finish_reason"] = finish
        return self.standin.script("chat", body=body if usage is ... else body | {"usage": usage}, **rule)


@pytest.fixture(autouse=True)
def _short_backoff(monkeypatch):
    monkeypatch.setattr(attempts, "BACKOFF", lambda state: 0.001)


@pytest.fixture
async def connect(standin):
    standin.respond = lambda request: json.dumps({"summary": "Done."})
    async with AsyncExitStack() as stack:

        def connected(budget=None, **settings):
            usual = {"openai_base_url": standin.model_url, "model": "stand-in"}
            models = Models(load_settings(**usual | settings))
            stack.push_async_callback(models.aclose)
            return Caller(standin, models, Budget(**budget or {}))

        yield connected


@pytest.fixture
def caller(connect):
    return connect()


@pytest.fixture
def passages():
    return [f"[{number}] " + "The lock is held until the transaction ends. " * 20 for number in range(100)]
