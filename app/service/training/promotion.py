"""What may replace the live version when the caller has not said."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from app.service.registry import Registry
from wingspan import svm
from wingspan.dataset import Dataset
from wingspan.errors import Conflict, Damaged, NotFound, listing, quote
from wingspan.operations.demo import EXAMPLE
from wingspan.schemas.registry import Summary
from wingspan.schemas.version import Category, Feature, StoredVersion, Version
from wingspan.tables import header_key, positions_among, same_features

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


def check_dataset(live: LiveVersion, is_addition: bool, dataset: Dataset) -> None:
    """The refusals that need no fit, made early to save the wait."""
    _require_same_columns(live, dataset.features, dataset.categories)
    if not is_addition:
        _require_same_classes(live, dataset.classes)


def _require_same_columns(
    live: LiveVersion, features: Sequence[Feature], categories: Sequence[Category]
) -> None:
    def named(columns: Sequence[Feature | str]) -> str:
        return listing(map(quote, columns), len(columns), limit=5)

    promised, names = live.summary, [category.name for category in categories]
    same_categories = set(map(header_key, promised.categories)) == set(map(header_key, names))
    if not (live.is_demo or (same_features(promised.features, features) and same_categories)):
        raise Conflict(
            f"The live version takes {named([*promised.features, *promised.categories])}, and this one would "
            f"take {named([*features, *names])}. Other names, units or order would break the model's "
            "clients. Use model=ANOTHER_NAME to keep both, or promote=true to replace it.",
            code="other_columns",
        )


def _require_same_classes(live: LiveVersion, classes: Sequence[str]) -> None:
    if live.is_demo or not live.stored:
        return
    known = live.stored.classes
    present = set(positions_among(known, classes))
    if lost := [label for at, label in enumerate(known) if at not in present]:
        raise Conflict(
            f"This table lacks {len(lost):,} of the live version's {len(known):,} classes: "
            f"{listing(map(quote, lost), len(lost), 15)}. Use add_to=live to add these rows to its "
            "specimens, model=ANOTHER_NAME to keep both, or promote=true to replace it.",
            code="lacks_classes",
        )


def reason_to_hold_back(live: LiveVersion, new: Version) -> str | None:
    """Raises Conflict if the new version should not even be stored."""
    _require_same_columns(live, new.features, new.categories)
    if not new.parent:
        _require_same_classes(live, new.classes)
    if (
        new.synthetic
        and new.data.rows == len(EXAMPLE)
        and not (live.is_demo and live.summary.rows == len(EXAMPLE))
    ):
        return f"These few rows are the made-up example from /docs. {HOW_TO_PROMOTE}"
    if live.is_demo or not (live.stored and live.stored.evaluation and new.evaluation):
        return None
    known = positions_among(live.stored.classes, new.classes)
    shared = [at for at, position in enumerate(known) if position is not None]
    found, before = svm.accuracy_over(new.evaluation, shared), live.stored.evaluation
    if not found or found[1][1] >= before.interval[0]:
        return None
    return (
        f"It is clearly worse than version {live.number}: on that one's classes it names {_shown(*found)} of "
        f"held-out rows right, against {_shown(before.accuracy, before.interval)}. Check its labels and "
        f"columns. {HOW_TO_PROMOTE}"
    )


def _shown(accuracy: float, interval: Sequence[float]) -> str:
    return f"{accuracy:.1%} ({interval[0]:.1%} to {interval[1]:.1%})"
