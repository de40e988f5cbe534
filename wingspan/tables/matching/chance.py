"""Coarse measurements coincide. These tests say when rows match far more often than that explains."""

import numpy as np

from wingspan.arrays import Bools, Floats
from wingspan.tables.matching.keys import Keys, combined

RISK = 0.01  # that a table of new specimens is taken for old ones
LEAST_STEP_RATE = 0.3  # so that it takes four rows or more
SAMPLED_ROWS = 20_000
NEARLY_ALL, DEVIATIONS, DRAWS, MOST_DRAWN = 0.9, 3, 40, 1_000_000


def coincidence_rates(earlier: list[Keys], classes: Keys, own_classes: Keys, has_value: Bools) -> Floats:
    """For each new row, the chance that a new specimen would have the cells of an earlier one.

    `earlier` holds a key for each column. `has_value` is (columns, new rows).
    """
    _, which, copies = np.unique(combined(earlier), return_inverse=True, return_counts=True)
    labels, of_class, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    has_twin = copies[which] > 1
    at = labels.searchsorted(own_classes).clip(max=len(labels) - 1)
    of_twins = np.where(
        labels[at] == own_classes, (np.bincount(of_class, has_twin) / sizes)[at], has_twin.mean()
    )

    # A small collection has no twins, though its values are coarse. So go by each column's ties too.
    some = slice(None, None, len(classes) // SAMPLED_ROWS + 1)
    ties = [_like_pairs(combined([classes[some], column[some]])) for column in earlier]
    shares = (np.array(ties) + 2) / (_like_pairs(classes[some]) + 2)
    expected = (sizes @ sizes / len(classes)) * np.exp(np.log(shares) @ has_value)
    rates = np.maximum(of_twins, 1 - np.exp(-2 * expected))  # twice, as sizes go together
    return np.asarray(1 - np.square(1 - rates))  # and twice again: taking new rows for old ones loses them


def rate_among_own(keys: Keys, earlier_rows: int) -> float:
    """As `coincidence_rates`, but by the twins of a new table that has more rows to show them."""
    if len(keys) <= earlier_rows:
        return 0.0
    return float(1 - np.exp(-2 * earlier_rows * _like_pairs(keys) / len(keys) ** 2))


def is_beyond_chance(found: int, rates: Floats) -> bool:
    """By Chernoff's bound on a binomial tail."""
    share, chance = found / max(len(rates), 1), float(np.clip(rates.sum() / max(len(rates), 1), 1e-300, 1))
    if share <= chance:
        return False
    surprise = share * np.log(share / chance) + (1 - share) * np.log(max(1 - share, 1e-300) / (1 - chance))
    return bool(len(rates) * surprise > -np.log(RISK))


def are_in_step(earlier: Keys, is_same: Bools) -> bool:
    """Whether two tables agree row by row far more often than they would if one were moved by a row."""
    by_chance = max(
        np.mean(earlier == np.roll(earlier, 1)),
        _like_pairs(earlier[:SAMPLED_ROWS]) / min(len(earlier), SAMPLED_ROWS) ** 2,
    )
    rates = np.full(len(earlier), max(float(by_chance) ** 0.5, LEAST_STEP_RATE))
    return is_beyond_chance(int(is_same.sum()), rates)


def are_one_table(found: int, keys: Keys, earlier: Keys) -> bool:
    """Whether the smaller lies in the larger, as it would not if their rows were dealt between them anew.

    This shows a whole table that is sent again, however coarse it is.
    """
    if found < NEARLY_ALL * min(len(keys), len(earlier)):
        return False
    _, totals = np.unique(np.concatenate([keys, earlier]), return_counts=True)
    totals, share = totals[totals > 1], len(keys) / (len(keys) + len(earlier))
    draws = int(np.clip(MOST_DRAWN // len(totals), 2, DRAWS))
    dealt = np.random.default_rng(0).binomial(totals, share, (draws, len(totals)))
    by_chance = np.minimum(dealt, totals - dealt).sum(axis=1)
    return bool(found > by_chance.mean() + DEVIATIONS * max(by_chance.std(), 0.5))


def _like_pairs(keys: Keys) -> int:
    _, counts = np.unique(keys, return_counts=True)
    return int(counts @ (counts - 1))
