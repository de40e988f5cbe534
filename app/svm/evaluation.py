"""How well held-out rows were named."""

from collections.abc import Sequence

import numpy as np

from app.svm.rows import Ints
from app.version import ClassFigures, Evaluation

Z_95 = 1.959964


def evaluate(truth: Ints, predicted: Ints, classes: Sequence[str], folds: int) -> Evaluation:
    size = len(classes)
    confusion = np.bincount(truth * size + predicted, minlength=size**2).reshape(size, size)
    right, counts, named = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    accuracy = float(right.sum() / len(truth))
    by_class = zip(classes, right.tolist(), named.tolist(), counts.tolist(), strict=True)
    return Evaluation(
        accuracy=accuracy,
        interval=wilson_interval(accuracy, len(truth)),
        baseline=counts.max() / len(truth),
        balanced_accuracy=np.mean(right[counts > 0] / counts[counts > 0]),
        rows=len(truth),
        folds=folds,
        classes=[
            ClassFigures(
                label=label,
                precision=hits / calls if calls else None,
                recall=hits / count if count else None,
                count=count,
            )
            for label, hits, calls, count in by_class
        ],
        confusion=confusion.tolist(),
    )


def wilson_interval(share: float, rows: int) -> list[float]:
    prior = Z_95**2 / rows
    centre = (share + prior / 2) / (1 + prior)
    half = (prior * share * (1 - share) + prior**2 / 4) ** 0.5 / (1 + prior)
    return [max(0.0, min(share, centre - half)), min(1.0, max(share, centre + half))]
