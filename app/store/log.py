"""One model's log: the only record of which versions exist and which one is live.

A change happens at the moment its entry is created under the next free position. Whoever loses that
race reads the winner's entry and decides again, so processes need no lock between them.
"""

import bisect
import hashlib
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Literal, NamedTuple

from app.store import layout
from app.store.files import Files
from app.store.layout import Document, NewerFormat
from wingspan.errors import Damaged, NotFound, Unavailable, WingspanError

HEAD_CHECK_SECONDS = 1.0
RETRIED_ENTRIES = 64


@dataclass(frozen=True, slots=True)
class Entry:
    position: int
    event: Literal["added", "promoted", "deleted", "model_deleted"]
    version: int  # for a model's deletion, the highest that goes with it
    live: int | None  # in every entry, so that damage to older ones cannot change what is served
    at: str
    version_sha256: str | None = None
    summary: Document | None = None
    specimens_sha256: str | None = None
    held_back: str | None = None
    request: Document | None = None  # what tells a retry of the request that added the version


class Tip(NamedTuple):
    """The end of the log. It is replaced whole, so that readers need no lock."""

    position: int = 0
    live: int | None = None
    problem: WingspanError | None = None

    def known_live(self) -> int | None:
        if isinstance(self.problem, Damaged):
            raise Damaged(
                f"{self.problem} So the live version is not known. Restore the file from a backup, "
                "promote a version, or train with promote=true."
            )
        if self.problem:
            raise NewerFormat(str(self.problem))
        return self.live


class Abandoned(NamedTuple):
    """A version whose files this process may have written, and that it then failed to add."""

    number: int
    version_file: bytes
    position: int  # where its entry may land yet, until another has taken that place; else 0


