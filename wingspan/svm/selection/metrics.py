"""How well held-out rows were named."""

from collections.abc import Sequence

import numpy as np

from wingspan.arrays import Bools, Floats, Ints
from wingspan.schemas.version import ClassFigures, Figures

Z_95 = 1.959964


def evaluate(truth: Ints, predicted: Ints, classes: Sequence[str], groups: Ints) -> Figures:
    size = len(classes)
    confusion = np.bincount(truth * size + predicted, minlength=size**2).reshape(size, size)
    right, counts, named = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    accuracy = float(right.sum() / len(truth))
    by_class = zip(classes, right.tolist(), named.tolist(), counts.tolist(), strict=True)
    independent = independent_rows(predicted == truth, groups)
    figures = Figures(
        accuracy=accuracy,
        interval=wilson_interval(accuracy, independent),
        baseline=counts.max() / len(truth),
        balanced_accuracy=np.mean(right[counts > 0] / counts[counts > 0]),
        rows=len(truth),
        independent_rows=independent,
        classes=[
            ClassFigures(
                label=label,
                precision=hits / calls if calls else None,
                recall=hits / count if count else None,
                count=count,
            )
            for label, hits, calls, count in by_class
        ],
        confusion=[],
    )
    return figures.model_copy(update={"confusion": confusion.tolist()})  # too many cells to validate


def independent_rows(outcomes: Bools | Floats, groups: Ints) -> float:
    """How many unrelated rows would give a mean as certain as that of these, whose groups fare alike."""
    deviations = outcomes - outcomes.mean()
    by_row, by_group = np.square(deviations).sum(), np.square(np.bincount(groups, deviations)).sum()
    if not by_row:
        return float(np.count_nonzero(np.bincount(groups)))
    return round(float(len(outcomes) * by_row / max(by_row, by_group)), 1)


def paired_difference(first: Bools, second: Bools, groups: Ints) -> tuple[float, list[float]]:
    """The second's accuracy less the first's, with Agresti and Min's 95% interval (2005)."""
    changes = second.astype(float) - first
    rows = independent_rows(changes, groups)
    gained, lost = ((np.mean(changes == sign) * rows + 0.5) / (rows + 2) for sign in (1, -1))
    half = Z_95 * ((gained + lost - (gained - lost) ** 2) / (rows + 2)) ** 0.5
    return float(changes.mean()), np.clip([gained - lost - half, gained - lost + half], -1, 1).tolist()


def interval_over_groups(right: Bools, groups: Ints) -> list[float]:
    """For the accuracy on other groups like these, of which there may be few."""
    count = len(np.unique(groups))
    freedom = max(count - 1, 1)
    # Student's t, by Cornish and Fisher's expansion.
    widening = 1 + 1.21 / freedom + 1.44 / freedom**2 + 1.30 / freedom**3
    return wilson_interval(
        float(right.mean()), independent_rows(right, groups) * freedom / count / widening**2
    )


def wilson_interval(share: float, rows: float) -> list[float]:
    prior = Z_95**2 / rows
    centre = (share + prior / 2) / (1 + prior)
    half = (prior * share * (1 - share) + prior**2 / 4) ** 0.5 / (1 + prior)
    return [max(0.0, min(share, centre - half)), min(1.0, max(share, centre + half))]


def brier(probabilities: Floats, labels: Ints) -> Floats:
    """Each row's squared distance from the truth. Unlike log loss, one mistyped row cannot dominate it."""
    truth = probabilities[labels, np.arange(len(labels))]
    errors: Floats = np.einsum("cr,cr->r", probabilities, probabilities) - 2 * truth + 1
    return errors
