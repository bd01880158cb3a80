"""Research is tested through the service, with the model and the search played at the HTTP edge."""

import json
import re
from itertools import chain, repeat

import pytest

from app.domain.request import Reply, ResearchRequest
from app.domain.verification import VerifyRequest
from app.text.given.admission import as_run
from evals import responder
from evals.standin import Article, Corpus

TENANT = "default"
QUESTION = "Which setting aborts a statement that waits too long for a lock?"


class Lab:
    """A running service, and a cooperative model whose replies a test can edit."""

    def __init__(self, service, standin):
        self.threads, self.standin, self.edits = service.threads, standin, {}
        standin.respond = self._respond

    def edit(self, judgement, change):
        """`change` is fields to overwrite, or `change(reply, prompt)`, which may alter the reply or return fields."""
        self.edits[judgement] = change if callable(change) else lambda *_: change

    def write(self, *parts):
        """What the author writes, call by call."""
        texts = chain(parts, repeat(parts[-1]))
        self.edit("Write", lambda *_: next(texts))

    def revise(self, **edits):
        """The author's edits: `s2` is the second section, and `n3` the third sentence."""
        labelled = [{"id": key.replace("s", "§").lstrip("n"), "text": text} for key, text in edits.items()]
        self.edit("Revise", {"edits": labelled})

    def pages(self, **texts):
        """Each page is its text, or a dictionary of an article's fields."""
        fields = {name: {"text": text} if isinstance(text, str) else text for name, text in texts.items()}
        self.standin.corpus = Corpus(Article(name, name.title(), **each) for name, each in fields.items())

    def prompts(self, judgement):
        requests = [call.request for call in self.standin.meter.calls("chat")]
        return [each["messages"][-1]["content"] for each in requests if self._name(each) == judgement]

    def queries(self):
        return [call.request["query"] for call in self.standin.meter.calls("search")]

    async def research(self, query=QUESTION, **fields):
        return await self.settled(await self.threads.start(TENANT, ResearchRequest(query=query, **fields)))

    async def verify(self, text, **fields):
        request, task = as_run(VerifyRequest(text=text, **fields))
        return await self.settled(await self.threads.start(TENANT, request, task=task))

    async def say(self, thread, content=None, **fields):
        return await self.settled(await self.threads.reply(TENANT, thread.thread_id, Reply(content=content, **fields)))

    async def retry(self, thread):
        return await self.settled(await self.threads.retry(TENANT, thread.thread_id))

    async def events(self, thread, name):
        return [event.data async for event in self.threads.events(TENANT, thread.thread_id, 0) if event.name == name]

    async def settled(self, thread):
        thread = await self.threads.get(TENANT, thread.thread_id, wait=60)
        if thread.report:
            await self._check_citations(thread)
        return thread

    async def _check_citations(self, thread):
        """What must hold of every report, whatever the model did."""
        report = thread.report
        for evidence in report.evidence:
            source = await self.threads.source(TENANT, thread.thread_id, evidence.source_id)
            assert source.text[evidence.start : evidence.end] == evidence.quote
        owners = {evidence.id: evidence.source_id for evidence in report.evidence}
        said = (sentence for section in report.sections for sentence in section.sentences)
        cited = dict.fromkeys(owners[key] for sentence in said for key in sentence.evidence)
        numbers = {source.id: source.number for source in report.sources if source.number}
        assert numbers == {source_id: number for number, source_id in enumerate(cited, 1)}
        assert {int(mark) for mark in re.findall(r"(?<!\\)\[(\d+)\]", self._prose(report))} <= {*numbers.values()}
        if thread.kind == "verify":  # its reasons name the links that the text cites
            return
        urls = {each.url for each in (*report.sources, *(report.changes or ()))}
        assert set(re.findall(r"https?://[^\s)`]+", self._prose(report))) <= urls

    def _prose(self, report):
        return re.sub(r"```.*?```", "", report.markdown, flags=re.S)

    def _name(self, request):
        shape = request.get("response_format")
        return shape["json_schema"]["name"].removesuffix("Reply") if shape else "Write"

    def _respond(self, request):
        text, name, prompt = responder.respond(request), self._name(request), request["messages"][1]["content"]
        change = self.edits.get(name, lambda *_: None)
        if name == "Write":
            return change(text, prompt) or text
        reply = json.loads(text)
        return json.dumps(reply | (change(reply, prompt) or {}))


@pytest.fixture
def deployment(request):
    """The one that a test is given as a parameter, or else the one that `--research-on` names."""
    return request.getfixturevalue(getattr(request, "param", None) or request.config.getoption("--research-on"))


@pytest.fixture
def lab(service, standin):
    return Lab(service, standin)
