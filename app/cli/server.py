"""Running the ASGI application under uvicorn."""

import gc
import socket
from contextlib import AsyncExitStack
from ipaddress import ip_address

import structlog
import uvicorn
from fastapi import FastAPI

from app.api.application import create_app
from app.domain.errors import ResearchError
from app.runs.logs import configure_logging
from app.settings import Settings
from app.wiring import Service

log = structlog.get_logger()

SHUTDOWN_SECONDS = 5  # runs are handed over only after open requests have ended


def run_server(settings: Settings, host: str, port: int) -> None:
    configure_logging(settings)
    # Bound first, so that a second server started by mistake ends before it takes any run.
    with _bind(host, port) as listener:
        _Server(create_app(settings), listener).run([listener])


class _Server(uvicorn.Server):
    """Runs the application's lifespan itself, since uvicorn would turn a wrong setting into a traceback."""

    def __init__(self, app: FastAPI, listener: socket.socket) -> None:
        config = uvicorn.Config(app, lifespan="off", log_config=None, timeout_graceful_shutdown=SHUTDOWN_SECONDS)
        super().__init__(config)
        self._app = app
        self._address = listener.getsockname()[:2]
        self._opened = AsyncExitStack()

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await self._opened.enter_async_context(self._app.router.lifespan_context(self._app))
        gc.freeze()  # what the imports made never dies, so no collection need walk it again
        await super().startup(sockets)
        await _announce(self._app.state.service, *self._address)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        async with self._opened:
            await super().shutdown(sockets)


async def _announce(service: Service, host: str, port: int) -> None:
    deployment = "embedded" if service.settings.embedded else "production"
    log.info(f"Serving on http://{f'[{host}]' if ':' in host else host}:{port} ({deployment}). {service.describe()}")
    try:
        await service.check_ready()
        if not ip_address(host).is_loopback and not await service.keys.required():
            log.warning(
                "There is no API key, so only loopback is answered."
                " Run `deepresearch keys create NAME`, or set RESEARCH_API_KEY."
            )
    except ResearchError as error:
        log.warning(error.message)


def _bind(host: str, port: int) -> socket.socket:
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(host or "0.0.0.0", port, type=socket.SOCK_STREAM)[0]
        listener = socket.socket(family, kind, protocol)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except (OSError, UnicodeError) as error:
        raise ResearchError(f"Cannot listen on {host}:{port}: {error}. Choose another --host or --port.") from None
    return listener