class Log:
    def __init__(self, files: Files, name: str) -> None:
        self.files = files
        self.name = name
        self.tip = Tip()
        self.entries: dict[int, Entry] = {}
        self.unreadable: dict[int, WingspanError] = {}
        self.versions: dict[int, Entry] = {}  # those that exist, each with the entry that added it
        self.numbers: list[int] = []  # the same, in order
        self.deleted: set[int] = set()
        self.highest = 0
        self.ended: Entry | None = None  # the model's latest deletion
        self.abandoned: set[Abandoned] = set()
        self.requests: dict[str, Entry] = {}  # by their keys
        self.held: dict[int, bytes] = {}  # on a bucket, the files of the last two live versions
        self._head_check_due = 0.0
        self._lock = threading.Lock()  # never held across I/O

    def refresh(self) -> None:
        """Catch up if there is news, for the price of one look at the folder when there is none."""
        next_entry = layout.entry_path(self.name, self.tip.position + 1)
        if self.files.exists(next_entry) or time.monotonic() > self._head_check_due:
            self.catch_up()

    def catch_up(self) -> None:
        known = self.tip.position
        last = max(known, self._last_position_promised())
        with self._lock:
            retried = sorted(self.unreadable)[-RETRIED_ENTRIES:]  # they may have been restored
        positions = [*retried, *range(known + 1, last + 1)]
        paths = [layout.entry_path(self.name, position) for position in positions]
        found = dict(zip(positions, self.files.read_many(paths), strict=True))
        while (data := self.files.read(layout.entry_path(self.name, last + 1))) is not None:
            last += 1
            found[last] = data
        news = {position: self._parse(position, data) for position, data in found.items()}
        self._apply(news, self._fetch_live(news.get(last)) if self.files.remote else {})
        self._head_check_due = time.monotonic() + HEAD_CHECK_SECONDS

    def append(self, decide: Callable[[Tip], Entry], version_file: bytes | None = None) -> None:
        """Write the entry that `decide` makes for the end of the log, asking again after each lost race."""
        taken = 0
        while True:
            self.catch_up()
            if self.tip.position < taken:  # a dangling link, or a stale cache: asking again would never end
                raise Unavailable(f"Log entry {taken} of '{self.name}' exists but cannot be read. Try again.")
            self.require_known_format()
            entry = decide(self.tip)
            fields = {key: value for key, value in asdict(entry).items() if value or key == "live"}
            if self.files.create(layout.entry_path(self.name, entry.position), layout.encode(fields)):
                break
            taken = entry.position
        hold = {entry.version: version_file} if self.files.remote and version_file else {}
        self._apply({entry.position: entry}, hold)
        with suppress(WingspanError):  # the change is made; the head is only a witness to it
            self.files.replace(layout.head_path(self.name), layout.encode({"position": entry.position}))

    def require_known_format(self) -> None:
        for problem in list(self.unreadable.values()):
            if isinstance(problem, NewerFormat):
                raise NewerFormat(str(problem))

    def is_gone(self, number: int) -> bool:
        return number in self.deleted or bool(self.ended and number <= self.ended.version)

    @property
    def start(self) -> int:
        """The position after which the present model's entries come."""
        return self.ended.position if self.ended else 0

    def damage(self) -> list[WingspanError]:
        return [problem for position, problem in list(self.unreadable.items()) if position > self.start]

    def live_number(self) -> int:
        with self._lock:  # else a promotion and a deletion might both be taken in between these two looks
            if number := self.tip.known_live():
                return self.added(number).version
        raise NotFound(
            f"Model '{self.name}' has no live version. Promote one, or train one.", code="no_live_version"
        ).over_http(f"Use PUT /models/{self.name}/live, or POST /train?model={self.name}.")

    def added(self, number: int) -> Entry:
        """The entry that added a version which still exists."""
        if entry := self.versions.get(number):
            return entry
        if self.is_gone(number):
            raise NotFound(f"Version {number} of '{self.name}' was deleted.", code="no_such_version")
        if lost := self.damage():
            raise Damaged(f"{lost[0]} It may be the record of version {number}. Restore it from a backup.")
        raise NotFound(f"Model '{self.name}' has no version {number}.", code="no_such_version").over_http(
            f"GET /models/{self.name}/versions lists them."
        )

    def verified(self, number: int, data: bytes | None) -> bytes:
        """`data`, if it is the very file that was stored as this version."""
        what = f"Version {number} of '{self.name}'"
        try:
            if layout.verify(data, what) != self.added(number).version_sha256 or data is None:
                raise Damaged(f"{what} is damaged: another file has taken its place.")
        except Damaged as error:
            self.catch_up()
            self.added(number)  # deleted a moment ago is not damaged
            raise Damaged(f"{error} Restore it from a backup, promote another or train again.") from None
        return data

    def verified_specimens(self, number: int, data: bytes | None) -> bytes:
        if data is None or hashlib.sha256(data).hexdigest() != self.added(number).specimens_sha256:
            self.catch_up()
            self.added(number)
            raise Damaged(
                f"The specimens of version {number} of '{self.name}' are missing or damaged. Restore them "
                "from a backup, or train on the whole table."
            )
        return data

    def page(self, limit: int, before: int | None) -> list[Entry]:
        with self._lock:
            end = len(self.numbers) if before is None else bisect.bisect_left(self.numbers, before)
            return [self.versions[number] for number in reversed(self.numbers[max(0, end - limit) : end])]

    def _last_position_promised(self) -> int:
        """How long the log is at least. Without this, a lost entry would pass for the end of the log."""
        last = 0
        with suppress(Damaged):
            data = self.files.read(layout.head_path(self.name))
            layout.verify(data, f"The head of '{self.name}'")
            last = layout.content_of(data or b"")["position"]
        if self.tip.position == 0:
            return max([last, *layout.numbers_in(self.files.children(f"{self.name}/log"))])
        return last

    def _parse(self, position: int, data: bytes | None) -> Entry | WingspanError:
        what = f"Log entry {position} of '{self.name}'"
        try:
            layout.verify(data, what)
        except (Damaged, NewerFormat) as problem:
            return problem.with_traceback(None)
        entry = Entry(**layout.content_of(data or b""))
        if entry.position != position:
            return Damaged(f"{what} is damaged: another file has taken its place.")
        return entry

    def _fetch_live(self, newest: Entry | WingspanError | None) -> dict[int, bytes]:
        """The file of the version that is about to be live, so that no prediction waits for it."""
        end = newest if isinstance(newest, Entry) else self.tip
        if end.live is None or end.live in self.held:
            return {}
        data = self.files.read(layout.version_path(self.name, end.live))
        return {end.live: data} if data else {}

    def _apply(self, news: dict[int, Entry | WingspanError], version_files: dict[int, bytes]) -> None:
        """Take in entries, in any order and any number of times."""
        with self._lock:
            tip = self.tip
            for position, entry in news.items():
                if position in self.entries:
                    continue
                if isinstance(entry, Entry):
                    self._record(entry)
                    seen = Tip(position, entry.live)
                else:
                    self.unreadable[position] = entry
                    seen = Tip(position, problem=entry)
                if position >= tip.position:
                    tip = seen
            if tip.live in version_files:
                self._hold(tip.live, version_files[tip.live])
            self.tip = tip

    def _hold(self, number: int, data: bytes) -> None:
        with suppress(NotFound, Damaged, NewerFormat):  # reading such a version will say what is wrong
            if layout.verify(data, "It") == self.added(number).version_sha256:
                # The outgoing version stays too, for requests that have already been given its number.
                self.held = {n: file for n, file in self.held.items() if n == self.tip.live} | {number: data}

    def _record(self, entry: Entry) -> None:
        number = entry.version
        self.entries[entry.position] = entry
        self.unreadable.pop(entry.position, None)
        self.highest = max(self.highest, number)
        if entry.request:
            self.requests[entry.request["key"]] = entry
        if entry.event == "model_deleted" and entry.position > self.start:
            self.ended = entry
            self.numbers = [each for each in self.numbers if each > number]
            self.versions = {each: self.versions[each] for each in self.numbers}
            self.held = {each: data for each, data in self.held.items() if each > number}
        elif entry.event == "added" and not self.is_gone(number):
            self.versions[number] = entry
            bisect.insort(self.numbers, number)
        elif entry.event == "deleted":
            self.deleted.add(number)
            if self.versions.pop(number, None):
                self.numbers.remove(number)
