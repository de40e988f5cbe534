"""How a new version's held-out figures compare with those of the versions before it.

Each version carries its ancestors' best figures, so that a slow decline shows, whichever were deleted.
"""

from collections.abc import Sequence

import numpy as np

from wingspan.arrays import Floats
from wingspan.schemas.version import Record, StoredVersion
from wingspan.svm.selection.metrics import wilson_interval
from wingspan.tables import header_key, positions_among

MOST_RECORDS = 6


def records_after(earlier: StoredVersion, new: StoredVersion) -> list[Record]:
    """What `new` carries on: the best of each kind, but none that its going live would overrule."""
    best: dict[tuple[str, ...], Record] = {}
    for record in _records_of(earlier):
        key = (*record.method, *record.classes)
        best[key] = max(record, best.pop(key, record), key=lambda each: _figures(each)[1])
    return [record for record in best.values() if not _shortfall(new, record)][-MOST_RECORDS:]


def why_worse(new: StoredVersion, live: StoredVersion) -> str | None:
    """A sentence, if it is clearly worse than the live version or the best of that one's ancestors."""
    return next(filter(None, (_shortfall(new, record) for record in reversed(_records_of(live)))), None)


def _records_of(version: StoredVersion) -> list[Record]:
    if not (figures := version.evaluation):
        return version.records
    own = Record(
        version=version.version,
        method=_method(version),
        classes=version.classes,
        right=np.diagonal(figures.confusion).tolist(),
        rows=[entry.count for entry in figures.classes],
        worth=(figures.independent_rows or figures.rows) / figures.rows,
    )
    return [*version.records, own]


def _method(version: StoredVersion) -> list[str]:
    """Two accuracies can be compared only if these agree."""
    held_together = (header_key(name or "") for name in (version.id or version.found_id, version.group))
    return [
        version.options.class_weight,
        *held_together,
        *(header_key(each.name) for each in version.features),
    ]


def _shortfall(new: StoredVersion, record: Record) -> str | None:
    if not (figures := new.evaluation) or _method(new) != record.method:
        return None
    positions = positions_among(record.classes, new.classes)
    shared = [at for at, position in enumerate(positions) if position is not None]
    # A row that is given to a new class is a fair price for knowing that class, and does not count.
    confusion = np.array(figures.confusion)[np.ix_(shared, shared)]
    theirs = [positions[at] for at in shared]
    right = np.array([confusion.diagonal(), np.take(record.right, np.array(theirs, np.intp))], float)
    rows = np.array([confusion.sum(axis=1), np.take(record.rows, np.array(theirs, np.intp))], float)
    right, rows = right[:, rows.all(axis=0)], rows[:, rows.all(axis=0)]
    if not rows.size:
        return None

    worths = (figures.independent_rows or figures.rows) / figures.rows, record.worth
    # At the mix of classes of each, since more rows of a hard class make no model worse.
    by_mix = [[_at_mix(right[at], rows[at], mix, worths[at]) for at in (0, 1)] for mix in rows]
    if not all(now[2] < before[1] for now, before in by_mix):
        return None
    return (
        f"It is clearly worse than version {record.version}: on that one's classes it names "
        f"{_shown(by_mix[0][0])} of held-out rows right, against {_shown(by_mix[1][1])}."
    )


def _figures(record: Record) -> Sequence[float]:
    rows, right = np.array(record.rows, float), np.array(record.right, float)
    return _at_mix(right[rows > 0], rows[rows > 0], rows[rows > 0], record.worth)


def _at_mix(right: Floats, rows: Floats, mix: Floats, worth: float) -> Sequence[float]:
    """The accuracy, and the ends of its interval."""
    shares = mix / mix.sum()
    accuracy = min(float(shares @ (right / rows)), 1)
    return accuracy, *wilson_interval(accuracy, worth / float(np.square(shares) @ (1 / rows)))


def _shown(figures: Sequence[float]) -> str:
    return "{:.1%} ({:.1%} to {:.1%})".format(*figures)
