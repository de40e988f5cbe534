"""The service: the store, the workers and the loaded versions, behind one object."""

import asyncio
from collections.abc import Iterable
from contextlib import AbstractContextManager
from functools import partial
from typing import IO

from app.errors import InvalidInput, NotFound, Unavailable
from app.options import EvaluateOptions, FileOptions, TrainOptions
from app.service.batching import Batcher
from app.service.evaluating import Assessment, Contender, evaluate_file
from app.service.events import log_event
from app.service.predictor import Dialect, Outcome, Predictor, answer_in_file
from app.service.spool import IN_MEMORY_BYTES, Body, rewrite, spooled
from app.service.trainer import Trainer
from app.service.training import check_options
from app.service.versions import Versions
from app.service.workers import Job, Pool, Progress, T, ignore_progress
from app.settings import Limits, Settings
from app.store import open_store
from app.tables import Columns, Upload, describe

SMALL_FILES_WAITING = 256


class Service:
    def __init__(self, settings: Settings) -> None:
        self.limits = limits = Limits(**settings.model_dump(include=set(Limits.model_fields)))
        self.store = open_store(settings.store)
        if self.store.write_problem:
            log_event("store_read_only", detail=self.store.write_problem)
        self.versions = Versions(self.store)
        self.predict_at_once = Batcher(limits).answer
        full = f"are under way, and those waiting are at {limits.naming('max_waiting')}. Try again shortly."
        self._trainers = Pool(limits.max_trainings, limits.max_waiting, f"Other trainings {full}")
        self.trainer = Trainer(self.versions, limits, partial(self._run, self._trainers))
        # Two lines, so that a small upload does not wait behind a large one.
        self._large_files = Pool(1, limits.max_waiting, f"Other large requests {full}")
        self._small_files = Pool(1, SMALL_FILES_WAITING, "Too many files are waiting. Try again shortly.")

    def close(self) -> None:
        for pool in (self._trainers, self._large_files, self._small_files):
            pool.close()
        self.store.close()

    async def admit_training(self, options: TrainOptions) -> AbstractContextManager[None]:
        """Makes the refusals that need no body, and holds a place in line while the body arrives."""
        check_options(options, self.limits)
        await asyncio.to_thread(self.store.require_writable)
        return self._trainers.place()

    async def predict_in_worker(self, predictor: Predictor, dialect: Dialect, body: Body) -> Outcome:
        job = partial(answer_in_file, dialect=dialect, predictor=predictor, limits=self.limits)
        file = spooled(body)
        try:
            headers, counts = await self._read_file(job, file, small=file is not body and not dialect.light)
        except BaseException:
            file.close()
            raise
        return headers, file, counts

    async def columns(self, body: Body, content_type: str, options: FileOptions) -> Columns:
        job = partial(_describe_file, content_type=content_type, options=options, limits=self.limits)
        with spooled(body) as file:
            return await self._read_file(job, file, small=file is not body)

    async def evaluate(self, body: Body, content_type: str, options: EvaluateOptions) -> Assessment:
        def contender(number: int | None) -> Contender:
            version = self.versions.read(options.model, number)
            return version, self.store.specimens(options.model, version.version)

        numbers: Iterable[int | None] = dict.fromkeys(options.version) or [None]
        with spooled(body) as file, self._large_files.place():
            contenders = [await asyncio.to_thread(contender, number) for number in numbers]
            job = partial(
                evaluate_file,
                content_type=content_type,
                options=options,
                contenders=contenders,
                limits=self.limits,
            )
            return await self._run(self._large_files, job, file, ignore_progress)

    async def specimens_csv(self, name: str, number: int) -> IO[bytes]:
        """In a temporary file, which the caller closes."""
        specimens = await asyncio.to_thread(self.store.specimens, name, number)
        if specimens is None:
            raise NotFound(f"Version {number} of '{name}' kept no rows.")
        file = await asyncio.to_thread(spooled, specimens)
        try:
            await self._read_file(_specimens_to_csv, file, small=len(specimens) <= IN_MEMORY_BYTES)
        except BaseException:
            file.close()
            raise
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

    async def _read_file(self, job: Job[T], file: IO[bytes], *, small: bool) -> T:
        pool = self._small_files if small else self._large_files
        with pool.place():
            return await self._run(pool, job, file, ignore_progress)

    async def _run(self, pool: Pool, job: Job[T], file: IO[bytes], progress: Progress) -> T:
        try:
            return await pool.run(job, file, self.limits.max_training_seconds, progress)
        except TimeoutError:
            raise InvalidInput(
                f"The work took more seconds than {self.limits.naming('max_training_seconds')} and was "
                "stopped. Send less data or, when training, set basis and regularization, or folds=0."
            ) from None


def _describe_file(
    file: IO[bytes], progress: Progress, *, content_type: str, options: FileOptions, limits: Limits
) -> Columns:
    return describe(Upload(file.read(), content_type, options), limits)


def _specimens_to_csv(file: IO[bytes], progress: Progress) -> None:
    from app.tables import kept

    rewrite(file, [kept.as_csv(file.read())])
