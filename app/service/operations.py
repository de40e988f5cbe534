"""The service: the store, the workers and the loaded versions, behind one object."""

import asyncio
import time
from contextlib import AbstractContextManager
from functools import partial
from typing import IO

from app.errors import Conflict, InvalidInput, NotFound, Unavailable, WingspanError
from app.options import DEFAULT_MODEL, FileOptions, TrainOptions
from app.service.batching import Batcher
from app.service.demo import demo_csv
from app.service.events import log_event
from app.service.going_live import Promised, promised_columns, require_same_columns
from app.service.predictor import Dialect, Outcome, Predictor, answer_in_file
from app.service.spool import Body, spooled
from app.service.training import check_options, train_on_file
from app.service.versions import Versions
from app.service.workers import Job, Pool, Progress, T, ignore_progress
from app.settings import Limits, Settings
from app.store import open_store
from app.tables import Columns, Upload, describe
from app.version import StoredVersion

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

    async def train(
        self, body: Body, content_type: str, options: TrainOptions, progress: Progress = ignore_progress
    ) -> StoredVersion:
        started, guarded = time.monotonic(), options.promote is None

        def guard(live: int) -> None:
            require_same_columns(
                promised_columns(self.versions, options.model, live), fitted.features, fitted.categories
            )

        def store() -> StoredVersion:
            promote = options.promote is not False
            stored = self.versions.add(fitted, promote=promote, guard=guard if guarded else None)
            facts = stored.model_dump(include={"model", "version", "live", "converged"})
            log_event("trained", **facts, rows=stored.data.rows, seconds=round(time.monotonic() - started, 3))
            return stored

        # Checked before the fit to save the wait, and by `guard` in case the live version has moved.
        promised = (
            await asyncio.to_thread(promised_columns, self.versions, options.model) if guarded else None
        )
        fitted = await self._fit(body, content_type, options, promised, progress)
        return await asyncio.to_thread(store)

    async def add_demo(self) -> None:
        def another_worker_won(live: int) -> None:
            raise Conflict

        if DEFAULT_MODEL in self.store.names() or self.store.write_problem:
            return
        try:
            demo = await self._fit(demo_csv(), "text/csv", TrainOptions(), None, ignore_progress)
            self.versions.add(demo, promote=True, guard=another_worker_won)
        except Conflict:
            pass
        except WingspanError as error:  # the service is of use without it
            log_event("demo_failed", detail=str(error))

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

    async def _fit(
        self,
        body: Body,
        content_type: str,
        options: TrainOptions,
        promised: Promised | None,
        progress: Progress,
    ) -> StoredVersion:
        job = partial(
            train_on_file, content_type=content_type, options=options, limits=self.limits, promised=promised
        )
        with spooled(body) as file:
            return await self._run(self._trainers, job, file, progress)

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
