"""The edge to the OpenAI SDK. Importing it takes a second or two, so only `Server` does, when needed."""

import asyncio
import json
import re
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from functools import cache
from ssl import SSLContext
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import httpx2
import langsmith
import openai
from langsmith.utils import tracing_is_enabled
from pydantic import SecretStr

from app.analysts.client.call import OnText
from app.analysts.client.faults import Cause, Fault, diagnose
from app.analysts.client.wire import Arrival, Completion, ErrorInReply, Request, reply_in_error
from app.domain.strings import storable
from app.net import retry_after

CONNECT_SECONDS = 5
LIST_SECONDS = 10
MAX_DETAIL_CHARS = 600
STREAM_PAUSE_SECONDS = 0.4
CAUGHT_UP_SECONDS = 0.003  # a chunk that takes longer had not yet arrived

_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)
_MASKED_KEY = re.compile(r"\b(?:sk-[\w*.-]{8,}|[\w-]{1,12}\*{3,}[\w-]*)")


class Connection:
    """Makes one attempt at a time, and turns every way that it can fail into a Fault."""

    def __init__(self, base_url: str, api_key: SecretStr | None) -> None:
        url = urlsplit(base_url)
        query = dict(parse_qsl(url.query))
        key = api_key.get_secret_value() if api_key else ""
        # A placeholder such as "x" is no secret, and taking it out would garble every message.
        self._secrets = [text for text in (key, unquote(url.password or ""), *query.values()) if len(text) >= 6]
        self._sdk = openai.AsyncOpenAI(
            base_url=url._replace(query="").geturl(),
            default_query=query,
            api_key=key or "no-key",  # given none, the SDK would send OPENAI_API_KEY to any endpoint
            http_client=openai.DefaultAsyncHttpxClient(verify=_tls()),
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
            max_retries=0,
        )

    async def complete(self, request: Request, on_text: OnText, headers: dict[str, str]) -> Completion:
        """Adds the response's headers to `headers`, also when it raises."""
        if not tracing_is_enabled():
            return await self._complete(request, on_text, headers)
        about = {"ls_provider": "openai", "ls_model_name": request.model}
        inputs = {"messages": request.messages, **request.parameters}
        async with langsmith.trace(request.step, "llm", inputs=inputs, metadata=about) as run:
            completion = await self._complete(request, on_text, headers)
            read, written = completion.input_tokens or 0, completion.output_tokens or 0
            usage = {"input_tokens": read, "output_tokens": written, "total_tokens": read + written}
            run.end(outputs={"role": "assistant", "content": completion.text, "usage_metadata": usage})
        return completion

    async def list_models(self) -> list[str]:
        async with self._translating(LIST_SECONDS):
            response = await self._sdk.get("/models", cast_to=httpx2.Response)
        with self._parsing():
            return [str(model["id"]) for model in response.json()["data"]]

    async def aclose(self) -> None:
        await self._sdk.close()

    async def _complete(self, request: Request, on_text: OnText, headers: dict[str, str]) -> Completion:
        # The SDK's typed methods would build an object of every chunk, at several times the cost of all the rest.
        body = {"model": request.model, "messages": request.messages, **request.parameters}
        async with self._translating(request.timeout) as deadline:
            try:
                response = await self._sdk.post("/chat/completions", body=body, cast_to=httpx2.Response, stream=True)
            except openai.APIStatusError as error:
                headers.update(error.response.headers)
                if error.status_code == 400 and (completion := reply_in_error(error.body)):
                    return completion
                raise
            headers.update(response.headers)
            try:
                if "text/event-stream" in response.headers.get("content-type", ""):
                    return await self._read_stream(response, on_text, deadline, request.timeout)
                return self._read_whole(await response.aread())
            finally:
                await response.aclose()

    def _read_whole(self, content: bytes) -> Completion:
        arrival = Arrival()
        with self._parsing():
            if not (arrival.add(json.loads(content)) or arrival.finish_reason):
                raise ValueError("it holds no message")
            return arrival.completion(came_whole=True)

    async def _read_stream(
        self, response: httpx2.Response, on_text: OnText, deadline: asyncio.Timeout, silence: float
    ) -> Completion:
        arrival = Arrival()
        try:
            async for _ in self._bursts(response, arrival):
                deadline.reschedule(None)
                await on_text(arrival.text)
                # Chunks gather in the socket meanwhile. Waking for each one would cost more than reading it.
                await asyncio.sleep(STREAM_PAUSE_SECONDS)
                deadline.reschedule(asyncio.get_running_loop().time() + silence)
        except httpx2.TransportError:
            if not arrival.finish_reason:  # or else only the usage is lost
                raise
        except Fault as fault:
            fault.after_text = bool(arrival.text)
            raise
        with self._parsing():
            return arrival.completion(came_whole=False)

    async def _bursts(self, response: httpx2.Response, arrival: Arrival) -> AsyncIterator[None]:
        """Fill `arrival`, and yield whenever there are new words and nothing more is waiting to be read."""
        is_done, has_waited, last = False, False, time.monotonic()
        async for event in httpx2.EventSource(response):
            has_waited |= time.monotonic() - last > CAUGHT_UP_SECONDS
            is_done |= event.data == "[DONE]"
            if is_done or not event.data:
                continue
            with self._parsing():
                if event.event == "error":
                    raise ErrorInReply(event.data)
                has_news = arrival.add(json.loads(event.data))
            if has_news and has_waited and not arrival.finish_reason:
                has_waited = False
                yield
            last = time.monotonic()
        if not (is_done or arrival.finish_reason):
            raise Fault(Cause.DROPPED, "the stream ended before the reply did")

    @asynccontextmanager
    async def _translating(self, seconds: float) -> AsyncIterator[asyncio.Timeout]:
        """`from None`, because the SDK's errors hold the endpoint's words with any key still in them."""
        try:
            async with asyncio.timeout(seconds) as deadline:  # the SDK's own timeout starts again with every byte
                yield deadline
        except TimeoutError:
            raise Fault(Cause.TIMEOUT, f"no reply within {seconds:g} seconds") from None
        except (openai.APIConnectionError, httpx2.RequestError) as error:
            raise self._connection_fault(error) from None
        except openai.APIStatusError as error:
            raise diagnose(error.status_code, self._words(error.body), retry_after(error.response.headers)) from None

    @contextmanager
    def _parsing(self) -> Iterator[None]:
        try:
            yield
        except ErrorInReply as error:
            body = error.args[0]
            code = str(body.get("code")) if isinstance(body, dict) else ""
            raise diagnose(int(code) if re.fullmatch(r"[45]\d\d", code) else 200, self._words(body)) from None
        except (ValueError, TypeError, LookupError, AttributeError) as error:
            raise Fault(Cause.GARBLED, f"not a chat completion: {self._words(str(error))}") from None

    def _connection_fault(self, error: BaseException) -> Fault:
        while isinstance(error, openai.APIError) and error.__cause__:
            error = error.__cause__
        cause = Cause.UNREACHABLE if isinstance(error, _NEVER_SENT) else Cause.DROPPED
        return Fault(cause, self._words(str(error) or type(error).__name__))

    def _words(self, body: Any) -> str:
        if isinstance(body, dict) and "message" in body:
            labels = [body[key] for key in ("code", "type", "param", "metadata") if body.get(key)]
            body = f"{body['message']} ({', '.join(map(str, labels))})" if labels else body["message"]
        text = str(body or "no details")
        for secret in self._secrets:
            text = text.replace(secret, "[key]")
        return _MASKED_KEY.sub("[key]", storable(" ".join(text.split())[:MAX_DETAIL_CHARS]))


@cache
def _tls() -> SSLContext:
    """Loading the certificates is most of what a connection costs to set up."""
    return httpx2.create_ssl_context()
