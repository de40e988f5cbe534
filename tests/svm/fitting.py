"""Short ways to call the package with plain arrays."""

import numpy as np

from app.svm import Options, train
from app.svm.rows import Rows
from app.svm.scaling import Scaled


def fit(values, names, max_coefficients=6000, progress=lambda stage, fraction: None, **options):
    """Train on class names of any type. Features are called x0, x1, … and rows count from 1."""
    values = np.asarray(values, dtype=float)
    classes, labels = np.unique(names, return_inverse=True)
    features = [f"x{number}" for number in range(values.shape[1])]
    numbers = np.arange(1, len(labels) + 1)
    classes = [str(name) for name in classes]
    return train(values, labels, classes, features, numbers, Options(**options), max_coefficients, progress)


def problem_of(values, labels, regularization=0.001, **options):
    """What a solver is given for the linear basis."""
    with np.errstate(all="ignore"):
        return Scaled.fit(Rows.sort(values, labels)[0], "linear", Options(**options)).problem(regularization)
