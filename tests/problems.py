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
