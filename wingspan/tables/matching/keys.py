"""Rows as 64-bit keys, and pairing the rows of equal keys."""

import zlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from wingspan.arrays import Floats, Ints
from wingspan.tables.cleaning.labels import Labels, tidy

Keys = NDArray[np.uint64]

NONE = -1  # in place of a row's partner
JUDGED_VALUES = 2_000
MOST_DECIMALS = 10
_ODD, _HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)


def combined(columns: Iterable[Keys]) -> Keys:
    """Stored fingerprints are made with this, so it must never change."""
    keys = np.zeros(1, np.uint64)
    for column in columns:
        keys = (keys + column) * _ODD
        keys ^= keys >> _HALF
    return keys


def of_numbers(values: Floats) -> Keys:
    """In 32 bits, which the rounding of a converted unit does not reach. All gaps are alike."""
    with np.errstate(over="ignore"):
        narrow = values.astype(np.float32) + np.float32(0)  # −0 is 0
    narrow[np.isnan(narrow)] = np.nan
    return narrow.view(np.uint32).astype(np.uint64)


def of_texts(column: Labels) -> Keys:
    """A gap is 0."""
    by_code = np.zeros(len(column.spellings), np.uint64)
    for code in np.flatnonzero(np.bincount(column.codes)).tolist():
        by_code[code] = 1 + zlib.crc32(tidy(column.spellings[code]).encode(errors="replace"))
    by_code[column.missing] = 0
    return by_code[column.codes]


@np.errstate(all="ignore")
def at_common_precision(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """Two tables' columns, both rounded as the coarser is: to so many decimals, or significant digits.

    Rounding leaves the scatter of a column. A difference that is as large as that of `second` is real.
    """
    own = [precision(each) for each in (first, second)]
    if own[0] == own[1]:
        return first, second
    decimals, digits = map(min, zip(*own, strict=True))
    some = _finite_sample(second)
    scatter = some.std() if len(some) else 0

    def rounded(values: Floats) -> Floats:
        step = np.fmax(10.0**-decimals, _magnitudes(values) * 10.0**-digits)
        steps = np.copysign(np.floor(np.abs(values) / step + 0.5 + 1e-6), values)  # a half goes up
        return np.where((step > 0) & (step < scatter), steps * step, values)

    return rounded(first), rounded(second)


@np.errstate(all="ignore")
def precision(values: Floats) -> tuple[float, float]:
    """The decimals of a column, and those of its values' significant digits."""
    some = _finite_sample(values)
    some = some[some != 0]
    return _decimals(some), _decimals(some / _magnitudes(some))


def pair(keys: Keys, earlier: Keys) -> Ints:
    """For each row, an earlier one of its key that no other has taken, in order. Else NONE."""
    order, earlier_order = np.argsort(keys), np.argsort(earlier)
    ordered, earlier_ordered = keys[order], earlier[earlier_order]
    starts = np.r_[True, ordered[1:] != ordered[:-1]][: len(keys)]
    if not starts.all() or (earlier_ordered[1:] == earlier_ordered[:-1]).any():  # a stable sort is far slower
        order, earlier_order = _in_order(order, ordered), _in_order(earlier_order, earlier_ordered)
    positions = np.arange(len(keys))
    places = earlier_ordered.searchsorted(ordered) + positions - np.maximum.accumulate(positions * starts)
    found = places < len(earlier)
    found[found] = earlier_ordered[places[found]] == ordered[found]
    partners = np.full(len(keys), NONE)
    partners[order[found]] = earlier_order[places[found]]
    return partners


def count_shared(keys: Keys, earlier: Keys) -> int:
    """How many of `keys` are among the earlier ones. This bounds what `pair` finds, and is far quicker."""
    ordered, earlier_ordered = np.sort(keys), np.sort(earlier)
    return int(
        np.count_nonzero(earlier_ordered.take(earlier_ordered.searchsorted(ordered), mode="clip") == ordered)
    )


def _in_order(order: Ints, ordered: Keys) -> NDArray[np.intp]:
    """With the rows of each key in their own order."""
    runs = np.cumsum(np.r_[True, ordered[1:] != ordered[:-1]][: len(order)])
    return np.asarray(np.sort(runs * len(order) + order) % max(len(order), 1))


def _finite_sample(values: Floats) -> Floats:
    some = values[:: len(values) // JUDGED_VALUES + 1]
    return np.asarray(some[np.isfinite(some)])


def _magnitudes(values: Floats) -> Floats:
    return np.asarray(10.0 ** np.floor(np.log10(np.abs(values))))


def _decimals(values: Floats) -> float:
    """The fewest that write them all. Infinite if there is no such number."""
    scaled = values * 10.0 ** np.arange(MOST_DECIMALS + 1)[:, None]
    are_whole = (np.abs(scaled - scaled.round()) <= 1e-13 * np.abs(scaled)).all(axis=1)
    return float(are_whole.argmax()) if len(values) and are_whole.any() else np.inf
