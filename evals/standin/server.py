"""The stand-in's HTTP server."""

import threading
import time
import traceback
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from evals.standin.calls import Call, Meter, Response, Route, refusal
from evals.standin.chat import Responder, answer_chat, tokens_asked
from evals.standin.corpus import PAGES, Corpus
from evals.standin.quota import TokenQuota
from evals.standin.rules import Rule


class StandIn:
    """Serves from a thread while entered. `respond`, `corpus`, `time_scale` and `quota` may change at any time."""

    def __init__(
        self, respond: Responder | None = None, corpus: Corpus | None = None, time_scale: float = 0, port: int = 0
    ) -> None:
        self.respond = respond
        self.corpus = corpus or Corpus.from_folder(PAGES)
        self.time_scale = time_scale
        self.quota: TokenQuota | None = None
        self.meter = Meter()
        self._rules: list[Rule] = []
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", port), partial(_Handler, self))
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.model_url = f"{self.url}/v1"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.clear_rules()
        self._server.shutdown()
        self._server.server_close()

    @property
    def environment(self) -> dict[str, str]:
        """The variables that point the product here."""
        return {
            "OPENAI_BASE_URL": self.model_url,
            "OPENAI_API_KEY": "sk-stand-in-model-key",
            "RESEARCH_MODEL": "stand-in",
            "TAVILY_BASE_URL": self.url,
            "TAVILY_API_KEY": "tvly-stand-in-search-key",
            "RESEARCH_ALLOW_HOSTS": "127.0.0.1",
        }

    def script(self, route: Route, **fields: Any) -> Rule:
        """Add a `Rule` with these fields. The first rule that takes a call answers it."""
        rule = Rule(route, **fields)
        self._rules.append(rule)
        return rule

    def clear_rules(self) -> None:
        rules, self._rules = self._rules, []
        for rule in rules:
            rule.release()

    def answer(self, call: Call) -> Response | None:
        """None drops the connection."""
        with self._lock:
            self.meter.record(call)
            rule = next((rule for rule in self._rules if rule.takes(call)), None)
        response = rule.answer(lambda: self._usual(call)) if rule else self._usual(call)
        if response:
            time.sleep(response.seconds * self.time_scale)
            call.status, call.response = response.status, response.body
        call.end = time.monotonic()
        return response

    def _usual(self, call: Call) -> Response:
        match call.route:
            case "chat":
                return self._chat(call)
            case "search":
                return self.corpus.answer_search(call, self.url)
            case "page":
                return self.corpus.answer_page(call)
        return Response(asdict(self.meter.totals())) if call.path == "/meter" else refusal(404, "No such route")

    def _chat(self, call: Call) -> Response:
        headers, refused = self.quota.take(tokens_asked(call.request)) if self.quota else ({}, None)
        try:
            return refused or replace(answer_chat(call, self.respond), headers=headers)
        except Exception as error:  # noqa: BLE001 - a dropped connection would be retried, hiding the responder's bug
            traceback.print_exc()
            return refusal(400, f"The responder raised {error!r}")


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __init__(self, standin: StandIn, *connection: Any) -> None:
        self.standin = standin
        with suppress(ConnectionError):  # callers are killed and cancelled on purpose
            super().__init__(*connection)

    def do_POST(self) -> None:
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        call = Call(self.command, self.path, headers, body)
        response = self.standin.answer(call)
        if response is None:
            self.close_connection = True
        elif response.stream:
            self._stream(response)
            call.end = time.monotonic()
        else:
            self._send(response)

    do_GET = do_PATCH = do_POST

    def _send(self, response: Response) -> None:
        media_type, body = response.encoded()
        self._begin(response, {"content-type": media_type, "content-length": str(len(body))})
        self.wfile.write(body)

    def _stream(self, response: Response) -> None:
        self._begin(response, {"content-type": "text/event-stream", "transfer-encoding": "chunked"})
        start, due = time.monotonic(), bytearray()
        for chunk in response.stream:
            if (early := start + chunk.seconds * self.standin.time_scale - time.monotonic()) > 0 or chunk.data is None:
                self.wfile.write(due)
                due.clear()
                time.sleep(max(early, 0))
            if chunk.data is None:
                self.close_connection = True
                return
            event = chunk.encoded()
            due += b"%x\r\n%s\r\n" % (len(event), event)
        self.wfile.write(due + b"0\r\n\r\n")

    def _begin(self, response: Response, headers: dict[str, str]) -> None:
        self.send_response(response.status)
        for name, value in (headers | {name.lower(): value for name, value in response.headers.items()}).items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        """The meter is the log."""
