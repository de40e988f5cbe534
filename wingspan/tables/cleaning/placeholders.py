"""Runs of nines, such as −999, that stand for a missing value."""

import numpy as np

from wingspan.arrays import Floats, Ints

NINES = frozenset(
    float(f"{sign}{'9' * whole}.{'9' * part}") for sign in "+-" for whole in range(2, 11) for part in range(4)
)
_LEAST_NINES = 99
_SORTED = np.array(sorted(NINES))
_FAR = 3  # times the largest real value

Range = tuple[float, float]


def are_plain(typed: Floats) -> bool:
    """Whether no rule for missing values can apply: all are finite, and none is a run of nines."""
    sizes = np.abs(typed)
    if (largest := sizes.max()) < _LEAST_NINES:
        return True
    return bool(np.isfinite(largest)) and not np.isin(typed[sizes >= _LEAST_NINES], _SORTED).any()


def placeholders(typed: Floats, factor: float, known: Range | None) -> Ints:
    """The rows whose nines lie far outside the `known` range or, with none, that of the other rows."""
    large = np.flatnonzero(np.abs(typed) >= _LEAST_NINES)
    nines = large[np.isin(typed[large], _SORTED)] if len(large) else large
    if not len(nines):
        return nines
    if known is None:
        others = np.delete(typed, nines)
        others = others[np.isfinite(others)] * factor
        if not len(others):
            return nines[:0]
        known = others.min(), others.max()
    low, high = known
    values = typed[nines] * factor
    return nines[(np.abs(values) > _FAR * max(-low, high)) | ((values < 0) & (low >= 0))]
