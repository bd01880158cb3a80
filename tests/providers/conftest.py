"""A scriptable loopback site, and a catalog that is pointed at it."""

import json
import threading
import time
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from app.documents.library import open_library
from app.domain.errors import BudgetSpent
from app.domain.request import ResearchRequest
from app.domain.sources import Query
from app.providers.catalog import open_catalog
from app.settings import load_settings


@dataclass
class Visit:
    path: str
    params: dict
    headers: dict
    body: bytes
    at: float

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode()))


class Site(ThreadingHTTPServer):
    """Replies to a path are used in order, and the last one repeats. Any other path is a 404."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
        self.replies = {}
        self.visits = []
        self.closing = threading.Event()

    def on(self, path, body="", status=200, headers=None):
        """`body` is text, bytes, JSON, an iterator of chunks, None to drop the connection, or a function giving one."""
        self.replies.setdefault(path, []).append((body, status, headers or {}))
        return self.url + path

    def article(self, path, text, title="An article", head=""):
        return self.on(path, f"<html><head><title>{title}</title>{head}</head><body><article><p>{text}</p></article>")

    def hang(self):
        self.closing.wait()

    def visits_to(self, path):
        return [visit for visit in self.visits if visit.path == path]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site, target = self.server, urlsplit(self.path)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        site.visits.append(Visit(target.path, dict(parse_qsl(target.query)), self.headers, sent, time.monotonic()))
        replies = site.replies.get(target.path, [("", 404, {})])
        body, status, headers = replies.pop(0) if len(replies) > 1 else replies[0]
        body = body() if callable(body) else body
        if body is not None:
            with suppress(ConnectionError):
                self.send(json.dumps(body) if isinstance(body, dict) else body, status, headers)

    def do_POST(self):
        self.do_GET()

    def send(self, body, status, headers):
        self.send_response(status)
        for name, value in ({"Content-Type": "text/html"} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in [body] if isinstance(body, str | bytes) else body:
            self.wfile.write(chunk.encode() if isinstance(chunk, str) else chunk)

    def log_message(self, *_):
        pass


def serving():
    with Site() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


site = pytest.fixture(serving, name="site")
other_site = pytest.fixture(serving, name="other_site")


@dataclass
class SearchMeter:
    searches: int = 0
    limit: int = 1000

    async def count_search(self):
        if self.searches == self.limit:
            raise BudgetSpent("No searches are left.")
        self.searches += 1

    def refund_search(self):
        self.searches -= 1


@pytest.fixture
def meter():
    return SearchMeter()


@pytest.fixture
async def stack():
    async with AsyncExitStack() as opened:
        yield opened


@pytest.fixture
async def library(tmp_path):
    async with open_library(load_settings(), None, tmp_path) as opened:
        yield opened


@pytest.fixture
def catalog_with(stack, library, site):
    """Opens a catalog with these settings. Every service that needs no key is at `site`."""

    async def opened(library=library, **settings):
        defaults = {
            "allow_hosts": site.host,
            "serpapi_base_url": site.url,
            "duckduckgo_url": site.url,
            "arxiv_url": site.url,
            "wikipedia_url": site.url + "/{language}",
        }
        return await stack.enter_async_context(open_catalog(load_settings(**defaults | settings), library))

    return opened


@pytest.fixture
def searcher(catalog_with, meter):
    """`search = await searcher(request, **settings)`, then `await search(text, **query)`, as one run would."""

    async def opened(request=None, **settings):
        catalog = await catalog_with(**settings)
        request = ResearchRequest(query="?", **request or {})
        provider = await catalog.provider("acme", request, meter)
        filters = request.model_dump(include={"allowed_domains", "excluded_domains", "published_after"})
        return lambda text="tidal power", **query: provider.search(Query(text, **filters, **query))

    return opened


@pytest.fixture(autouse=True)
def _short_backoff(monkeypatch):
    monkeypatch.setattr("app.providers.services.endpoint._FIRST_BACKOFF_SECONDS", 0.001)
