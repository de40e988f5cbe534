"""Shortlists by split conformal prediction, and how many rows can be named at which certainty.

Probabilities are (classes, rows), of held-out rows.
"""

import numpy as np

from wingspan.arrays import Bools, Floats, Ints
from wingspan.schemas.version import Certainty
from wingspan.svm.probabilities import COVERAGES

CERTAINTIES = (0.5, 0.7, 0.8, 0.9, 0.95, 0.99)


def shortlist_thresholds(probabilities: Floats, labels: Ints, is_known: Bools) -> Floats:
    """For each of COVERAGES. No list could hold a class that a row's fold lacked, so that row has no say."""
    own = probabilities[labels, np.arange(len(labels))]
    # The best class is always listed, so a row that is named right is covered at any threshold.
    highest_that_covers = np.where(probabilities.argmax(axis=0) == labels, 1, own)[is_known]
    descending = np.append(np.sort(highest_that_covers)[::-1], 0)  # with too few rows, all classes are listed
    ranks = np.ceil(len(descending) * COVERAGES - 1e-9).astype(np.intp)
    return descending[ranks - 1]


def certainties(probabilities: Floats, labels: Ints) -> list[Certainty]:
    confidence, right = probabilities.max(axis=0), probabilities.argmax(axis=0) == labels
    table = []
    for least in CERTAINTIES:
        named = confidence >= least
        table.append(
            Certainty(
                probability=least, named=named.mean(), right=right[named].mean() if named.any() else None
            )
        )
    return table
