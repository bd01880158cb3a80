"""The runs that one process executes: it claims them, keeps their leases alive and hands them over when it stops."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import structlog

from app.runs.backend import Backend
from app.runs.execution import Execution, Research
from app.runs.lease import HEARTBEAT_SECONDS, Lease, renew
from app.runs.periodic import repeating
from app.runs.queue import NothingDue, batch_share, tenants_due
from app.settings.runs import RunSettings

log = structlog.get_logger()

POLL_SECONDS = 2  # for a run whose wake-up was lost
UNWIND_SECONDS = 2
HAND_OVER_SECONDS = 5


class Executor:
    def __init__(self, backend: Backend, settings: RunSettings, research: Research) -> None:
        self._backend = backend
        self._settings = settings
        self._research = research
        self._running: dict[asyncio.Task[None], Execution] = {}

    @asynccontextmanager
    async def working(self) -> AsyncIterator[None]:
        async with repeating(self._keep_leases, HEARTBEAT_SECONDS):
            try:
                async with repeating(self._fill_slots, POLL_SECONDS, self._backend.run_due):
                    yield
            finally:
                await self._hand_over()

    async def _fill_slots(self) -> None:
        while len(self._running) < self._settings.worker_slots and (lease := await self._claim()):
            execution = Execution(lease, self._research, self._settings)
            task = asyncio.create_task(execution.run())
            self._running[task] = execution
            task.add_done_callback(self._free_slot)

    async def _claim(self) -> Lease | None:
        limit = self._settings.tenant_runs
        in_batches = sum(execution.lease.is_in_batch for execution in self._running.values())
        batches = in_batches < batch_share(self._settings.worker_slots)
        async with self._backend.database.read() as connection:
            tenants = await tenants_due(connection, limit, batches)
        for tenant in tenants:
            with suppress(NothingDue):
                return await Lease.claim(self._backend, tenant, limit, batches)
        return None

    def _free_slot(self, task: asyncio.Task[None]) -> None:
        lease = self._running.pop(task).lease
        self._backend.run_due.set()
        if not task.cancelled() and task.exception():
            # Its lease now runs out, and the sweeper treats it like a run whose worker died.
            log.error("run not recorded", thread_id=lease.thread_id, run_id=lease.run_id, exc_info=task.exception())

    async def _keep_leases(self) -> None:
        tasks = {execution.lease: task for task, execution in self._running.items()}
        if not tasks:
            return
        for lease in await renew(self._backend.database, tasks):
            if tasks[lease].cancel():
                log.info("lease lost", thread_id=lease.thread_id, run_id=lease.run_id)

    async def _hand_over(self) -> None:
        running = dict(self._running)
        if not running:
            return
        for task in running:
            task.cancel()
        await asyncio.wait(running, timeout=UNWIND_SECONDS)
        try:
            async with asyncio.timeout(HAND_OVER_SECONDS):
                await asyncio.gather(*(execution.hand_over() for execution in running.values()))
        except TimeoutError:
            log.warning("runs not handed over; they continue when their leases run out")
