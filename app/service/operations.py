"""The service: the store, the workers and the loaded versions, behind one object."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import IO

from app.errors import InvalidInput, NotFound, TooLarge, Unavailable
from app.options import EvaluateOptions, FileOptions, TrainOptions
from app.service.answering import Dialect, Outcome, answer_in_file
from app.service.batching import Batcher
from app.service.evaluating import Assessment, Contender, evaluate_file
from app.service.events import log_event
from app.service.predictor import Predictor
from app.service.spool import (
    IN_MEMORY_BYTES,
    Body,
    closed_on_failure,
    require_room,
    rewrite,
    size_of,
    spooled,
)
from app.service.trainer import Trainer, check_options
from app.service.versions import Versions
from app.service.workers import Job, Place, Pool, Progress, T, ignore_progress
from app.settings import MIB, Limits, Settings
from app.store import open_store
from app.tables import Columns, describe, open_upload

SMALL_WORK_WAITING = 256
USUAL_ROW_BYTES = 50
SMALL_WORK = {"max_scores": 250_000, "max_unpacked_bytes": 16 * MIB}  # a tenth of a second or so


class Service:
    def __init__(self, settings: Settings) -> None:
        self.limits = limits = Limits(**settings.model_dump(include=set(Limits.model_fields)))
        self.store = open_store(settings.store)
        if self.store.write_problem:
            log_event("store_read_only", detail=self.store.write_problem)
        self.versions = Versions(self.store)
        self.predict_at_once = Batcher(limits).answer
        full = f"are under way, and those waiting are at {limits.naming('max_waiting')}. Try again shortly."
        self._trainers = Pool(
            limits.max_trainings, limits.max_waiting, f"Other trainings {full}", niceness=15
        )
        self.trainer = Trainer(self.versions, limits, partial(self._run, self._trainers))
        # Two lines, so that little work does not wait behind much.
        self.large_work = Pool(1, limits.max_waiting, f"Other large requests {full}", niceness=15)
        self._small_work = Pool(
            1, SMALL_WORK_WAITING, "Too many files are waiting. Try again shortly.", niceness=1
        )
        self._small_limits = limits.model_copy(
            update={name: min(most, getattr(limits, name)) for name, most in SMALL_WORK.items()}
        )

    def close(self) -> None:
        for pool in (self._trainers, self.large_work, self._small_work):
            pool.close()
        self.store.close()

    async def admit_training(self, options: TrainOptions) -> Place:
        """Makes the refusals that need no body."""
        check_options(options, self.limits)
        await asyncio.to_thread(self.store.require_writable)
        place = Place(self._trainers)
        place.require_free()
        return place

    async def predict_in_worker(
        self, predictor: Predictor, dialect: Dialect, body: Body, place: Place
    ) -> Outcome:
        job = partial(answer_in_file, dialect=dialect, predictor=predictor)
        with closed_on_failure(spooled(body)) as file:
            headers, counts = await self._by_work(job, file, place, size_of(body), len(predictor.classes))
        return headers, file, counts

    async def columns(self, body: Body, content_type: str, options: FileOptions, place: Place) -> Columns:
        job = partial(_describe_file, content_type=content_type, options=options)
        with spooled(body) as file:
            return await self._by_work(job, file, place, size_of(body))

    async def evaluate(
        self, body: Body, content_type: str, options: EvaluateOptions, place: Place
    ) -> Assessment:
        def contender(number: int | None) -> Contender:
            # Its own confusion matrix is not needed, and can be most of what the worker would be sent.
            version = self.versions.read(options.model, number).model_copy(update={"evaluation": None})
            return version, self.store.specimens(options.model, version.version)

        numbers: Iterable[int | None] = dict.fromkeys(options.version) or [None]
        with spooled(body) as file:
            contenders = [await asyncio.to_thread(contender, number) for number in numbers]
            size = max(size_of(body), sum(len(rows or b"") for _, rows in contenders))
            job = partial(evaluate_file, content_type=content_type, options=options, contenders=contenders)
            return await self._by_work(
                job, file, place, size, max(len(each.classes) for each, _ in contenders)
            )

    async def specimens_csv(self, name: str, number: int) -> IO[bytes]:
        """In a temporary file, which the caller closes."""
        specimens = await asyncio.to_thread(self.store.specimens, name, number)
        if specimens is None:
            raise NotFound(f"Version {number} of '{name}' kept no rows.")
        with Place(self.large_work) as place, closed_on_failure(spooled(specimens)) as file:
            await self._by_work(_specimens_to_csv, file, place, len(specimens))
        return file

    async def ready(self) -> bool:
        """False when there are live versions and none can be served. One damaged model spares the rest."""
        ready = True
        for name in await asyncio.to_thread(self.store.names):
            try:
                await self.versions.predictor(name, None)
                return True
            except NotFound:
                continue
            except Unavailable:
                ready = False
        return ready

    async def _by_work(
        self, job: Callable[..., T], file: IO[bytes], place: Place, size: int, classes: int = 1
    ) -> T:
        """Bytes do not tell the work, so a job first tries the quick line, under limits that keep it so."""
        rows = min(self._small_limits.max_scores // classes, self.limits.max_rows)
        if size <= min(IN_MEMORY_BYTES, rows * USUAL_ROW_BYTES):
            limits = self._small_limits.model_copy(update={"max_rows": rows})
            with suppress(TooLarge), Place(self._small_work) as small:
                small.take()
                return await self._run(self._small_work, partial(job, limits=limits), file, ignore_progress)
        place.take()
        require_room(self.limits)
        return await self._run(self.large_work, partial(job, limits=self.limits), file, ignore_progress)

    async def _run(self, pool: Pool, job: Job[T], file: IO[bytes], progress: Progress) -> T:
        try:
            return await pool.run(job, file, self.limits.max_training_seconds, progress)
        except TimeoutError:
            raise InvalidInput(
                f"The work took more seconds than {self.limits.naming('max_training_seconds')} and was "
                "stopped. Send less data or, when training, set basis= and regularization=, or folds=0."
            ) from None


def _describe_file(
    file: IO[bytes], progress: Progress, *, content_type: str, options: FileOptions, limits: Limits
) -> Columns:
    return describe(open_upload(file.read(), content_type, options), limits)


def _specimens_to_csv(file: IO[bytes], progress: Progress, *, limits: Limits) -> None:
    from app.tables import kept

    rewrite(file, [kept.as_csv(file.read())])
