"""The store's documents as typed versions, and those that are in memory, ready to answer."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from pydantic import ValidationError

from app.service.events import log_event
from app.store import Data, Store
from wingspan.errors import Damaged, NotFound
from wingspan.operations.prediction import Predictor
from wingspan.schemas.registry import Live, Summary, VersionEntry, WentLive
from wingspan.schemas.version import StoredVersion

LOADED_VERSIONS = 256


class Registry:
    """Methods that are not `async` may wait for the store, so they are called from threads."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._by_use: dict[tuple[str, int], Predictor] = {}  # the first is the one unused the longest
        # Asking the store costs a system call, so requests that arrive together share its answer.
        self._just_resolved: dict[tuple[str, int | None], Predictor] = {}

    async def predictor(self, name: str, version: int | None) -> Predictor:
        """For that version, or the one that is live at this moment."""
        if predictor := self._just_resolved.get((name, version)):
            return predictor
        if predictor := self._by_use.pop((name, self.store.resolve(name, version)), None):
            # Only requests that arrived before the store was asked are ahead of this callback.
            asyncio.get_running_loop().call_soon(self._just_resolved.clear)
            self._just_resolved[name, version] = predictor
        else:
            predictor = await asyncio.to_thread(lambda: Predictor(self.read(name, version)))
            if len(self._by_use) >= LOADED_VERSIONS:
                del self._by_use[next(iter(self._by_use))]
        self._by_use[name, predictor.version] = predictor
        return predictor

    def read(self, name: str, version: int | None) -> StoredVersion:
        number = self.store.resolve(name, version)
        try:
            document = self.store.read(name, number)
        except NotFound:  # deleted just now; if it was live, another has taken its place
            number = self.store.resolve(name, version)
            document = self.store.read(name, number)
        try:
            return StoredVersion.model_validate(document | self._standing(name, number))
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"])) or "its content"
            raise Damaged(
                f"Version {number} of '{name}' is not one that this Wingspan can use ({place}: "
                f"{first['msg']}). Upgrade Wingspan, promote another version or train again."
            ) from None

    def summary(self, name: str, number: int) -> Summary:
        return Summary.model_validate(self.store.entry(name, number).summary)

    def specimen_bytes(self, name: str, number: int) -> int:
        """About how much memory a version's specimens take, which is known without reading them."""
        if not self.store.entry(name, number).specimens_sha256:
            return 0
        summary = self.summary(name, number)
        return 8 * summary.rows * (len(summary.features) + len(summary.categories) + 1)

    def page(self, name: str, limit: int, before: int | None) -> list[VersionEntry]:
        return [VersionEntry.model_validate(entry) for entry in self.store.versions(name, limit, before)]

    def live_numbers(self) -> dict[str, int | None]:
        return {name: self.store.live(name) for name in self.store.names()}

    def live(self, name: str) -> Live:
        self.store.resolve(name, None)
        history = [WentLive(**change) for change in self.store.live_history(name)]
        return Live(model=name, version=history[0].version, history=history)

    def add(
        self,
        new: StoredVersion,
        specimens: Data | None,
        *,
        promote: bool,
        request: dict[str, str] | None = None,
        precondition: Callable[[], None] | None = None,
        guard: Callable[[int], str | None] | None = None,
    ) -> StoredVersion:
        """As `Store.add`."""
        summary = Summary(
            synthetic=new.synthetic,
            features=new.features,
            categories=[category.name for category in new.categories],
            class_count=len(new.classes),
            rows=new.data.rows,
            basis=new.options.basis,
            loss=new.loss,
            accuracy=new.evaluation and new.evaluation.accuracy,
            label=new.label,
            parent=new.parent,
            comment=new.comment,
            serious_findings=sum(each.stops for each in new.review.findings) if new.review else 0,
        )
        stored = self.store.add(
            new.model,
            new.model_dump(exclude={"live", "held_back"}),
            promote=promote,
            summary=summary.model_dump(),
            specimens=specimens,
            request=request,
            precondition=precondition,
            guard=guard,
        )
        return StoredVersion.model_validate(stored | self._standing(new.model, stored["version"]))

    def promote(self, name: str, version: int) -> Live:
        self.store.promote(name, version)
        log_event("promoted", model=name, version=version)
        return self.live(name)

    def delete(self, name: str, version: int) -> None:
        self.store.delete(name, version)
        log_event("deleted", model=name, version=version)

    def delete_model(self, name: str) -> None:
        self.store.delete_model(name)
        log_event("model_deleted", model=name)

    def _standing(self, name: str, number: int) -> dict[str, object]:
        """What the log says of a version, and its file cannot."""
        live, held_back = self.store.live(name) == number, None
        with suppress(NotFound):  # deleted just now
            held_back = self.store.entry(name, number).held_back
        return {"live": live, "held_back": None if live else held_back}
