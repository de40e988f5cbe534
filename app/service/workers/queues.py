"""Which workers get a job. There are three queues, so that little work never waits behind much."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from functools import partial
from typing import IO

from app.service.workers.pool import Pool, Slot
from app.service.workers.spool import IN_MEMORY_BYTES, require_room
from app.service.workers.worker import Files, Job, T
from wingspan.errors import InvalidInput, TooLarge
from wingspan.progress import Progress, ignore_progress
from wingspan.schemas.limits import MIB, Limits

SMALL_WORK_WAITING = 256
USUAL_ROW_BYTES = 50
SMALL_WORK = {"max_scores": 250_000, "max_unpacked_bytes": 16 * MIB}  # a tenth of a second or so


class Queues:
    def __init__(self, limits: Limits) -> None:
        full = f"are under way, and those waiting are at {limits.naming('max_waiting')}. Try again shortly."
        self.training = Pool(limits.max_trainings, limits.max_waiting, f"Other trainings {full}", niceness=15)
        self.large = Pool(1, limits.max_waiting, f"Other large requests {full}", niceness=15)
        self._small = Pool(
            1, SMALL_WORK_WAITING, "Too many files are waiting. Try again shortly.", niceness=1
        )
        self._many_specimens = asyncio.Lock()
        self._limits = limits
        self._small_limits = limits.model_copy(
            update={name: min(most, getattr(limits, name)) for name, most in SMALL_WORK.items()}
        )

    def close(self) -> None:
        for pool in (self.training, self.large, self._small):
            pool.close()

    async def train(self, job: Job[T], files: Files, progress: Progress) -> T:
        return await self._run(self.training, job, files, progress)

    def room_for_specimens(self, size: int, slot: Slot) -> AbstractAsyncContextManager[object]:
        """Many are in memory for only one request at a time. The others wait in the queue without theirs."""
        if size <= IN_MEMORY_BYTES:
            return nullcontext()
        slot.take()
        return self._many_specimens

    async def by_work(
        self, job: Callable[[IO[bytes], Limits], T], file: IO[bytes], slot: Slot, size: int, classes: int = 1
    ) -> T:
        """Bytes do not tell the work, so a job first tries the quick queue, under limits that keep it so."""
        rows = min(self._small_limits.max_scores // classes, self._limits.max_rows)
        if size <= min(IN_MEMORY_BYTES, rows * USUAL_ROW_BYTES):
            limits = self._small_limits.model_copy(update={"max_rows": rows})
            with suppress(TooLarge), Slot(self._small) as small:
                small.take()
                return await self._run(self._small, partial(_on_one_file, job, limits), [file])
        slot.take()
        require_room(self._limits)
        return await self._run(self.large, partial(_on_one_file, job, self._limits), [file])

    async def _run(self, pool: Pool, job: Job[T], files: Files, progress: Progress = ignore_progress) -> T:
        try:
            return await pool.run(job, files, self._limits.max_training_seconds, progress)
        except TimeoutError:
            raise InvalidInput(
                f"The work took more seconds than {self._limits.naming('max_training_seconds')} and was "
                "stopped. Send less data or, when training, set basis= and regularization=, or folds=0.",
                code="too_slow",
            ) from None


def _on_one_file(job: Callable[[IO[bytes], Limits], T], limits: Limits, files: Files, _: Progress) -> T:
    return job(files[0], limits)
