"""OpenTelemetry spans, by the standard OTEL_* variables. While none is set, nothing of it is imported or run."""

import asyncio
import os
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from importlib.metadata import entry_points, version
from threading import Thread
from typing import TYPE_CHECKING, Any, Literal

import structlog

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SpanExporter
    from opentelemetry.trace import Tracer

log = structlog.get_logger()

NAME = "deepresearch"
FLUSH_SECONDS = 3  # a collector that is down must not hold up a worker's exit
_OTLP_EXPORTERS = {"http/protobuf": "otlp_proto_http", "grpc": "otlp_proto_grpc"}

Attributes = dict[str, Any]


@dataclass
class _Tracing:
    tracer: "Tracer"
    with_content: bool


_open: list[_Tracing] = []


def wants_content() -> bool:
    """Whether spans may hold prompts, replies and queries."""
    return bool(_open) and _open[-1].with_content


@contextmanager
def span(
    name: str,
    attributes: Attributes,
    kind: Literal["INTERNAL", "CLIENT"] = "INTERNAL",
    expected: tuple[type[Exception], ...] = (),
) -> Iterator[Attributes]:
    """Gives the attributes, to be added to. Of an error only the kind is kept, since its message may quote a prompt."""
    if not _open:
        yield attributes
        return
    from opentelemetry.trace import SpanKind, StatusCode

    start = _open[-1].tracer.start_as_current_span
    with start(name, kind=SpanKind[kind], record_exception=False, set_status_on_exception=False) as current:
        try:
            yield attributes
        except Exception as error:
            if not isinstance(error, expected):
                attributes["error.type"] = getattr(error, "code", None) or type(error).__name__
            raise
        finally:
            current.set_attributes({key: value for key, value in attributes.items() if value is not None})
            if attributes.get("error.type"):
                current.set_status(StatusCode.ERROR)


@asynccontextmanager
async def open_tracing() -> AsyncIterator[None]:
    if (provider := _provider()) is None:
        yield
        return
    capture = _variable("INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT")
    tracing = _Tracing(provider.get_tracer(NAME, version(NAME)), capture in ("true", "span_only", "span_and_event"))
    _open.append(tracing)
    try:
        yield
    finally:
        _open.remove(tracing)
        await asyncio.to_thread(_flush, provider)


def _provider() -> "TracerProvider | None":
    """A platform may set these variables for every program, so what cannot be followed is a warning and no error."""
    if not (names := _exporter_names()):
        return None
    try:
        from opentelemetry.sdk.resources import SERVICE_NAME, OTELResourceDetector, Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor

        exporters = list(map(_exporter, names))
    except (ImportError, ValueError) as error:
        log.warning(f"No traces are sent: {error}. The `otel` extra installs the SDK and OTLP over http/protobuf.")
        return None
    resource = Resource.create({SERVICE_NAME: NAME}).merge(OTELResourceDetector().detect())
    provider = TracerProvider(resource=resource, shutdown_on_exit=False)
    for exporter in exporters:
        provider.add_span_processor(BatchSpanProcessor(exporter))
    return provider


def _exporter_names() -> list[str]:
    if _variable("SDK_DISABLED") == "true":
        return []
    has_endpoint = _variable("EXPORTER_OTLP_TRACES_ENDPOINT") or _variable("EXPORTER_OTLP_ENDPOINT")
    listed = _variable("TRACES_EXPORTER").replace(",", " ").split() or (["otlp"] if has_endpoint else [])
    return [name for name in listed if name != "none"]


def _exporter(name: str) -> "SpanExporter":
    if name == "otlp":
        protocol = _variable("EXPORTER_OTLP_TRACES_PROTOCOL") or _variable("EXPORTER_OTLP_PROTOCOL") or "http/protobuf"
        name = _OTLP_EXPORTERS.get(protocol, protocol)
    for installed in entry_points(group="opentelemetry_traces_exporter", name=name):
        exporter: SpanExporter = installed.load()()
        return exporter
    raise ImportError(f"the exporter {name} is not installed")


def _flush(provider: "TracerProvider") -> None:
    """The SDK's own time limits do not bound a shutdown, so it gets a thread that can be left behind."""
    ending = Thread(target=provider.shutdown, daemon=True)
    ending.start()
    ending.join(FLUSH_SECONDS)


def _variable(name: str) -> str:
    return os.environ.get(f"OTEL_{name}", "").strip().lower()
