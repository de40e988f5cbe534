"""A queue of jobs for worker processes, which keep heavy work and its failures out of the serving process.

Unlike the standard pools, this one can end one job: its worker is killed and later replaced.
"""

import asyncio
from typing import Self

from app.service.workers.worker import Files, Job, T, Worker
from wingspan.errors import Busy, Unavailable
from wingspan.progress import Progress, ignore_progress


class Pool:
    """Up to `size` workers, started on first use, with `waiting` slots in a queue behind them."""

    def __init__(self, size: int, waiting: int, when_full: str, niceness: int) -> None:
        self.free_slots, self.when_full = size + waiting, when_full
        self._niceness = niceness
        self._turns = asyncio.Semaphore(size)
        self._idle: list[Worker] = []

    async def run(self, job: Job[T], files: Files, seconds: float, progress: Progress = ignore_progress) -> T:
        """Raises TimeoutError after `seconds` of work. `progress` is called from another thread."""
        async with self._turns:
            self._idle = [worker for worker in self._idle if worker.alive()]
            worker = self._idle.pop() if self._idle else Worker(self._niceness)
            try:
                async with asyncio.timeout(seconds):
                    outcome = await asyncio.to_thread(worker.run, job, files, progress)
            except BaseException:
                worker.stop()
                raise
            if isinstance(outcome, Unavailable):  # it ran out of memory, and may not have given it back
                worker.stop()
            else:
                self._idle.append(worker)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def close(self) -> None:
        while self._idle:
            self._idle.pop().stop()


class Slot:
    """In a pool's queue. It is taken only once it is needed, so that a slow sender holds none, and is
    given back at the end of a `with`."""

    _taken = False

    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    def require_free(self) -> None:
        if not self._pool.free_slots:
            raise Busy(self._pool.when_full)

    def take(self) -> None:
        if not self._taken:
            self.require_free()
            self._pool.free_slots -= 1
            self._taken = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._pool.free_slots += self._taken
