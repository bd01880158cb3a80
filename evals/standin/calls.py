"""A call to the stand-in, its response, and the meter that remembers both."""

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

Route = Literal["chat", "search", "page", "other"]


@dataclass(frozen=True)
class Chunk:
    """One server-sent event. `data` is sent as it is when it is text, and as JSON otherwise; None cuts the line."""

    data: Any
    seconds: float = 0  # after the stream's start, at time scale 1

    def encoded(self) -> bytes:
        return f"data: {self.data if isinstance(self.data, str) else json.dumps(self.data)}\n\n".encode()


@dataclass(frozen=True)
class Response:
    """`body` is sent as it is when it is bytes, as HTML when it is text, and as JSON otherwise."""

    body: Any
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    seconds: float = 0  # the latency at time scale 1
    stream: Sequence[Chunk] = ()  # sent after that latency, in place of the body

    def encoded(self) -> tuple[str, bytes]:
        if isinstance(self.body, bytes):
            return "application/octet-stream", self.body
        if isinstance(self.body, str):
            return "text/html; charset=utf-8", self.body.encode()
        return "application/json", json.dumps(self.body).encode()


def refusal(status: int, message: str) -> Response:
    return Response({"error": {"message": message}}, status)


@dataclass
class Call:
    """Times are `time.monotonic()`. `status` stays None while the call is open, and when its connection was dropped."""

    method: str
    path: str  # with its query string
    headers: dict[str, str]  # names in lower case
    body: bytes
    start: float = field(default_factory=time.monotonic)
    end: float | None = None
    status: int | None = None
    response: Any = None
    input_tokens: int = 0
    output_tokens: int = 0

    @property
    def route(self) -> Route:
        path = self.path.partition("?")[0]
        if self.method == "POST" and path.endswith("/chat/completions"):
            return "chat"
        if self.method == "POST" and path == "/search":
            return "search"
        return "page" if path.startswith("/page/") else "other"

    @cached_property
    def request(self) -> Any:
        """The body, parsed as JSON."""
        return json.loads(self.body)

    def mentions(self, text: str) -> bool:
        """Whether the path or the body holds `text`, as it is or as JSON writes it."""
        spellings = (text, json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1])
        return text in self.path or any(spelling.encode() in self.body for spelling in spellings)


@dataclass(frozen=True)
class Totals:
    """Of the calls answered 200; but `repeated_model_requests` counts every chat request that was seen before."""

    model_calls: int
    input_tokens: int
    output_tokens: int
    searches: int
    page_fetches: int
    repeated_model_requests: int


class Meter:
    def __init__(self) -> None:
        self._calls: list[Call] = []

    def record(self, call: Call) -> None:
        self._calls.append(call)

    def reset(self) -> None:
        self._calls = []

    def calls(self, route: Route | None = None) -> list[Call]:
        """In order of arrival, open ones included."""
        return [call for call in self._calls if route in (None, call.route)]

    def repeated(self, route: Route = "chat") -> list[Call]:
        """The calls whose request equals an earlier one's, byte for byte."""
        first: dict[tuple[str, bytes], Call] = {}
        return [call for call in self.calls(route) if first.setdefault((call.path, call.body), call) is not call]

    def totals(self) -> Totals:
        answered = [call for call in self._calls if call.status == 200]
        routes = [call.route for call in answered]
        return Totals(
            model_calls=routes.count("chat"),
            input_tokens=sum(call.input_tokens for call in answered),
            output_tokens=sum(call.output_tokens for call in answered),
            searches=routes.count("search"),
            page_fetches=routes.count("page"),
            repeated_model_requests=len(self.repeated()),
        )
