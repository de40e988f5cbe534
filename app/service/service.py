"""The service: the store, the workers and the loaded versions, behind one object."""

import asyncio
from collections.abc import Iterable
from functools import partial
from typing import IO

from app.service import jobs
from app.service.events import log_event
from app.service.prediction.batching import Batcher, Outcome
from app.service.prediction.codec import Codec
from app.service.prediction.totals import Record
from app.service.registry import Registry
from app.service.training.trainer import Trainer
from app.service.workers.pool import Slot
from app.service.workers.queues import Queues
from app.service.workers.spool import (
    IN_MEMORY_BYTES,
    Body,
    closed_on_failure,
    rewrite,
    size_of,
    spooled,
)
from app.service.workers.versions import pickled
from app.settings import Settings
from app.store import open_store
from wingspan.errors import NotFound, Unavailable
from wingspan.operations.prediction import Predictor
from wingspan.operations.training import check_options
from wingspan.schemas.alignment import AlignOptions
from wingspan.schemas.catch import Count
from wingspan.schemas.columns import Columns
from wingspan.schemas.limits import Limits
from wingspan.schemas.options import CountOptions, EvaluateOptions, FileOptions, StoreOptions, TrainOptions
from wingspan.schemas.version import StoredVersion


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
        self.queues = Queues(limits)
        self.trainer = Trainer(self.registry, limits, self.queues)

    def close(self) -> None:
        self.queues.close()
        self.store.close()

    async def admit_training(self, options: TrainOptions) -> Slot:
        """Makes the refusals that need no body."""
        check_options(options, self.limits)
        if not options.dry_run:
            await asyncio.to_thread(self.store.require_writable)
        slot = Slot(self.queues.training)
        slot.require_free()
        return slot

    async def predict_in_worker(self, predictor: Predictor, codec: Codec, body: Body, slot: Slot) -> Outcome:
        job = partial(jobs.predict, codec, pickled(predictor))
        with closed_on_failure(spooled(body)) as file:
            headers, totals = await self.queues.by_work(
                job, file, slot, size_of(body), len(predictor.classes)
            )
        self._record(predictor, totals)
        return headers, file

    async def columns(self, body: Body, content_type: str, options: FileOptions, slot: Slot) -> Columns:
        job = partial(jobs.describe, content_type, options)
        with spooled(body) as file:
            return await self.queues.by_work(job, file, slot, size_of(body))

    async def count(self, body: Body, content_type: str, options: CountOptions, slot: Slot) -> Count:
        with spooled(body) as file:
            predictor = await self.registry.predictor(options.model, options.version)
            job = partial(jobs.count, content_type, options, pickled(predictor))
            return await self.queues.by_work(job, file, slot, size_of(body), len(predictor.classes))

    async def align(self, body: Body, content_type: str, options: AlignOptions, slot: Slot) -> IO[bytes]:
        """An `Alignment` as JSON, in a temporary file that the caller closes."""
        with closed_on_failure(spooled(body)) as file:
            predictor = await self.registry.predictor(options.model, options.version)
            job = partial(jobs.align, content_type, options, pickled(predictor))
            await self.queues.by_work(job, file, slot, size_of(body), len(predictor.classes))
        return file

    async def evaluate(
        self, body: Body, content_type: str, options: EvaluateOptions, slot: Slot
    ) -> IO[bytes]:
        """An `Assessment` as JSON, in a temporary file that the caller closes."""
        numbers: Iterable[int | None] = dict.fromkeys(options.version) or [None]
        with closed_on_failure(spooled(body)) as file:
            predictors = [await self.registry.predictor(options.model, number) for number in numbers]
            held = sum(self.registry.specimen_bytes(each.name, each.version) for each in predictors)
            async with self.queues.room_for_specimens(held, slot):
                contenders = [
                    (pickled(each), await asyncio.to_thread(self.store.specimens, each.name, each.version))
                    for each in predictors
                ]
                are_few = held <= IN_MEMORY_BYTES
                job = partial(jobs.evaluate, content_type, options, contenders, are_few)
                classes = max(len(each.classes) for each in predictors)
                await self.queues.by_work(job, file, slot, size_of(body) if are_few else held, classes)
        return file

    async def import_version(self, name: str, body: Body, options: StoreOptions, slot: Slot) -> StoredVersion:
        with spooled(body) as file:
            version = await self.queues.by_work(jobs.read_model_file, file, slot, size_of(body))
        return await self.trainer.add_imported(name, version, options)

    async def specimens_csv(self, name: str, number: int) -> IO[bytes]:
        """In a temporary file, which the caller closes."""
        held = self.registry.specimen_bytes(name, number)
        with Slot(self.queues.large) as slot, closed_on_failure(spooled(b"")) as file:
            async with self.queues.room_for_specimens(held, slot):
                specimens = await asyncio.to_thread(self.store.specimens, name, number)
                if specimens is None:
                    raise NotFound(f"Version {number} of '{name}' kept no rows.", code="no_specimens")
                await asyncio.to_thread(rewrite, file, [specimens])
                await self.queues.by_work(jobs.specimens_to_csv, file, slot, held)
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
