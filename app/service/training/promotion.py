"""What may replace the live version when the caller has not said."""

from contextlib import suppress
from typing import NamedTuple

from app.service.registry import Registry
from wingspan.errors import Damaged, NotFound
from wingspan.operations.ancestry import why_worse
from wingspan.operations.demo import EXAMPLE
from wingspan.operations.review import contract, refusal
from wingspan.schemas.registry import Summary
from wingspan.schemas.version import StoredVersion

HOW_TO_PROMOTE = "Promote it if it is the one that you want."


class LiveVersion(NamedTuple):
    number: int
    summary: Summary  # from the log, which knows its columns even if its file is damaged
    stored: StoredVersion | None

    @property
    def is_demo(self) -> bool:
        """It has no clients to break, and no worth to keep."""
        return self.summary.synthetic and not self.summary.parent


def live_version(registry: Registry, name: str, live: int | None = None) -> LiveVersion | None:
    if live := live or registry.store.live(name):
        with suppress(NotFound):  # replaced and deleted just now: the store will ask again
            summary, stored = registry.summary(name, live), None
            with suppress(Damaged):
                stored = registry.read(name, live)
            return LiveVersion(live, summary, stored)
    return None


def reason_to_hold_back(live: LiveVersion, new: StoredVersion) -> str | None:
    """Raises Conflict if the new version should not even be stored."""
    if not live.is_demo:
        _require_its_contract(live, new)
    is_example = new.synthetic and new.data.rows == len(EXAMPLE)
    if is_example and not (live.is_demo and live.summary.rows == len(EXAMPLE)):
        return f"These few rows are the made-up example from /docs. {HOW_TO_PROMOTE}"
    if live.stored and not live.is_demo and (reason := why_worse(new, live.stored)):
        return f"{reason} Check its labels and columns. {HOW_TO_PROMOTE}"
    return None


def _require_its_contract(live: LiveVersion, new: StoredVersion) -> None:
    """The review asked this too, but an import has none, and another version may be live by now."""
    columns = new.features, [category.name for category in new.categories]
    findings = [*contract.on_columns((live.summary.features, live.summary.categories), columns)]
    if live.stored and not new.parent:
        findings += contract.on_classes(live.stored.classes, new.classes)
    if findings:
        raise refusal(findings)
