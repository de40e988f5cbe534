"""The service: the store, the workers and the loaded versions, behind one object."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from functools import partial
from typing import IO

from app.service import jobs
from app.service.events import log_event
from app.service.prediction.batching import Batcher, Outcome
from app.service.prediction.codec import Codec
from app.service.prediction.totals import Record
from app.service.registry import Registry
from app.service.training.trainer import Trainer
from app.service.workers.pool import Pool, Slot
from app.service.workers.spool import (
    IN_MEMORY_BYTES,
    Body,
    closed_on_failure,
    require_room,
    rewrite,
    size_of,
    spooled,
)
from app.service.workers.versions import pickled
from app.service.workers.worker import Files, Job, T
from app.settings import Settings
from app.store import open_store
from wingspan.errors import InvalidInput, NotFound, TooLarge, Unavailable
from wingspan.operations.prediction import Predictor
from wingspan.operations.training import check_options
from wingspan.progress import Progress, ignore_progress
from wingspan.schemas.alignment import AlignOptions
from wingspan.schemas.catch import Count
from wingspan.schemas.columns import Columns
from wingspan.schemas.limits import MIB, Limits
from wingspan.schemas.options import CountOptions, EvaluateOptions, FileOptions, StoreOptions, TrainOptions
from wingspan.schemas.version import StoredVersion

SMALL_WORK_WAITING = 256
USUAL_ROW_BYTES = 50
SMALL_WORK = {"max_scores": 250_000, "max_unpacked_bytes": 16 * MIB}  # a tenth of a second or so


class Service:
    def __init__(self, settings: Settings, record: Record) -> None:
        """`record` is told of all rows that are answered."""
        self._record = record
        self.limits = limits = Limits(**settings.model_dump(include=set(Limits.model_fields)))
        self.store = open_store(settings.store)
        if self.store.write_problem:
            log_event("store_read_only", detail=self.store.write_problem)
        self.registry = Registry(self.store)
        self.predict_at_once = Batcher(limits, record).answer
        full = f"are under way, and those waiting are at {limits.naming('max_waiting')}. Try again shortly."
        self._trainers = Pool(
            limits.max_trainings, limits.max_waiting, f"Other trainings {full}", niceness=15
        )
        self.trainer = Trainer(self.registry, limits, partial(self._run, self._trainers))
        # Two queues, so that little work does not wait behind much.
        self.large_work = Pool(1, limits.max_waiting, f"Other large requests {full}", niceness=15)
        self._small_work = Pool(
            1, SMALL_WORK_WAITING, "Too many files are waiting. Try again shortly.", niceness=1
        )
        self._many_specimens = asyncio.Lock()
        self._small_limits = limits.model_copy(
            update={name: min(most, getattr(limits, name)) for name, most in SMALL_WORK.items()}
        )

    def close(self) -> None:
        for pool in (self._trainers, self.large_work, self._small_work):
            pool.close()
        self.store.close()

    async def admit_training(self, options: TrainOptions) -> Slot:
        """Makes the refusals that need no body."""
        check_options(options, self.limits)
        if not options.dry_run:
            await asyncio.to_thread(self.store.require_writable)
        slot = Slot(self._trainers)
        slot.require_free()
        return slot

    async def predict_in_worker(self, predictor: Predictor, codec: Codec, body: Body, slot: Slot) -> Outcome:
        job = partial(jobs.predict, codec, pickled(predictor))
        with closed_on_failure(spooled(body)) as file:
            headers, totals = await self._by_work(job, file, slot, size_of(body), len(predictor.classes))
        self._record(predictor, totals)
        return headers, file

    async def columns(self, body: Body, content_type: str, options: FileOptions, slot: Slot) -> Columns:
        job = partial(jobs.describe, content_type, options)
        with spooled(body) as file:
            return await self._by_work(job, file, slot, size_of(body))

    async def count(self, body: Body, content_type: str, options: CountOptions, slot: Slot) -> Count:
        with spooled(body) as file:
            predictor = await self.registry.predictor(options.model, options.version)
            job = partial(jobs.count, content_type, options, pickled(predictor))
            return await self._by_work(job, file, slot, size_of(body), len(predictor.classes))

    async def align(self, body: Body, content_type: str, options: AlignOptions, slot: Slot) -> IO[bytes]:
        """An `Alignment` as JSON, in a temporary file that the caller closes."""
        with closed_on_failure(spooled(body)) as file:
            predictor = await self.registry.predictor(options.model, options.version)
            job = partial(jobs.align, content_type, options, pickled(predictor))
            await self._by_work(job, file, slot, size_of(body), len(predictor.classes))
        return file

    async def evaluate(
        self, body: Body, content_type: str, options: EvaluateOptions, slot: Slot
    ) -> IO[bytes]:
        """An `Assessment` as JSON, in a temporary file that the caller closes."""

        numbers: Iterable[int | None] = dict.fromkeys(options.version) or [None]
        with closed_on_failure(spooled(body)) as file:
            predictors = [await self.registry.predictor(options.model, number) for number in numbers]
            held = sum(self.registry.specimen_bytes(each.name, each.version) for each in predictors)
            async with self._room_for_specimens(held, slot):
                contenders = [
                    (pickled(each), await asyncio.to_thread(self.store.specimens, each.name, each.version))
                    for each in predictors
                ]
                job = partial(jobs.evaluate, content_type, options, contenders, held <= IN_MEMORY_BYTES)
                classes = max(len(each.classes) for each in predictors)
                await self._by_work(job, file, slot, max(size_of(body), held), classes)
        return file

    async def import_version(self, name: str, body: Body, options: StoreOptions, slot: Slot) -> StoredVersion:
        with spooled(body) as file:
            version = await self._by_work(jobs.read_model_file, file, slot, size_of(body))
        return await self.trainer.add_imported(name, version, options)

    async def specimens_csv(self, name: str, number: int) -> IO[bytes]:
        """In a temporary file, which the caller closes."""
        held = self.registry.specimen_bytes(name, number)
        with Slot(self.large_work) as slot, closed_on_failure(spooled(b"")) as file:
            async with self._room_for_specimens(held, slot):
                specimens = await asyncio.to_thread(self.store.specimens, name, number)
                if specimens is None:
                    raise NotFound(f"Version {number} of '{name}' kept no rows.", code="no_specimens")
                await asyncio.to_thread(rewrite, file, [specimens])
                await self._by_work(jobs.specimens_to_csv, file, slot, held)
        return file

    async def ready(self) -> bool:
        """False when there are live versions and none can be served. One damaged model spares the rest."""
        ready = True
        for name in await asyncio.to_thread(self.store.names):
            try:
                await self.registry.predictor(name, None)
                return True
            except NotFound:
                continue
            except Unavailable:
                ready = False
        return ready

    def _room_for_specimens(self, size: int, slot: Slot) -> AbstractAsyncContextManager[object]:
        """Many are in memory for only one request at a time. The others wait in the queue without theirs."""
        if size <= IN_MEMORY_BYTES:
            return nullcontext()
        slot.take()
        return self._many_specimens

    async def _by_work(
        self, job: Callable[[IO[bytes], Limits], T], file: IO[bytes], slot: Slot, size: int, classes: int = 1
    ) -> T:
        """Bytes do not tell the work, so a job first tries the quick queue, under limits that keep it so."""
        rows = min(self._small_limits.max_scores // classes, self.limits.max_rows)
        if size <= min(IN_MEMORY_BYTES, rows * USUAL_ROW_BYTES):
            limits = self._small_limits.model_copy(update={"max_rows": rows})
            with suppress(TooLarge), Slot(self._small_work) as small:
                small.take()
                return await self._run(self._small_work, partial(_on_one_file, job, limits), [file])
        slot.take()
        require_room(self.limits)
        return await self._run(self.large_work, partial(_on_one_file, job, self.limits), [file])

    async def _run(self, pool: Pool, job: Job[T], files: Files, progress: Progress = ignore_progress) -> T:
        try:
            return await pool.run(job, files, self.limits.max_training_seconds, progress)
        except TimeoutError:
            raise InvalidInput(
                f"The work took more seconds than {self.limits.naming('max_training_seconds')} and was "
                "stopped. Send less data or, when training, set basis= and regularization=, or folds=0.",
                code="too_slow",
            ) from None


def _on_one_file(job: Callable[[IO[bytes], Limits], T], limits: Limits, files: Files, _: Progress) -> T:
    return job(files[0], limits)
