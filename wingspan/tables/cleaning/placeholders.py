"""Numbers such as −999 and −1 that stand for a missing value."""

import math
from collections.abc import Iterable

import numpy as np

from wingspan.arrays import Bools, Floats, Ints

_NINES = frozenset(
    float(f"{sign}{'9' * whole}.{'9' * part}") for sign in "+-" for whole in range(2, 11) for part in range(4)
)
_LEAST_NINES = 99
_SORTED = np.array(sorted(_NINES))
_FAR = 3  # times the largest real value

Range = tuple[float, float]


def possible_placeholders(ranges: Iterable[Range]) -> frozenset[float]:
    """In the rows that a version answers. -1 is an ordinary number where every column may be negative."""
    return _NINES | {-1.0} if any(low > 0 for low, _ in ranges) else _NINES


def are_plain(typed: Floats, possible: frozenset[float]) -> bool:
    """Whether no rule for missing values can apply: all are finite, and none is a `possible` placeholder."""
    least, largest = typed.min(), typed.max()
    if least > (-1 if -1 in possible else -_LEAST_NINES) and largest < _LEAST_NINES:
        return True
    if not (math.isfinite(least) and math.isfinite(largest)) or (-1 in possible and (typed == -1).any()):
        return False
    return not np.isin(typed[np.abs(typed) >= _LEAST_NINES], _SORTED).any()


def placeholders(typed: Floats, factor: float, known: Range | None, minus_one_recurs: bool) -> Ints:
    """The rows of a column that hold one. `known` is the range of a version's training rows."""
    nines, minus_ones = _far_nines(typed, factor, known), np.flatnonzero(typed == -1)
    if not len(minus_ones):
        return nines
    if known is None:
        others = np.delete(typed, [*nines, *minus_ones])
        others = others[np.isfinite(others)]
        if not (minus_one_recurs and len(others)):
            return nines
        known = others.min(), others.max()
    low, high = known
    return np.union1d(nines, minus_ones) if 0 < low < high else nines  # -1 and 1 alone are a coding


def has_minus_one_twice(columns: Iterable[Floats]) -> bool:
    return sum(int(np.count_nonzero(column == -1)) for column in columns) > 1


def _far_nines(typed: Floats, factor: float, known: Range | None) -> Ints:
    """The rows whose nines lie far outside the `known` range or, with none, that of the other rows."""
    large = np.flatnonzero(np.abs(typed) >= _LEAST_NINES)
    nines = large[np.isin(typed[large], _SORTED)] if len(large) else large
    if not len(nines):
        return nines
    if known is None:
        others = np.delete(typed, nines)
        others = others[np.isfinite(others) & (others != -1)] * factor
        if not len(others):
            return nines[:0]
        known = others.min(), others.max()
    low, high = known
    return nines[stand_out(typed[nines] * factor, low, high)]


def stand_out(values: Floats, low: Floats | float, high: Floats | float) -> Bools:
    """Which are far larger than real values between these bounds, or negative where those are not."""
    is_like_them = (np.abs(values) <= _FAR * np.maximum(-low, high)) & ((values >= 0) | (low < 0))
    return np.asarray(~is_like_them)
