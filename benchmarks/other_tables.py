"""Tables that the method was not developed on: scikit-learn's bundled ones, and synthetic ones."""

import numpy as np
import pandas as pd
from sklearn import datasets

# Rows, features, classes, and clusters to a class.
SYNTHETIC = [
    (120, 3, 2, 1),
    (250, 8, 5, 1),
    (400, 2, 6, 1),
    (600, 25, 4, 1),
    (900, 5, 12, 2),
    (1_500, 12, 3, 3),
    (2_500, 40, 20, 1),
    (5_000, 6, 60, 1),
    (11_000, 10, 36, 3),
    (20_000, 4, 8, 2),
]


def synthetic(rows, features, classes, clusters, seed=0):
    """Sizes that go together, classes of unequal number, and a site that shifts its specimens a little."""
    random = np.random.default_rng([rows, features])
    centres = random.normal(0, 0.35 / features**0.5, (classes * clusters, features))
    centres += random.normal(2, 0.15, (len(centres), 1))
    shares, of_sites = random.dirichlet(np.full(len(centres), 3)), random.normal(0, 0.02, (8, features))

    random = np.random.default_rng(seed)
    cluster, site = random.choice(len(centres), rows, p=shares), random.integers(8, size=rows)
    noise = random.normal(0, 0.08, (rows, 1)) + random.normal(0, 0.07, (rows, features))
    table = _frame(np.exp(centres[cluster] + of_sites[site] + noise).round(3), cluster % classes)
    return table.assign(site=[f"site {number}" for number in site])


def all_tables():
    for name in ("iris", "wine", "breast_cancer", "digits"):
        yield name, _frame(*getattr(datasets, f"load_{name}")(return_X_y=True))
    for sizes in SYNTHETIC:
        yield "{:,} × {}, {} classes".format(*sizes), synthetic(*sizes)


def features_of(table):
    return [name for name in table if name.startswith("m")]


def _frame(values, labels):
    table = pd.DataFrame(values, columns=[f"m{at}" for at in range(values.shape[1])])
    return table.assign(label=[f"Species {number}" for number in labels])
