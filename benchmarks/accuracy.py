"""Default training on real tables, beside three peers: python -m benchmarks.accuracy DATA_FOLDER

Row i is held out in fold i % 5, and the five folds are pooled. Exits with 1 if a check fails.
"""

import argparse
import re
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks.doubt import novelty, shortlists, sources
from benchmarks.tables import (
    LARGE,
    PEERS,
    RAW_WINGS,
    folds,
    for_peers,
    procrustes_lda,
    rbf_search,
    read,
    read_wings,
    show,
)
from tests.measurements import tasks
from tests.svm.fitting import fit
from wingspan.schemas.version import Feature

FEW_WITH_GAPS = 100  # rows, likewise
DEALINGS = 10  # of the folds. One alone moves a table of 120 wings by several points.


@cache
def held_out(folder, name, whole=False, label=None):
    """Wingspan's pooled figures on one table, as percentages."""
    values, names, sizes = read(folder, name, whole, label)
    found = {key: np.empty(len(names)) for key in ("right", "reported", "confidence", "unfamiliar", "x10")}
    stretch = np.r_[10, np.ones(values.shape[1] - 1)]
    for inside, held in folds(len(names)):
        training = fit(values[inside], names[inside], sizes)
        assert training.converged, name
        prediction = training.model.predict(values[held])
        found["right"][held] = np.unique(names[inside])[prediction.label] == names[held]
        found["reported"][held] = training.evaluation.accuracy
        found["confidence"][held] = prediction.probabilities.max(axis=1)
        found["unfamiliar"][held] = prediction.unfamiliar
        found["x10"][held] = training.model.predict(values[held] * stretch).unfamiliar
    gappy = np.isnan(values).any(axis=1)
    figures = {key: 100 * rows.mean() for key, rows in found.items()} | {"rows": len(names)}
    if gappy.sum() >= FEW_WITH_GAPS:
        figures |= {f"{key}, with gaps": 100 * found[key][gappy].mean() for key in ("right", "confidence")}
    return figures


def peer_accuracy(peer, values, names, sizes):
    right = 0
    for inside, held in folds(len(names)):
        given = for_peers(values, names, sizes, inside, filled=peer != "forest")
        right += np.count_nonzero(PEERS[peer](given[inside], names[inside])(given[held]) == names[held])
    return 100 * right / len(names)


def tables(folder, whole):
    return [name for name, task in tasks(folder).items() if not whole or "whole" in task]


def compare(folder, whole, peers):
    show("", [*peers, "Wingspan"])
    rows = {}
    for name in tables(folder, whole):
        table = read(folder, name, whole)
        rows[name] = [
            *(peer_accuracy(peer, *table) for peer in peers),
            held_out(folder, name, whole)["right"],
        ]
        show(name, rows[name])
    means = np.mean(list(rows.values()), axis=0)
    show("mean", means)
    return rows, means[-1]


def complete(folder):
    """Complete rows: a mean of 73% or more, and no large table over 4 points behind the best peer"""
    rows, mean = compare(folder, False, list(PEERS))
    behind = max(
        max(row[:-1]) - row[-1]
        for name, row in rows.items()
        if held_out(folder, name, False)["rows"] >= LARGE
    )
    show("furthest behind", [behind])
    return mean >= 73 and behind <= 4


def whole(folder):
    """Whole tables, with their gaps and categories: a mean of 75.5% or more"""
    return compare(folder, True, ["LDA", "forest"])[1] >= 75.5


def right_on_wings(method, values, names, dealing=0):
    right = 0
    for inside, held in folds(len(names), dealing):
        right += np.count_nonzero(method(values[inside], names[inside])(values[held]) == names[held])
    return 100 * right / len(names)


def wingspan_on(features, **options):
    def trained(values, names):
        model = fit(values, names, features=features, **options).model
        return lambda others: np.unique(names)[model.predict(others).label]

    return trained


