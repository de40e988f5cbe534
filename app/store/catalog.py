"""The logs of all models, kept fresh: on a folder by a look at each use, on a bucket by a follower."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor

from app.store.files import Files, reason
from app.store.layout import MODEL_NAME
from app.store.log import Log
from app.store.writing import remove_abandoned
from wingspan.errors import NotFound, WingspanError, quote

FOLLOW_SECONDS = 0.4
FAILURES_OF_AN_OUTAGE = 2
PARALLEL_MODELS = 16

logger = logging.getLogger("wingspan.store")


class Catalog:
    def __init__(self, files: Files) -> None:
        self.files = files
        self.logs: dict[str, Log] = {}
        self.trouble: str | None = None  # why the bucket cannot be followed
        self.follower = threading.Thread(target=self._follow, name="store-follower", daemon=True)
        self._closed = threading.Event()

    def close(self) -> None:
        self._closed.set()
        if self.follower.is_alive():
            self.follower.join()

    def find(self, name: str) -> Log | None:
        log = self.logs.get(name)
        if self.files.remote:
            return log
        if log:
            log.refresh()
            return log
        return self.load(name) if MODEL_NAME.fullmatch(name) and self.files.exists(name) else None

    def require(self, name: str) -> Log:
        log = self.find(name)
        if not log or log.tip.position == log.start:
            option = f"?model={name}" if MODEL_NAME.fullmatch(name) else ""
            raise NotFound(
                f"There is no model {quote(name, 64)} yet. Train one first.", code="no_such_model"
            ).over_http(f"Send labelled samples to POST /train{option}.")
        return log

    def load(self, name: str) -> Log | None:
        """Catch up with one log. Only a model that exists is remembered."""
        if not MODEL_NAME.fullmatch(name):
            return None
        log = self.logs.get(name) or Log(self.files, name)
        log.catch_up()
        if not log.tip.position:
            return None
        remembered = self.logs.setdefault(name, log)
        if remembered is not log:  # another thread came first, perhaps with an older view
            remembered.catch_up()
        return remembered

    def load_all(self) -> None:
        with ThreadPoolExecutor(PARALLEL_MODELS) as pool:
            loads = [pool.submit(self.load, name) for name in self.files.children("")]
        for load in loads:  # only now, so that one model's trouble does not hold back the others
            load.result()

    def _follow(self) -> None:
        failures = 0
        while not self._closed.wait(FOLLOW_SECONDS):
            try:
                self.load_all()
            except Exception as error:  # whatever went wrong, a replica must not stop following
                failures += 1
                if failures == FAILURES_OF_AN_OUTAGE:
                    logger.warning("The bucket cannot be followed: %s", reason(error))
                if failures >= FAILURES_OF_AN_OUTAGE:
                    self.trouble = (
                        str(error) if isinstance(error, WingspanError) else "The bucket cannot be read."
                    )
            else:
                failures, self.trouble = 0, None
                for log in list(self.logs.values()):
                    remove_abandoned(log)
