"""The store's operations. Any thread may call them, and other processes may share the same files."""

import logging
import secrets
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count

from app.errors import Conflict, Damaged, InvalidInput, NotFound, Unavailable, WingspanError, quote
from app.store import layout
from app.store.files import Files
from app.store.layout import MODEL_NAME, Document, NewerFormat
from app.store.log import Entry, Log, Tip

FOLLOW_SECONDS = 0.4
PARALLEL_MODELS = 16

logger = logging.getLogger("wingspan.store")


class UnsafeStore(Unavailable):
    """The files would let two writers overwrite each other."""


class Store:
    def __init__(self, files: Files) -> None:
        self.files = files
        self.remote = files.remote
        self.reachable = True
        self.write_problem: str | None = None
        self._logs: dict[str, Log] = {}
        self._closed = threading.Event()
        self._follower = threading.Thread(target=self._follow, name="store-follower", daemon=True)

    def start(self) -> None:
        """Read every log, refuse a newer format, and on a bucket keep following in the background."""
        self._catch_up_all()
        for log in self._logs.values():
            log.require_known_format()
            if log.tip.live:
                with suppress(Damaged):  # other versions still serve
                    self.read(log.name, log.tip.live)
        if self.remote:
            self._follower.start()

    def close(self) -> None:
        self._closed.set()
        if self._follower.is_alive():
            self._follower.join()

    def probe(self) -> None:
        """Prove that a file can be created, and that a second creator of its name is refused."""
        path = f".probe-{secrets.token_hex(8)}"
        try:
            if not self.files.create(path, b"first") or self.files.create(path, b"second"):
                raise UnsafeStore(
                    "The store does not refuse a second creator of one name, so versions could overwrite "
                    "each other. A bucket must honour conditional puts (If-None-Match: *)."
                )
        finally:
            with suppress(WingspanError):
                self.files.remove(path)

    def require_writable(self) -> None:
        """Refuse early what could not be stored. Does I/O only while `write_problem` is set."""
        if not self.reachable:
            raise Unavailable("The store's bucket cannot be reached, so nothing can change. Try again later.")
        if self.write_problem:
            self.probe()
            self.write_problem = None

    def names(self) -> list[str]:
        candidates = list(self._logs) if self.remote else self.files.children("")
        return sorted(name for name in candidates if (log := self._find(name)) and _has_versions(log))

    def live(self, name: str) -> int | None:
        """None also where damage hides the live version; `resolve` then says so."""
        log = self._find(name)
        return log.tip.live if log else None

    def resolve(self, name: str, version: int | None) -> int:
        log = self._require(name)
        number = log.tip.known_live() if version is None else version
        if number is None:
            raise NotFound(
                f"Model '{name}' has no live version. Promote one with PUT /models/{name}/live, "
                f"or train one with POST /train?model={name}."
            )
        return log.added(number).version

    def read(self, name: str, number: int) -> Document:
        log = self._require(name)
        log.added(number)
        data = None
        if held := log.held.get(number):
            with suppress(Damaged):  # the bucket's copy may have been restored since
                data = log.verified(number, held)
        return layout.content_of(data or self._fetch(log, number)) | {"model": name}

    def versions(self, name: str, limit: int, before: int | None = None) -> list[Document]:
        log = self._require(name)
        live, page = log.tip.live, log.page(limit, before)
        files = self.files.read_many([layout.version_path(name, entry.version) for entry in page])
        listed = []
        for entry, data in zip(page, files, strict=True):
            try:
                log.verified(entry.version, data)
                damaged = False
            except (Damaged, NewerFormat):
                damaged = True
            except NotFound:
                continue
            facts = {"version": entry.version, "live": entry.version == live, "created_at": entry.at}
            listed.append(facts | {"damaged": damaged} | (entry.summary or {}))
        return listed

    def live_history(self, name: str) -> list[Document]:
        log = self._require(name)
        log.tip.known_live()
        history: list[Document] = []
        for _, entry in sorted(log.entries.copy().items()):
            if entry.live and (not history or history[-1]["version"] != entry.live):
                history.append({"version": entry.live, "at": entry.at})
        return history[::-1]

    def add(
        self,
        name: str,
        document: Document,
        *,
        promote: bool,
        summary: Document,
        guard: Callable[[int], None] | None = None,
    ) -> Document:
        """Store the next version. `guard` sees the live version that it would displace, and may refuse."""
        if not MODEL_NAME.fullmatch(name):
            raise InvalidInput(f"{quote(name)} is not a model name: it must match {MODEL_NAME.pattern}.")
        self.require_writable()
        log = self._logs.setdefault(name, Log(self.files, name))

        def live_afterwards(tip: Tip, number: int) -> int | None:
            if not promote:
                return tip.known_live()
            if guard and (live := tip.known_live()):
                guard(live)
            return max(number, tip.live or 0)  # of two trainings that finish together, the higher wins

        log.catch_up()
        log.require_known_format()
        live_afterwards(log.tip, 0)  # refuse before writing, where that is already certain
        for number in count(log.highest + 1):
            stamp = {"model": name, "version": number, "created_at": _now()}
            if not self.files.exists(layout.version_path(name, number)):
                content = stamp | document | stamp  # the stamp comes first, and wins
                if self._publish(log, content, summary, live_afterwards):
                    break
        return content

    def promote(self, name: str, number: int) -> None:
        log = self._log_to_change(name)
        log.added(number)
        data = self._fetch(log, number)

        def decide(tip: Tip) -> Entry:
            log.added(number)
            return Entry(tip.position + 1, "promoted", number, number, _now())

        log.append(decide, data)

    def delete(self, name: str, number: int) -> None:
        log = self._log_to_change(name)
        log.added(number)
        with suppress(Damaged):
            self._fetch(log, number)  # a version in a newer format is not ours to erase

        def decide(tip: Tip) -> Entry:
            log.added(number)
            if tip.known_live() == number:
                raise Conflict(
                    f"Version {number} of '{name}' is live. First promote another with "
                    f"PUT /models/{name}/live."
                )
            return Entry(tip.position + 1, "deleted", number, tip.live, _now())

        log.append(decide)
        with suppress(WingspanError):  # the log has the last word, so a file that stays is never served
            self.files.remove(layout.version_path(name, number))

    def _publish(
        self, log: Log, content: Document, summary: Document, live: Callable[[Tip, int], int | None]
    ) -> bool:
        """Write a version's file and then its entry. False if the number turns out to be taken."""
        number, data = content["version"], layout.encode(content)
        path, checksum = layout.version_path(log.name, number), layout.verify(data, "The new version")

        def decide(tip: Tip) -> Entry:
            if number in log.versions or number in log.deleted:
                raise _NumberUsed
            at = content["created_at"]
            return Entry(tip.position + 1, "added", number, live(tip, number), at, checksum, summary)

        try:
            if not self.files.create(path, data):
                return False
            log.append(decide, data)
        except _NumberUsed:
            self.files.remove(path)
            return False
        except WingspanError:
            # On a bucket the file must stay: a put or a delete that timed out can still land later.
            if not self.remote:
                with suppress(WingspanError):
                    log.catch_up()
                    if number not in log.versions and self.files.read(path) == data:
                        self.files.remove(path)
            raise
        return True

    def _fetch(self, log: Log, number: int) -> bytes:
        return log.verified(number, self.files.read(layout.version_path(log.name, number)))

    def _find(self, name: str) -> Log | None:
        """A model's log: up to date on a folder, and as the follower left it on a bucket."""
        log = self._logs.get(name)
        if self.remote:
            return log
        if log:
            log.refresh()
            return log
        return self._load(name) if MODEL_NAME.fullmatch(name) and self.files.exists(name) else None

    def _require(self, name: str) -> Log:
        log = self._find(name)
        if not log or not log.tip.position:
            raise NotFound(
                f"There is no model {quote(name, 66)} yet. Train one by sending labelled samples to "
                f"POST /train{f'?model={name}' if MODEL_NAME.fullmatch(name) else ''}."
            )
        return log

    def _log_to_change(self, name: str) -> Log:
        self.require_writable()
        if MODEL_NAME.fullmatch(name):
            self._load(name)
        return self._require(name)

    def _load(self, name: str) -> Log | None:
        """Catch up with one log. Only a model that exists is remembered."""
        log = self._logs.get(name) or Log(self.files, name)
        log.catch_up()
        if not log.tip.position:
            return None
        remembered = self._logs.setdefault(name, log)
        if remembered is not log:  # another thread came first, perhaps with an older view
            remembered.catch_up()
        return remembered

    def _catch_up_all(self) -> None:
        with ThreadPoolExecutor(PARALLEL_MODELS) as pool:
            loads = [pool.submit(self._load, n) for n in self.files.children("") if MODEL_NAME.fullmatch(n)]
        for load in loads:
            load.result()

    def _follow(self) -> None:
        while not self._closed.wait(FOLLOW_SECONDS):
            try:
                self._catch_up_all()
            except Exception as error:  # whatever went wrong, a replica must not stop following
                if self.reachable:
                    logger.warning("The bucket cannot be followed: %s", error.__cause__ or error)
                self.reachable = False
            else:
                self.reachable = True


class _NumberUsed(Exception):
    """The file's name was free only because the version that had this number is gone."""


def _has_versions(log: Log) -> bool:
    return bool(log.versions or log.unreadable)


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
