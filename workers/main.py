"""The ARQ worker, for `deepresearch worker` and `arq workers.main.WorkerSettings`.

A job only wakes the worker, which then claims from the database what is due. A run lives under its lease and not
inside a job, so neither a job's timeout nor the loss of Redis can end it.
"""

import asyncio
import gc
import json
import signal
import threading
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any
from wsgiref.simple_server import WSGIServer

import structlog
from arq import ArqRedis, Worker
from prometheus_client import REGISTRY, CollectorRegistry, Metric, start_http_server
from redis.asyncio.retry import Retry
from redis.backoff import ConstantBackoff

from app.backends import relay
from app.domain.errors import SettingsError
from app.runs.logs import configure_logging
from app.runs.metrics import refresh_gauges
from app.settings import Settings, load_settings
from app.settings.runs import RunSettings
from app.store.database import Database
from app.wiring import Service, open_service

log = structlog.get_logger()

POLL_SECONDS = 0.4

Context = dict[str, Any]


PORTS_TRIED = 32
_SCRAPE_SECONDS = 5


async def wake_for_run(ctx: Context, run_id: str) -> None:
    log.debug("woken", run_id=run_id)
    ctx["service"].backend.run_due.set()


def run_worker(settings: Settings) -> None:
    """Work until SIGTERM or SIGINT, then hand the runs over."""
    asyncio.run(_work(settings))


async def _work(settings: Settings) -> None:
    stopped = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stopped.set)
    async with _open_worker(settings) as service:
        jobs = asyncio.create_task(_take_jobs(service))
        await stopped.wait()
        jobs.cancel()


async def _take_jobs(service: Service) -> None:
    """ARQ stops at the first error from Redis, so it is started again for as long as that lasts."""
    redis = relay.connect(service.settings)
    try:
        while True:
            with suppress(*relay.REDIS_ERRORS):
                await Worker(**_arq_options(redis), ctx={"service": service}, handle_signals=False).main()
            await asyncio.sleep(relay.RECONNECT_SECONDS)
    finally:
        await redis.connection_pool.disconnect()


@asynccontextmanager
async def _open_worker(settings: Settings) -> AsyncIterator[Service]:
    configure_logging(settings)
    async with open_service(settings, "worker") as service, serving_metrics(settings, service.database):
        gc.freeze()  # what the imports made never dies, so no collection need walk it again
        log.info("worker ready", using=service.describe(), slots=settings.worker_slots)
        yield service
        log.info("worker stopping")


def _arq_options(redis: ArqRedis) -> dict[str, Any]:
    return {
        "functions": [wake_for_run],
        "redis_pool": redis,
        "queue_name": relay.QUEUE,
        "job_serializer": relay.serialize,
        "job_deserializer": json.loads,
        "poll_delay": POLL_SECONDS,
        "max_jobs": 100,
        "job_timeout": 5,
        "keep_result": 0,
    }


def _arq_command_options(settings: Settings) -> dict[str, Any]:
    """Under the `arq` command nothing can start ARQ again, so its connection retries without end."""
    if settings.embedded:
        raise SettingsError("A worker needs DATABASE_URL and REDIS_URL.")
    stack = AsyncExitStack()

    async def start(context: Context) -> None:
        context["service"] = await stack.enter_async_context(_open_worker(settings))
        # ARQ calls `stop` only once Redis has answered, and the hand-over must not wait for that.
        if main := asyncio.current_task():
            main.add_done_callback(lambda _: context.update(closing=asyncio.create_task(stack.aclose())))

    async def stop(context: Context) -> None:
        if "closing" in context:
            await context["closing"]

    forever = Retry(ConstantBackoff(relay.RECONNECT_SECONDS), retries=-1)
    redis = relay.connect(settings, retry=forever, retry_on_error=list(relay.REDIS_ERRORS))
    return _arq_options(redis) | {"on_startup": start, "on_shutdown": stop}


def __getattr__(name: str) -> dict[str, Any]:
    """`WorkerSettings` is made on demand, so that importing this module reads no settings."""
    if name == "WorkerSettings":
        return _arq_command_options(load_settings())
    raise AttributeError(name)


class _Refreshing(CollectorRegistry):
    """The default registry, with its gauges read from the database first. Scrapes arrive in another thread."""

    def __init__(self, database: Database) -> None:
        super().__init__()
        self._database = database
        self._loop = asyncio.get_running_loop()

    def collect(self) -> Iterable[Metric]:
        with suppress(TimeoutError):
            asyncio.run_coroutine_threadsafe(refresh_gauges(self._database), self._loop).result(_SCRAPE_SECONDS)
        return REGISTRY.collect()


@asynccontextmanager
async def serving_metrics(settings: RunSettings, database: Database) -> AsyncIterator[None]:
    server = _listen(settings, _Refreshing(database)) if settings.worker_metrics_port else None
    try:
        yield
    finally:
        if server:
            # Stopping takes half a second, in which the runs would start calls only to hand them over.
            threading.Thread(target=_stop, args=(server,), daemon=True).start()


def _stop(server: WSGIServer) -> None:
    server.shutdown()
    server.server_close()


def _listen(settings: RunSettings, registry: CollectorRegistry) -> WSGIServer | None:
    host, first = settings.worker_metrics_host, settings.worker_metrics_port
    for port in range(first, first + PORTS_TRIED):
        with suppress(OSError, OverflowError):
            server, _ = start_http_server(port, host, registry)
            log.info("serving metrics", host=host, port=port)
            return server
    log.warning("no free port for metrics; check RESEARCH_WORKER_METRICS_HOST and _PORT", host=host, port=first)
    return None
