"""Rows as 64-bit keys, and pairing the rows of equal keys."""

import zlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from wingspan.arrays import Floats, Ints
from wingspan.tables.cleaning.labels import Labels, tidy

Keys = NDArray[np.uint64]

NONE = -1  # in place of a row's partner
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
