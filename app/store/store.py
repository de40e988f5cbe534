"""The store's operations. Any thread may call them, and other processes may share the same files."""

from collections.abc import Callable
from contextlib import suppress
from itertools import count

from app.store import layout
from app.store.catalog import Catalog
from app.store.files import Away, Data, Files, probe
from app.store.layout import MODEL_NAME, Document, NewerFormat
from app.store.log import Entry, Log, Tip
from app.store.writing import erase, publish
from wingspan.errors import Conflict, Damaged, InvalidInput, NotFound, quote
from wingspan.schemas.version import timestamp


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
        return not self.catalog.trouble

    def require_writable(self) -> None:
        """Refuse early what could not be stored. Does I/O only while `write_problem` is set."""
        if trouble := self.catalog.trouble:
            raise Away(trouble)
        if self.write_problem:
            probe(self.files)
            self.write_problem = None

    def names(self) -> list[str]:
        candidates = list(self.catalog.logs) if self.remote else self.files.children("")
        logs = filter(None, map(self.catalog.find, candidates))
        return sorted(log.name for log in logs if log.versions or log.damage())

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

    def catch_up(self, name: str | None = None) -> None:
        """With one model or all, where a view that is a moment old will not do."""
        if name:
            self.catalog.load(name)
        else:
            self.catalog.load_all()

    def entry(self, name: str, number: int) -> Entry:
        return self.catalog.require(name).added(number)

    def entries_after(self, name: str, number: int) -> list[Entry]:
        """Those of the versions that were added after this one, the latest first."""
        log = self.catalog.require(name)
        since = log.added(number).position
        later = (entry for entry in log.versions.copy().values() if entry.position > since)
        return sorted(later, key=lambda entry: -entry.position)

    def requested(self, key: str) -> tuple[str, Entry] | None:
        """The model and entry that a request with this key made."""
        logs = list(self.catalog.logs.values())
        return next(((log.name, log.requests[key]) for log in logs if key in log.requests), None)

    def specimens(self, name: str, number: int) -> bytes | None:
        """None if the version kept none."""
        log = self.catalog.require(name)
        if not log.added(number).specimens_sha256:
            return None
        return log.verified_specimens(number, self.files.read(layout.specimens_path(name, number)))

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
            listed.append(
                facts
                | {"damaged": damaged, "held_back": None if facts["live"] else entry.held_back}
                | (entry.summary or {})
            )
        return listed

    def numbers(self, name: str, limit: int) -> list[int]:
        """Of the newest versions, from the log alone."""
        return [entry.version for entry in self.catalog.require(name).page(limit, None)]

    def live_history(self, name: str) -> list[Document]:
        log = self.catalog.require(name)
        log.tip.known_live()
        history: list[Document] = []
        for _, entry in sorted(log.entries.copy().items()):
            if (
                entry.position > log.start
                and entry.live
                and (not history or history[-1]["version"] != entry.live)
            ):
                history.append({"version": entry.live, "at": entry.at})
        return history[::-1]

    def add(
        self,
        name: str,
        document: Document,
        *,
        promote: bool,
        summary: Document,
        specimens: Data | None = None,
        request: Document | None = None,
        precondition: Callable[[], None] | None = None,
        guard: Callable[[int], str | None] | None = None,
    ) -> Document:
        """Store the next version.

        Two checks hold at the very moment of the change. `precondition` may refuse. `guard` sees the live
        version that would be displaced, and may refuse, or give a reason to store this one without promoting.
        """
        if not MODEL_NAME.fullmatch(name):
            raise InvalidInput(
                f"{quote(name)} is not a model name: it must match {MODEL_NAME.pattern}.", code="bad_option"
            )
        self.require_writable()
        log = self.catalog.logs.setdefault(name, Log(self.files, name))

        def decide(tip: Tip, number: int, at: str) -> Entry:
            if precondition:
                precondition()
            live = tip.live if promote and not guard else tip.known_live()
            held_back = guard(log.added(live).version) if promote and guard and live else None
            if promote and not held_back:
                live = max(number, live or 0)  # of two trainings that finish together, the higher wins
            return Entry(
                tip.position + 1,
                "added",
                number,
                live,
                at,
                summary=summary,
                held_back=held_back,
                request=request,
            )

        log.catch_up()
        log.require_known_format()
        decide(log.tip, 0, "")  # refuse before writing, where that is already certain
        for number in count(log.highest + 1):
            stamp = {"model": name, "version": number, "created_at": timestamp()}
            if not self.files.exists(layout.version_path(name, number)):
                content = stamp | document | stamp  # the stamp comes first, and wins
                if publish(log, content, specimens, decide):
                    break
        return content

    def promote(self, name: str, number: int) -> None:
        log = self._log_to_change(name)
        log.added(number)
        data = self._fetch(log, number)

        def decide(tip: Tip) -> Entry:
            log.added(number)
            return Entry(tip.position + 1, "promoted", number, number, timestamp())

        log.append(decide, data)

    def delete(self, name: str, number: int) -> None:
        log = self._log_to_delete_from(name)
        log.added(number)
        with suppress(Damaged):
            self._fetch(log, number)  # a version in a newer format is not ours to erase

        def decide(tip: Tip) -> Entry:
            log.added(number)
            if tip.known_live() == number:
                raise Conflict(
                    f"Version {number} of '{name}' is live. First promote another.", code="version_is_live"
                ).over_http(f"Use PUT /models/{name}/live.")
            return Entry(tip.position + 1, "deleted", number, tip.live, timestamp())

        log.append(decide)
        erase(log)

    def delete_model(self, name: str) -> None:
        log = self._log_to_delete_from(name)

        def decide(tip: Tip) -> Entry:
            self.catalog.require(name)
            # A damaged entry may have been the record of a higher number than the log shows.
            highest = max([log.highest, *layout.stored_files(self.files, name).values()])
            return Entry(tip.position + 1, "model_deleted", highest, None, timestamp())

        log.append(decide)
        erase(log)

    def _fetch(self, log: Log, number: int) -> bytes:
        return log.verified(number, self.files.read(layout.version_path(log.name, number)))

    def _log_to_change(self, name: str) -> Log:
        self.require_writable()
        self.catalog.load(name)
        return self.catalog.require(name)

    def _log_to_delete_from(self, name: str) -> Log:
        """Any deletion first finishes earlier ones, so that repeating one that failed does erase."""
        self.require_writable()
        if log := self.catalog.load(name):
            erase(log)
        return self.catalog.require(name)