def wings(folder):
    """Raw wings: a mean of 85% or more. Aligning an aligned table costs at most a point, over ten dealings"""
    show("", ["unaligned", "LDA", "Wingspan"])
    rows = []
    for name in RAW_WINGS:
        values, names, features = read_wings(folder, name)
        methods = wingspan_on(features, shape=False), procrustes_lda, wingspan_on(features)
        rows.append([right_on_wings(method, values, names) for method in methods])
        show(name, rows[-1])
    show("mean", np.mean(rows, axis=0))
    passed = np.mean(rows, axis=0)[-1] >= 85

    show("aligned already", ["as it is", "again", "ten: as is", "ten: again"])
    for name in ("bee_wings", "orthetrum_wings"):
        values, names, _ = read(folder, name)
        features = [Feature(each, None) for each in tasks(folder)[name]["features"]]
        methods = wingspan_on(features, shape=False), wingspan_on(features)
        found = np.array(
            [[right_on_wings(each, values, names, at) for each in methods] for at in range(DEALINGS)]
        )
        as_it_is, again = found.mean(axis=0)
        show(name, [*found[0], as_it_is, again])
        passed &= again >= as_it_is - 1
    return passed


def honesty(folder):
    """Reported accuracy and confidence within 5 points, or 7 with gaps; real rows familiar, wings × 10 not"""
    keys = "right", "reported", "confidence", "right, with gaps", "confidence, with gaps", "unfamiliar", "x10"
    show("", ["right", "reported", "confidence", "gaps: right", "confidence", "unfamiliar", "× 10"])
    passed = True
    for is_whole in (False, True):
        for name in tables(folder, is_whole):
            if (found := held_out(folder, name, is_whole))["rows"] >= LARGE:
                right, reported, confidence, gaps_right, gaps_confidence, real, x10 = map(found.get, keys)
                show(name + ", whole" * is_whole, [found.get(key, "") for key in keys])
                passed &= max(abs(reported - right), abs(confidence - right)) <= 5 and real <= 3
                passed &= gaps_right is None or abs(gaps_confidence - gaps_right) <= 7
                passed &= len(tasks(folder)[name]["features"]) > 2 or x10 >= 95
    return passed


def units(folder):
    """Other units change no label, and the same request gives the same theta"""
    passed = True
    for name in tables(folder, False):
        values, names, sizes = read(folder, name, whole=True)
        factors = np.r_[np.resize([1 / 25.4, 1e6, 1e-3], values.shape[1] - len(sizes)), np.ones(len(sizes))]
        (inside, held), *_ = folds(len(names))
        plain, again, other = (fit(values[inside] * by, names[inside], sizes).model for by in (1, 1, factors))
        changed = np.count_nonzero(
            plain.predict(values[held]).label != other.predict(values[held] * factors).label
        )
        show(name, [changed, "same" if np.array_equal(plain.theta, again.theta) else "DIFFERS"])
        passed &= not changed and np.array_equal(plain.theta, again.theta)
    return passed


def timed_training(*table):
    """Seconds, and the peak megabytes of the process, which should be a fresh one."""
    given = read(*table)
    with threadpool_limits(1):
        start = time.process_time()
        fit(*given)
        seconds = time.process_time() - start
    # Not getrusage, whose peak is inherited from the parent.
    peak = re.search(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())
    return seconds, int(peak[1]) / 1024


def timed_apart(*table):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(timed_training, *table).result()


def speed(folder):
    """Training: three times as fast as the RBF grid search in all, and in under 2 GB"""
    show("", ["Wingspan s", "RBF s", "whole s", "peak MB"])
    rows = []
    for name in tables(folder, False):
        values, names, sizes = read(folder, name)
        given = for_peers(values, names, sizes, slice(None), filled=True)
        start = time.process_time()
        rbf_search(given, names)
        rows.append([time.process_time() - start, *timed_apart(folder, name, True)])
        rows[-1].insert(0, timed_apart(folder, name)[0])
        show(name, [f"{figure:.2f}" for figure in rows[-1]])
    ours, theirs = np.sum(rows, axis=0)[:2]
    show("total, and its ratio", [ours, theirs, theirs / ours])
    show("pollinators", ["seconds", "peak MB", "right"])
    for label in ("Genus", "Species"):
        table = folder, "pollinators", False, label
        show(f"by {label}", [*timed_apart(*table), held_out(*table)["right"]])
    return theirs >= 3 * ours and max(row[-1] for row in rows) < 2000


def main():
    checks = {
        check.__name__: check
        for check in (complete, whole, wings, honesty, sources, shortlists, novelty, units, speed)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=checks, default=list(checks))
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", module="sklearn")  # the peers' remarks on classes of one row
    results = []
    with threadpool_limits(1):
        for name in arguments.only:
            print(checks[name].__doc__)
            results.append(checks[name](arguments.folder))
            print("passed\n" if results[-1] else "FAILED\n", flush=True)
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
