"""Synthetic bumblebees of three species, as a person's spreadsheet would hold them."""

import numpy as np
import pandas as pd

SPECIES = ["Bombus lucorum", "Bombus pascuorum", "Bombus terrestris"]
FEATURES = ["wing [mm]", "mass [g]", "tongue [mm]"]
MEDIANS = np.array([[28, 0.36, 6.0], [23, 0.22, 8.5], [33, 0.52, 7.5]])


def bees(count, seed=0, mix=(1, 1, 1), first_id=None, scatter=0.04, decimals=(2, 4, 3)):
    random = np.random.default_rng(seed)
    kinds = random.choice(3, count, p=np.divide(mix, sum(mix)))
    size = random.normal(0, scatter, (count, 1)) * [1, 2.5, 1]
    values = MEDIANS[kinds] * np.exp(size + random.normal(0, scatter / 2, (count, 3)))
    table = pd.DataFrame(values, columns=FEATURES).round(dict(zip(FEATURES, decimals, strict=True)))
    table = table.assign(species=np.take(SPECIES, kinds), sex=random.choice(["F", "M"], count))
    return table if first_id is None else table.assign(id=[str(first_id + at) for at in range(count)])


def coarse_bees(count, seed):
    """So coarse that nearly every new row is the same as some earlier one."""
    return bees(count, seed, decimals=(0, 1, 0))


def scaled(table, **factors):
    return table.assign(**{name: table[name] * factors.get(name.split()[0], 1) for name in FEATURES})


def exchanged(table, first, second):
    return table.assign(**{first: table[second], second: table[first]})
