"""The test for shift on a table's rows, and its result in words."""

import math
from collections.abc import Sequence

import numpy as np

from wingspan import svm
from wingspan.arrays import Floats, Ints
from wingspan.errors import listing, quote
from wingspan.schemas.catch import Cause, Shift, ShiftedColumn
from wingspan.schemas.version import Feature
from wingspan.svm.inspection import shift
from wingspan.svm.preprocessing.procrustes import Procrustes
from wingspan.units import units_like

FEWEST_ROWS = 20  # for a reply to have a shift
BIAS = 1.5  # a factor up to this is a bias, and no other unit
NEAR_A_UNIT = 1.3
ALIKE = 0.25  # columns whose log ratios differ by less than this share are named together
MOST_CLAUSES = 3
NOT_A_SIZE = 1e-10  # a ratio

CAUSES = {
    "bias": "Was another instrument or convention used? Specimens from a new source, or of a class that the "
    "model lacks, can differ so too.",
    "other": "Was something else measured, or in another unit? Or are these of a class that the model lacks?",
}


@np.errstate(all="ignore")
def find_shift(
    model: svm.Classifier, features: Sequence[Feature], values: Floats, labels: Ints | None = None
) -> Shift | None:
    """`values` and `labels` are as a `Dataset`'s. None if they are sound, or the version cannot tell."""
    if model.mixture is None:
        return None
    pipeline, rows = model.pipeline, shift.sample(model.mixture, len(values))
    measurements = pipeline.without_categories(pipeline.measurements(values[rows].T))
    has_any = ~np.isnan(measurements).all(axis=0)
    measurements, labels = measurements[:, has_any], None if labels is None else labels[rows[has_any]]
    if not has_any.any() or not (found := shift.find_factors(model.mixture, measurements, labels)):
        return None

    names = pipeline.measurement_names([feature.name for feature in features])
    procrustes = pipeline.step(Procrustes)
    is_aligned = np.isin(
        found.columns, [*procrustes.landmarks.x, *procrustes.landmarks.y] if procrustes else []
    )
    if is_aligned.sum() > (~is_aligned).sum():
        return _of_shape([names[at] for at in found.columns], found.is_far)
    columns = [
        ShiftedColumn(name=names[at], ratio=_rounded(ratio))
        for at, ratio in zip(found.columns[~is_aligned], found.ratios[~is_aligned], strict=True)
    ]
    if found.is_swap and len(columns) == 2:
        first, second = (quote(column.name) for column in columns)
        detail = (
            f"{first} holds values like those of {second} in training, and the reverse. Are they swapped?"
        )
        return Shift(detail=detail, cause="swap", columns=columns)
    return _in_words(columns, {feature.name: feature.unit for feature in features}, found.is_far)


def _of_shape(moved: list[str], is_far: bool) -> Shift:
    """Aligned coordinates have no unit, and one that is out of place moves all the others."""
    return Shift(
        detail=f"The shapes differ from those in training, in {listing(map(quote, moved), len(moved), 4)}. "
        "Were the landmarks placed in another order, or by another rule? Specimens from a new source, or of "
        "a class that the model lacks, can differ so too.",
        cause="other" if is_far else "bias",
        columns=[ShiftedColumn(name=name, ratio=None) for name in moved],
    )


def largest_factor(found: Shift) -> float:
    """By which any column is higher or lower."""
    return max(math.exp(abs(_log_ratio(column))) for column in found.columns)


def _rounded(ratio: float) -> float | None:
    if not math.isfinite(ratio):
        return None
    return float(f"{ratio:.3g}") if abs(ratio) > NOT_A_SIZE else 0.0


def _log_ratio(column: ShiftedColumn) -> float:
    return 0.0 if column.ratio is None else math.log(max(column.ratio, NOT_A_SIZE))


def _in_words(columns: list[ShiftedColumn], units: dict[str, str | None], is_far: bool) -> Shift:
    sets = _by_factor(columns)
    clauses = [_clause(alike) for alike in sets[:MOST_CLAUSES]]
    if others := sum(map(len, sets[MOST_CLAUSES:])):
        clauses.append(f"{others} more differ{'s' * (others == 1)} too")
    cause, question = _cause(sets[0], units, is_far)
    return Shift(
        detail=f"Compared with the training rows, {'; '.join(clauses)}. {question}",
        cause=cause,
        columns=columns,
    )


def _by_factor(columns: list[ShiftedColumn]) -> list[list[ShiftedColumn]]:
    """In sets that moved by about one factor, the furthest first."""
    sets: list[list[ShiftedColumn]] = []
    for column in sorted(columns, key=lambda each: -abs(_log_ratio(each))):
        for alike in sets:
            first = _log_ratio(alike[0])
            if abs(_log_ratio(column) - first) <= ALIKE * min(abs(first), 2):
                alike.append(column)
                break
        else:
            sets.append([column])
    return sets


def _common_ratio(alike: list[ShiftedColumn]) -> float:
    return math.exp(float(np.median([_log_ratio(column) for column in alike])))


def _clause(alike: list[ShiftedColumn]) -> str:
    names = listing((quote(column.name, 40) for column in alike), len(alike), 3)
    ratio, s = _common_ratio(alike), "s" * (len(alike) == 1)
    direction, factor = ("higher", ratio) if ratio > 1 else ("lower", 1 / ratio)
    if alike[0].ratio is None:
        return f"{names} lie{s} elsewhere"
    if alike[0].ratio <= 0:
        return f"{names} run{s} at zero or with the other sign"
    if factor < BIAS:
        return f"{names} run{s} about {100 * abs(ratio - 1):.0f}% {direction}"
    return f"{names} run{s} about {float(f'{factor:.2g}'):,g} times {direction}"


def _cause(furthest: list[ShiftedColumn], units: dict[str, str | None], is_far: bool) -> tuple[Cause, str]:
    ratio, subject = _common_ratio(furthest), "Is it" if len(furthest) == 1 else "Are they"
    if furthest[0].ratio is None and is_far:
        return "other", CAUSES["other"]
    if 1 / BIAS < ratio < BIAS:
        return "bias", CAUSES["bias"]
    own = {units.get(column.name) for column in furthest}
    if len(own) == 1 and (unit := own.pop()):
        # A value in the other unit is multiplied by its size to be in the model's.
        errors = {other: abs(math.log(ratio * size)) for other, size in units_like(unit).items()}
        if errors and errors[other := min(errors, key=errors.__getitem__)] < math.log(NEAR_A_UNIT):
            return "unit", f"{subject} in {'inches' if other == 'in' else other}, where the model has {unit}?"
    if ratio > 1.1 * NOT_A_SIZE and abs(math.log10(ratio) - round(math.log10(ratio))) < math.log10(
        NEAR_A_UNIT
    ):
        return "unit", f"{subject} in another unit?"
    return "other", CAUSES["other"]
