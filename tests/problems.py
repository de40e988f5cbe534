"""Synthetic problems that tests and benchmarks share."""

import numpy as np
from numpy.typing import NDArray

CENTRES = {"Beetle": (2.0, 2.0), "Butterfly": (-1.0, -1.0), "Grasshopper": (3.0, -3.0)}


def three_clusters(
    rows_per_class: int = 300, seed: int = 0
) -> tuple[NDArray[np.float64], NDArray[np.intp], list[str]]:
    """Shuffled (wing span, weight) rows with unit normal noise, each row's class number, and the classes."""
    random = np.random.default_rng(seed)
    labels = random.permutation(np.arange(len(CENTRES)).repeat(rows_per_class))
    values = random.standard_normal((len(labels), 2))
    values += np.array(list(CENTRES.values()))[labels]
    return values, labels, list(CENTRES)


def allometric(classes: int, rows: int, seed: int = 0) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """(Length, mass) rows and class numbers: lognormal sizes, mass near length³, and many rare classes."""
    random = np.random.default_rng(seed)
    shares = 1 / np.arange(1, classes + 1)
    drawn = random.choice(classes, rows - classes, p=shares / shares.sum())
    labels = random.permutation(np.concatenate([np.arange(classes), drawn]))
    log_length = random.normal(2.5, 0.7, classes)[labels] + random.normal(0, 0.1, rows)
    log_build = random.normal(-8, 0.35, classes)[labels] + random.normal(0, 0.15, rows)
    return np.exp(np.column_stack([log_length, 2.8 * log_length + log_build])), labels
