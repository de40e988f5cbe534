"""Short ways to call the package with plain arrays."""

import numpy as np

from wingspan.dataset import Dataset
from wingspan.operations.version import to_version
from wingspan.progress import ignore_progress
from wingspan.schemas.limits import Limits
from wingspan.schemas.options import FitOptions, TrainOptions
from wingspan.schemas.version import Category, Feature
from wingspan.svm import train
from wingspan.svm.coordinates import Coordinates
from wingspan.svm.pipeline import prepare
from wingspan.svm.preprocessing.bases import LINEAR, Design
from wingspan.svm.rows import Rows


def dataset_of(values, names, sizes=(), groups=(), features=None):
    """Features are by default x0, x1, …, and the last columns are categories of these `sizes`."""
    values = np.asarray(values, dtype=float)
    classes, labels = np.unique(names, return_inverse=True)
    features = features or [Feature(f"x{number}", None) for number in range(values.shape[1] - len(sizes))]
    categories = [
        Category(name=f"c{at}", values=list(map(str, range(size)))) for at, size in enumerate(sizes)
    ]
    return Dataset(
        values, labels, list(map(str, classes)), features, categories, np.arange(len(labels)) + 1, groups
    )


def fit(values, names, sizes=(), progress=ignore_progress, groups=(), features=None, **given):
    """Keywords are options or limits."""
    return train(
        dataset_of(values, names, sizes, groups, features), FitOptions(**given), Limits(**given), progress
    )


def version_of(values, names, sizes=(), features=None, **given):
    """As it would be stored."""
    dataset, options = dataset_of(values, names, sizes, features=features), TrainOptions(**given)
    return to_version(train(dataset, options, Limits()), dataset, options, sha256="")


def problem_of(values, labels, regularization=0.001, **options):
    """What a solver is given for the linear basis."""
    with np.errstate(all="ignore"):
        prepared = prepare(Rows.sort(values, labels)[0], (), FitOptions(**options, missing="skip"))
        return Coordinates.fit(prepared, Design(LINEAR)).problem(regularization)
