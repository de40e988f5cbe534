"""A training from end to end: what it builds on, its fit in a worker, and its place among the versions."""

import asyncio
import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from functools import partial
from typing import IO
from weakref import WeakValueDictionary

from app.service import jobs
from app.service.events import log_event
from app.service.registry import Registry
from app.service.training import idempotency, lineage, promotion
from app.service.training.idempotency import Fingerprint
from app.service.workers.queues import Queues
from app.service.workers.spool import Body, mapped, spooled
from app.service.workers.worker import T
from app.store import Away, Data
from wingspan.errors import Conflict, Damaged, NotFound, WingspanError
from wingspan.operations.demo import demo_csv
from wingspan.operations.training import Live, TrainingJob
from wingspan.progress import Progress, ignore_progress
from wingspan.schemas.limits import Limits
from wingspan.schemas.options import DEFAULT_MODEL, StoreOptions, TrainOptions
from wingspan.schemas.review import DryRun
from wingspan.schemas.version import StoredVersion

ATTEMPTS = 20  # of an addition, each of which lost to another replica's version
OUTAGE_SECONDS = 30  # that a training waits for the bucket, sooner than lose its work


Outcome = StoredVersion | DryRun


class Trainer:
    def __init__(self, registry: Registry, limits: Limits, queues: Queues) -> None:
        self._registry, self._limits, self._queues = registry, limits, queues
        self._turns: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()

    async def train(
        self, body: Body, content_type: str, options: TrainOptions, key: str | None, progress: Progress
    ) -> Outcome:
        with spooled(body) as file:
            if options.dry_run:
                return await self._attempt(file, content_type, options, None, progress)
            request = (
                await asyncio.to_thread(idempotency.fingerprint, key, file, content_type, options)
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
                        may_win = isinstance(error, lineage.ParentMoved) and attempts < ATTEMPTS
                        if not (may_win or await self._earlier(request)):
                            raise
                return version

    async def add_imported(self, name: str, version: StoredVersion, options: StoreOptions) -> StoredVersion:
        new = version.model_copy(update={"model": name, "comment": options.comment_line or version.comment})
        stored = await _outlasting_outage(partial(self._add, new, None, options.promote))
        log_event("imported", model=name, version=stored.version, live=stored.live)
        return stored

    async def add_demo(self) -> None:
        def another_worker_won(live: int) -> None:
            raise Conflict

        store = self._registry.store
        if DEFAULT_MODEL in store.names() or store.write_problem:
            return
        try:
            job = TrainingJob("text/csv", TrainOptions(), self._limits)
            with spooled(demo_csv()) as file, spooled(b"") as specimens:
                demo = await self._queues.train(partial(jobs.train, job), [file, specimens], ignore_progress)
                assert isinstance(demo, StoredVersion)
                self._registry.add(demo, mapped(specimens), promote=True, guard=another_worker_won)
        except Conflict:
            pass
        except WingspanError as error:  # the service is of use without it
            log_event("demo_failed", detail=str(error))

    def _turn(self, kind: str, name: str | None) -> AbstractAsyncContextManager[object]:
        return self._turns.setdefault((kind, name), asyncio.Lock()) if name else nullcontext()

    async def _earlier(self, request: Fingerprint | None) -> StoredVersion | None:
        return (
            await asyncio.to_thread(idempotency.earlier_result, self._registry, request) if request else None
        )

    async def _attempt(
        self,
        file: IO[bytes],
        content_type: str,
        options: TrainOptions,
        request: Fingerprint | None,
        progress: Progress,
    ) -> Outcome:
        started = time.monotonic()
        job = await _outlasting_outage(partial(self._job, content_type, options))
        with spooled(b"") as specimens:
            new = await self._queues.train(partial(jobs.train, job), [file, specimens], progress)
            if isinstance(new, DryRun):
                return new
            stored = await _outlasting_outage(partial(self._store, new, mapped(specimens), options, request))
        facts = stored.model_dump(include={"model", "version", "live", "converged"})
        log_event("trained", **facts, rows=stored.data.rows, seconds=round(time.monotonic() - started, 3))
        return stored

    def _job(self, content_type: str, options: TrainOptions) -> TrainingJob:
        self._registry.store.catch_up(options.model)
        parent = lineage.find_parent(self._registry, options) if options.add_to else None
        if parent:
            return TrainingJob(content_type, parent.inherit(options), self._limits, parent)
        live, specimens = promotion.live_version(self._registry, options.model), None
        if not live or live.is_demo or not live.stored:
            return TrainingJob(content_type, options, self._limits)
        if Live.is_matched(live.stored):
            with suppress(Damaged, NotFound):  # training anew is how such a model is mended
                specimens = self._registry.store.specimens(options.model, live.number)
        return TrainingJob(content_type, options, self._limits, live=Live(live.stored, specimens))

    def _store(
        self, new: StoredVersion, specimens: Data | None, options: TrainOptions, request: Fingerprint | None
    ) -> StoredVersion:
        """Checks again what was checked before the fit, since other versions may have come meanwhile."""
        registry = self._registry
        registry.store.catch_up(options.model)
        new = lineage.noting_others(registry, new)

        def precondition() -> None:
            if request:
                idempotency.require_first(registry, request)
            if new.parent:
                lineage.require_standing(registry, options, new.parent)

        return self._add(new, specimens, options.promote, request, precondition)

    def _add(
        self,
        new: StoredVersion,
        specimens: Data | None,
        promote: bool | None,
        request: Fingerprint | None = None,
        precondition: Callable[[], None] | None = None,
    ) -> StoredVersion:
        """Where `promote` does not decide, the rules for going live do."""

        def guard(number: int) -> str | None:
            live = promotion.live_version(self._registry, new.model, number)
            return promotion.reason_to_hold_back(live, new) if live else None

        return self._registry.add(
            new,
            specimens,
            promote=promote is not False,
            request=request,
            precondition=precondition,
            guard=guard if promote is None else None,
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
