"""The service: the store, the workers and the loaded versions, behind one object."""

import asyncio
import time
from contextlib import AbstractContextManager, suppress
from functools import partial
from typing import IO, Any

from app.errors import Conflict, InvalidInput, NotFound, Unavailable, WingspanError
from app.schemas import DEFAULT_MODEL, TrainOptions
from app.service.batching import Batcher
from app.service.demo import demo_csv
from app.service.events import log_event
from app.service.loaded import Loaded
from app.service.predictor import Answer, Dialect, Predictor, answer_in_file
from app.service.spool import Body, spooled
from app.service.training import Document, check_options, fit_document, require_same_features, summarize
from app.service.workers import Job, Pool, Progress, T, ignore_progress
from app.settings import Limits, Settings
from app.store import open_store
from app.tables import Feature, Upload, describe

SMALL_FILES_WAITING = 256


class Service:
    """Methods that are not `async` may wait for the store, so they are called from threads."""

    def __init__(self, settings: Settings) -> None:
        self.limits = limits = Limits(**settings.model_dump(include=set(Limits.model_fields)))
        self.store = open_store(settings.store)
        if self.store.write_problem:
            log_event("store_read_only", detail=self.store.write_problem)
        self.predictor = Loaded(self.store, self.version).predictor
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
    ) -> Document:
        started = time.monotonic()
        guarded = options.promote is None

        def guard(live: int) -> None:
            features = [Feature(**feature) for feature in document["features"]]
            require_same_features(self._promised_features(options.model, live), features)

        def store() -> Document:
            stored = self.store.add(
                options.model,
                document,
                promote=options.promote is not False,
                summary=summarize(document),
                guard=guard if guarded else None,
            )
            seconds = round(time.monotonic() - started, 3)
            version = self._with_live(stored)
            log_event(
                "trained",
                **{key: version[key] for key in ("model", "version", "live", "converged")},
                rows=version["data"]["rows"],
                seconds=seconds,
            )
            return version

        # Checked before the fit to save the wait, and by `guard` in case the live version has moved.
        promised = await asyncio.to_thread(self._promised_features, options.model) if guarded else None
        document = await self._fit(body, content_type, options, promised, progress)
        return await asyncio.to_thread(store)

    async def add_demo(self) -> None:
        def another_worker_won(live: int) -> None:
            raise Conflict

        if DEFAULT_MODEL in self.store.names() or self.store.write_problem:
            return
        try:
            document = await self._fit(demo_csv(), "text/csv", TrainOptions(), None, ignore_progress)
            summary = summarize(document)
            self.store.add(DEFAULT_MODEL, document, promote=True, summary=summary, guard=another_worker_won)
        except Conflict:
            pass
        except WingspanError as error:  # the service is of use without it
            log_event("demo_failed", detail=str(error))

    async def predict_in_worker(self, predictor: Predictor, dialect: Dialect, body: Body) -> Answer:
        job = partial(answer_in_file, dialect=dialect, predictor=predictor, limits=self.limits)
        file = spooled(body)
        try:
            headers, counts = await self._read_file(job, file, small=file is not body and not dialect.light)
        except BaseException:
            file.close()
            raise
        return headers, file, counts

    async def columns(self, body: Body, content_type: str, sheet: str | None) -> dict[str, Any]:
        job = partial(_describe_file, content_type=content_type, sheet=sheet, limits=self.limits)
        with spooled(body) as file:
            return await self._read_file(job, file, small=file is not body)

    async def ready(self) -> bool:
        """False when there are live versions and none can be served. One damaged model spares the rest."""
        ready = True
        for name in await asyncio.to_thread(self.store.names):
            try:
                await self.predictor(name, None)
                return True
            except NotFound:
                continue
            except Unavailable:
                ready = False
        return ready

    def live_versions(self) -> dict[str, int | None]:
        return {name: self.store.live(name) for name in self.store.names()}

    def version(self, name: str, version: int | None) -> Document:
        number = self.store.resolve(name, version)
        try:
            return self._with_live(self.store.read(name, number))
        except NotFound:  # deleted just now; if it was live, another has taken its place
            return self._with_live(self.store.read(name, self.store.resolve(name, version)))

    def live(self, name: str) -> Document:
        self.store.resolve(name, None)
        history = self.store.live_history(name)
        return {"model": name, "version": history[0]["version"], "history": history}

    def promote(self, name: str, version: int) -> Document:
        self.store.promote(name, version)
        log_event("promoted", model=name, version=version)
        return self.live(name)

    def delete(self, name: str, version: int) -> None:
        self.store.delete(name, version)
        log_event("deleted", model=name, version=version)

    def _with_live(self, document: Document) -> Document:
        return document | {"live": self.store.live(document["model"]) == document["version"]}

    def _promised_features(self, name: str, live: int | None = None) -> list[Feature] | None:
        """What the model's clients send today. The demo has no clients to break."""
        live = live or self.store.live(name)
        if live is None:
            return None
        with suppress(NotFound):  # replaced and deleted just now: the store will ask again
            # From the list, which still knows them if the version's file is damaged.
            for entry in self.store.versions(name, 1, before=self.store.resolve(name, live) + 1):
                if entry["version"] == live and not entry["synthetic"]:
                    return [Feature(**feature) for feature in entry["features"]]
        return None

    async def _fit(
        self,
        body: Body,
        content_type: str,
        options: TrainOptions,
        live_features: list[Feature] | None,
        progress: Progress,
    ) -> Document:
        job = partial(
            fit_document,
            content_type=content_type,
            options=options,
            limits=self.limits,
            live_features=live_features,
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
    file: IO[bytes], progress: Progress, *, content_type: str, sheet: str | None, limits: Limits
) -> dict[str, Any]:
    return describe(Upload(file.read(), content_type, sheet), limits)
