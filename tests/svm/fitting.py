"""Short ways to call the package with plain arrays."""

import numpy as np

from app.options import FitOptions, TrainOptions
from app.service import training
from app.settings import Limits
from app.svm import train
from app.svm.basis import LINEAR
from app.svm.rows import Rows
from app.svm.scaling import Scaled
from app.tables import Specimens
from app.version import Feature


def specimens_of(values, names):
    """Class names may be of any type. Features are called x0, x1, … and rows count from 1."""
    values = np.asarray(values, dtype=float)
    classes, labels = np.unique(names, return_inverse=True)
    features = [Feature(f"x{number}", None) for number in range(values.shape[1])]
    return Specimens(
        features, "label", values, list(map(str, classes)), labels, np.arange(len(labels)) + 1, 0, []
    )


def ignore(stage, fraction):
    pass


def fit(values, names, max_coefficients=6000, progress=ignore, **options):
    table = specimens_of(values, names)
    features = [feature.name for feature in table.features]
    given = table.values, table.labels, table.classes, features, table.row_numbers
    return train(*given, FitOptions(**options), max_coefficients, progress)


def version_of(values, names, **options):
    """As it would be stored."""
    return training.fit(specimens_of(values, names), "", TrainOptions(**options), Limits(), ignore)


def problem_of(values, labels, regularization=0.001, **options):
    """What a solver is given for the linear basis."""
    with np.errstate(all="ignore"):
        return Scaled.fit(Rows.sort(values, labels)[0], LINEAR, FitOptions(**options)).problem(regularization)
