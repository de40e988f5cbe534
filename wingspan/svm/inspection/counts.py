"""How many of each class a catch holds.

A tally of labels favours the classes that were common in training. So each row's probabilities are freed of
the training mix, and the catch's own mix is estimated along with them (Saerens and colleagues, 2002).
Arrays are (classes, rows).
"""

from typing import NamedTuple

import numpy as np

from wingspan.arrays import Floats

Z_90 = 1.644854
ROUNDS = 25
MOST_ROWS, MOST_CELLS = 10_000, 400_000  # from which the mix is estimated
# The prior of an unknown mix, in rows: so many for each class, and at most so many in all.
ROWS_OF_A_CLASS, ROWS_OF_ALL = 0.6, 40
ODDS_OF_THE_USUAL_MIX = 9.0  # before the rows are seen


class Counts(NamedTuple):
    """Each is (classes,)."""

    estimates: Floats
    lows: Floats
    highs: Floats


class _Mix(NamedTuple):
    shares: Floats  # how each row is shared among the classes
    evidence: float  # the log of how well each row is foretold by the others


def estimate(likelihoods: Floats, copies: Floats, usual: Floats, trained: Floats, doubt: float) -> Counts:
    """Each row stands for so many `copies`. `usual` is the mix to expect, and `trained` each class's rows.

    `doubt` multiplies the variance that comes of the model's own error.
    """
    total, classes = copies.sum(), len(likelihoods)
    if not total:
        return Counts(*np.zeros((3, classes)))
    step = -(-len(copies) // min(MOST_ROWS, MOST_CELLS // classes))
    # Scattered, since a file's classes may take turns.
    chosen = np.random.default_rng(0).permutation(len(copies))[::step] if step > 1 else slice(None)
    some, weights = likelihoods[:, chosen], copies[chosen] * (total / copies[chosen].sum())
    # How many rows it takes to tell as much as one ideal row, given copies and the model's own error.
    repeats = float(weights @ weights / total)
    dilution = repeats + total / trained.sum()

    unknown = np.full(classes, min(ROWS_OF_A_CLASS, ROWS_OF_ALL / classes))
    priors = usual * trained.sum(), unknown
    mixes = [_fit_mix(some, weights / dilution, usual, prior) for prior in priors]
    counts = [mix.shares @ weights for mix in mixes]
    if step > 1:  # all rows, by the sample's mix
        sizes = (each + dilution * prior for each, prior in zip(counts, priors, strict=True))
        counts = [size * (likelihoods @ (copies / (size @ likelihoods))) for size in sizes]

    odds = ODDS_OF_THE_USUAL_MIX * np.exp(np.clip(mixes[0].evidence - mixes[1].evidence, -50, 50))
    estimates = (odds * counts[0] + counts[1]) / (odds + 1)
    # The interval does not lean on the usual mix, which classes that look alike could never refute.
    reach = Z_90 * np.sqrt(_variances(mixes[1].shares, weights, dilution * unknown, repeats, trained / doubt))
    lows, highs = np.minimum(counts[1] - reach, estimates), np.maximum(counts[1] + reach, estimates)
    return Counts(estimates, np.maximum(lows, 0), np.minimum(highs, total))


def _fit_mix(likelihoods: Floats, weights: Floats, start: Floats, prior: Floats) -> _Mix:
    """Each row is shared out by the others' counts. That gives the posterior mean, and EM only the mode."""
    shares = likelihoods * start[:, None]
    shares /= shares.sum(axis=0)
    for _ in range(ROUNDS):
        of_others = (shares @ weights + prior)[:, None] - shares * weights
        odds = likelihoods * of_others
        totals = odds.sum(axis=0)
        shares = odds / totals
    return _Mix(shares, float(weights @ np.log(totals / (weights.sum() - weights + prior.sum()))))


def _variances(shares: Floats, weights: Floats, prior: Floats, repeats: float, trained: Floats) -> Floats:
    """Of the counts, to first order."""
    counts, together = shares @ weights, (shares * weights) @ shares.T
    scatter = np.diag(counts) - together  # of the true counts, if the mix were known
    # An error in the counts shifts the mix, which shifts the counts again.
    gain = np.linalg.inv(np.eye(len(counts)) - scatter / (counts + prior))

    # What the model makes of a class is itself known only from that class's training rows.
    scale = counts / trained
    of_model = (shares * (weights * (scale @ shares))) @ shares.T - (together / trained) @ together
    return np.asarray(np.maximum(repeats * np.vecdot(gain, scatter) + np.vecdot(gain @ of_model, gain), 0))
