"""A training from end to end: what it builds on, its fit in a worker, and its place among the versions."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from functools import partial
from typing import IO
from weakref import WeakValueDictionary

from app.errors import Conflict, InvalidInput, WingspanError
from app.options import DEFAULT_MODEL, TrainOptions
from app.service import additions, retries
from app.service.demo import demo_csv
from app.service.events import log_event
from app.service.fitting import Order, Trained, train_on_file
from app.service.going_live import incumbent, reason_to_hold_back
from app.service.retries import Fingerprint
from app.service.spool import Body, spooled
from app.service.versions import Versions
from app.service.workers import Job, Progress, T, ignore_progress
from app.settings import Limits
from app.store import Away
from app.version import StoredVersion

ATTEMPTS = 20  # of an addition, each of which lost to another replica's version
OUTAGE_SECONDS = 30  # that a training waits for the bucket, sooner than lose its work


def check_options(options: TrainOptions, limits: Limits) -> None:
    if options.folds == 1:
        raise InvalidInput("Option 'folds': one fold holds nothing out. Use 2 to 20, or 0 for none.")
    if options.solver == "gradient_descent" and options.iterations > limits.max_iterations:
        raise InvalidInput(f"Option 'iterations' is past {limits.naming('max_iterations')}.")


class Trainer:
    def __init__(
        self,
        versions: Versions,
        limits: Limits,
        run: Callable[[Job[Trained], IO[bytes], Progress], Awaitable[Trained]],
    ) -> None:
        self._versions, self._limits, self._run = versions, limits, run
        self._turns: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()

    async def train(
        self, body: Body, content_type: str, options: TrainOptions, key: str | None, progress: Progress
    ) -> StoredVersion:
        with spooled(body) as file:
            request = (
                await asyncio.to_thread(retries.fingerprint, key, file, content_type, options)
                if key
                else None
            )
            # Taking turns only spares fits that would lose. The log decides, here and between replicas.
            async with self._turn("key", key), self._turn("model", options.add_to and options.model):
                attempts = 0
                while not (version := await self._earlier(request)):
                    attempts += 1
                    try:
                        return await self._attempt(file, content_type, options, request, progress)
                    except Conflict as error:
                        may_win = isinstance(error, additions.ParentMoved) and attempts < ATTEMPTS
                        if not (may_win or await self._earlier(request)):
                            raise
                return version

    async def add_demo(self) -> None:
        def another_worker_won(live: int) -> None:
            raise Conflict

        store = self._versions.store
        if DEFAULT_MODEL in store.names() or store.write_problem:
            return
        try:
            job = partial(train_on_file, order=Order("text/csv", TrainOptions(), self._limits))
            with spooled(demo_csv()) as file:
                demo, specimens = await self._run(job, file, ignore_progress)
            self._versions.add(demo, specimens, promote=True, guard=another_worker_won)
        except Conflict:
            pass
        except WingspanError as error:  # the service is of use without it
            log_event("demo_failed", detail=str(error))

    def _turn(self, kind: str, name: str | None) -> AbstractAsyncContextManager[object]:
        return self._turns.setdefault((kind, name), asyncio.Lock()) if name else nullcontext()

    async def _earlier(self, request: Fingerprint | None) -> StoredVersion | None:
        return await asyncio.to_thread(retries.earlier_result, self._versions, request) if request else None

    async def _attempt(
        self,
        file: IO[bytes],
        content_type: str,
        options: TrainOptions,
        request: Fingerprint | None,
        progress: Progress,
    ) -> StoredVersion:
        started = time.monotonic()
        order = await _outlasting_outage(partial(self._order, content_type, options))
        trained = await self._run(partial(train_on_file, order=order), file, progress)
        stored = await _outlasting_outage(partial(self._store, trained, options, request))
        facts = stored.model_dump(include={"model", "version", "live", "converged"})
        log_event("trained", **facts, rows=stored.data.rows, seconds=round(time.monotonic() - started, 3))
        return stored

    def _order(self, content_type: str, options: TrainOptions) -> Order:
        self._versions.store.catch_up(options.model)
        parent = additions.find_parent(self._versions, options) if options.add_to else None
        options = additions.inheriting(options, parent.version) if parent else options
        return Order(content_type, options, self._limits, incumbent(self._versions, options.model), parent)

    def _store(self, trained: Trained, options: TrainOptions, request: Fingerprint | None) -> StoredVersion:
        """Checks again what was checked before the fit, since other versions may have come meanwhile."""
        versions = self._versions
        versions.store.catch_up(options.model)
        new = additions.noting_others(versions, trained.version)

        def precondition() -> None:
            if request:
                retries.require_first(versions, request)
            if new.parent:
                additions.require_standing(versions, options, new.parent)

        def guard(number: int) -> str | None:
            live = incumbent(versions, options.model, number)
            return reason_to_hold_back(live, new) if live else None

        return versions.add(
            new,
            trained.specimens,
            promote=options.promote is not False,
            request=request,
            precondition=precondition,
            guard=guard if options.promote is None else None,
        )


async def _outlasting_outage(work: Callable[[], T]) -> T:
    deadline = time.monotonic() + OUTAGE_SECONDS
    while True:
        try:
            return await asyncio.to_thread(work)
        except Away:
            if time.monotonic() > deadline:
                raise
        await asyncio.sleep(0.5)
