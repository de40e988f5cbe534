"""Short ways to call the package with plain arrays."""

import numpy as np

from app.options import FitOptions, TrainOptions
from app.service import fitting
from app.settings import Limits
from app.svm import Labelled, train
from app.svm.basis import LINEAR
from app.svm.rows import Rows
from app.svm.scaling import Design, Scaled
from app.tables import Specimens
from app.version import Category, Feature


def specimens_of(values, names, sizes=()):
    """Features are x0, x1, …, and the last columns are categories of these `sizes`."""
    values = np.asarray(values, dtype=float)
    classes, labels = np.unique(names, return_inverse=True)
    features = [Feature(f"x{number}", None) for number in range(values.shape[1] - len(sizes))]
    categories = [
        Category(name=f"c{at}", values=list(map(str, range(size)))) for at, size in enumerate(sizes)
    ]
    rows = np.arange(len(labels)) + 1
    return Specimens(features, categories, "label", values, list(map(str, classes)), labels, rows, 0, [])


def ignore(stage, fraction):
    pass


def fit(values, names, sizes=(), progress=ignore, kin=(), **given):
    """Keywords are options or limits."""
    table = specimens_of(values, names, sizes)
    features = [feature.name for feature in table.features]
    labelled = Labelled(
        table.values, table.labels, table.classes, features, table.categories, table.row_numbers, kin
    )
    return train(labelled, FitOptions(**given), Limits(**given), progress)


def version_of(values, names, sizes=(), **options):
    """As it would be stored."""
    return fitting.fit(specimens_of(values, names, sizes), "", TrainOptions(**options), Limits(), ignore)


def problem_of(values, labels, regularization=0.001, **options):
    """What a solver is given for the linear basis."""
    with np.errstate(all="ignore"):
        return Scaled.fit(
            Rows.sort(values, labels)[0], values.shape[1], Design(LINEAR), FitOptions(**options)
        ).problem(regularization)
