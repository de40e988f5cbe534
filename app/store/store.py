"""The store's operations. Any thread may call them, and other processes may share the same files."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count

from app.errors import Conflict, Damaged, InvalidInput, NotFound, Unavailable, WingspanError, quote
from app.store import layout
from app.store.catalog import Catalog
from app.store.files import Files, probe
from app.store.layout import MODEL_NAME, Document, NewerFormat
from app.store.log import Entry, Log, Tip


class Store:
    def __init__(self, files: Files) -> None:
        self.files = files
        self.remote = files.remote
        self.write_problem: str | None = None
        self.catalog = Catalog(files)
        self.catalog.load_all()
        for log in self.catalog.logs.values():
            log.require_known_format()
            if log.tip.live:
                with suppress(Damaged):  # other versions still serve; only a newer format stops us
                    self.read(log.name, log.tip.live)
        if self.remote:
            self.catalog.follower.start()

    def close(self) -> None:
        self.catalog.close()

    @property
    def reachable(self) -> bool:
        return self.catalog.reachable

    def require_writable(self) -> None:
        """Refuse early what could not be stored. Does I/O only while `write_problem` is set."""
        if not self.reachable:
            raise Unavailable("The store's bucket cannot be reached, so nothing can change. Try again later.")
        if self.write_problem:
            probe(self.files)
            self.write_problem = None

    def names(self) -> list[str]:
        candidates = list(self.catalog.logs) if self.remote else self.files.children("")
        logs = filter(None, map(self.catalog.find, candidates))
        return sorted(log.name for log in logs if log.versions or log.unreadable)

    def live(self, name: str) -> int | None:
        """None also where damage hides the live version; `resolve` then says so."""
        log = self.catalog.find(name)
        return log.tip.live if log else None

    def resolve(self, name: str, version: int | None) -> int:
        log = self.catalog.require(name)
        return log.live_number() if version is None else log.added(version).version

    def read(self, name: str, number: int) -> Document:
        log = self.catalog.require(name)
        log.added(number)
        data = log.held.get(number) or self._fetch(log, number)
        return layout.content_of(data) | {"model": name}  # a copy of a model's folder may have a new name

    def versions(self, name: str, limit: int, before: int | None = None) -> list[Document]:
        log = self.catalog.require(name)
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
        log = self.catalog.require(name)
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
        log = self.catalog.logs.setdefault(name, Log(self.files, name))

        def live_afterwards(tip: Tip, number: int) -> int | None:
            if not promote:
                return tip.known_live()
            if guard and (live := tip.known_live()):
                guard(log.added(live).version)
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

    def _log_to_change(self, name: str) -> Log:
        self.require_writable()
        self.catalog.load(name)
        return self.catalog.require(name)


class _NumberUsed(Exception):
    """The file's name was free only because the version that had this number is gone."""


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
