"""Counts and the test for shift, on catches drawn from held-out rows of the public tables.

python -m benchmarks.catches ../shared/data
"""

import sys
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from threadpoolctl import threadpool_limits

import wingspan
from benchmarks.report import meets
from benchmarks.tables import for_peers, read, show
from tests.measurements import tasks

SPLITS, CATCHES = 5, 8  # of each table, and of each kind in a split
COUNTED_ROWS, TESTED_ROWS = 200, 60
FEWEST_HELD_OUT = 3  # rows of a class that a catch of another mix may hold
UNLIKE = 1.5  # the least ratio between the medians of two columns that are swapped


def splits(folder, name):
    """Each time, a random half of the rows trains a model, and the other half is caught. Gaps stay."""
    values, names, sizes = read(folder, name, whole=True)
    values = values[:, : values.shape[1] - len(sizes)]
    table = pd.DataFrame(values, columns=[f"m{at}" for at in range(values.shape[1])])
    for seed in range(SPLITS):
        random = np.random.default_rng(seed)
        inside = random.permutation(len(names)) % 2 == 0
        model = wingspan.train(table[inside].assign(label=names[inside]), features=list(table))
        held = ~inside & np.isin(names, model.version.classes)
        given = for_peers(values, names, (), inside, filled=True)
        lda = LinearDiscriminantAnalysis().fit(given[inside], names[inside])
        truth = np.searchsorted(model.version.classes, names[held])
        yield model, table[held], truth, lda.predict_proba(given[held]) / lda.priors_, random


def draw(truth, rows, concentration, random):
    """With the collection's own mix, or one from a Dirichlet distribution. A row may be drawn again."""
    if concentration is None:
        return random.choice(len(truth), rows, replace=len(truth) < rows)
    sizes = np.bincount(truth)
    mix = random.gamma(concentration, size=len(sizes)) * (sizes >= FEWEST_HELD_OUT)
    odds = mix[truth] / sizes[truth]
    return random.choice(len(truth), rows, p=odds / odds.sum())


def expectation_maximisation(likelihoods):
    counts = np.ones(likelihoods.shape[1])
    for _ in range(200):
        counts = counts * ((1 / (likelihoods @ counts + 1e-300)) @ likelihoods)
    return counts


def counted(model, table, truth, likelihoods, rows):
    """Every method counts the same rows: those that are familiar."""
    found, answers = (call(table.iloc[rows], check=False) for call in (model.count, model.predict))
    rows = rows[~answers.unfamiliar]
    true = np.bincount(truth[rows], minlength=len(found.classes))
    estimates = {
        "tally": [each.named for each in found.classes],
        "LDA, EM": expectation_maximisation(likelihoods[rows]),
        "count": [each.count for each in found.classes],
    }
    low, high = np.transpose([each.interval for each in found.classes])
    holds = (low <= true) & (true <= high)
    errors = {name: 50 * np.abs(each - true).sum() / len(rows) for name, each in estimates.items()}
    return errors | {
        "held": 100 * holds.mean(),
        "if caught": 100 * holds[true > 0].mean(),
        "width": np.mean(high - low),
    }


def swapped(catch, medians, random):
    """With two unlike columns exchanged, or None if it has no such pair."""
    sizes = medians[catch.notna().mean() > 0.5].abs()
    pairs = [
        (first, second) for first in sizes.index for second in sizes.index[sizes > UNLIKE * sizes[first]]
    ]
    if not pairs:
        return None
    first, second = pairs[random.integers(len(pairs))]
    return catch.assign(**{first: catch[second], second: catch[first]})


def spoiled(catch, how, medians, random):
    if how == "swapped":
        return swapped(catch, medians, random)
    factor = {"doubled": 2, "one doubled": 2, "all +10%": 1.1, "one +10%": 1.1}.get(how, 1)
    column = random.choice(catch.columns[catch.notna().any()])
    return catch.assign(**{column: catch[column] * factor}) if how.startswith("one") else catch * factor


def measure(folder, name):
    found = defaultdict(list)
    for model, table, truth, likelihoods, random in splits(folder, name):
        for _ in range(CATCHES):
            for kind, concentration in {"other mix": 1.0, "own mix": None}.items():
                rows = draw(truth, COUNTED_ROWS, concentration, random)
                found[kind].append(counted(model, table, truth, likelihoods, rows))
            for concentration in (None, 1.0, 0.2):
                catch, flagged = table.iloc[draw(truth, TESTED_ROWS, concentration, random)], {}
                for how in ("sound", "doubled", "one doubled", "swapped", "all +10%", "one +10%"):
                    sent = spoiled(catch, how, table.median(), random)
                    flagged[how] = np.nan if sent is None else 100.0 * bool(model.predict(sent).shift)
                found["shift"].append(flagged)
    return {kind: pd.DataFrame(rows).mean() for kind, rows in found.items()}


def main(folder):
    measured = {name: measure(folder, name) for name in tasks(folder)}
    titles = {
        "other mix": "Percent miscounted, another mix",
        "own mix": "Percent miscounted, the collection's mix",
        "shift": "Percent of catches with a shift",
    }
    means = {}
    for kind, title in titles.items():
        table = pd.DataFrame({name: each[kind] for name, each in measured.items()}).T
        table.loc["mean"] = means[kind] = table.mean()
        print(f"\n{title}")
        show("", table.columns)
        for name, row in table.iterrows():
            show(name, row)

    other, own, shift = means.values()
    checks = [
        ("miscounted against the tally, another mix", other["count"] / other["tally"], 0, 0.7),
        ("the same, with the collection's mix", own["count"] / own["tally"], 0, 0.7),
        ("against LDA with EM, another mix", other["count"] / other["LDA, EM"], 0, 0.85),
        ("intervals that hold the count", min(other["held"], own["held"]), 85, 100),
        ("sound catches with a shift", shift["sound"], 0, 4),
        ("caught: doubled, or swapped", shift[["doubled", "one doubled", "swapped"]].min(), 95, 100),
        ("caught: one column or all 10% high", shift[["all +10%", "one +10%"]].min(), 70, 100),
    ]
    print()
    return meets(checks)


if __name__ == "__main__":
    warnings.simplefilter("ignore", wingspan.ShiftWarning)
    with threadpool_limits(1):
        sys.exit(not main(Path(sys.argv[1])))
