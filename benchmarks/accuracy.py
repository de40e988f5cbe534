"""Default training on four real files, beside three peers: python -m benchmarks.accuracy DATA_FOLDER

Row i is held out in fold i % 5, and the five folds are pooled. Exits with 1 if a check fails.
"""

import argparse
import resource
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC, LinearSVC
from threadpoolctl import threadpool_limits

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests.svm.fitting import fit
from tests.svm.measurements import FILES, folds, read

OTHER_UNITS = np.array([1 / 25.4, 1e6])
LARGE = 300  # rows, below which a few specimens decide a percentage


def rbf_search():
    steps = make_pipeline(FunctionTransformer(np.log), StandardScaler(), SVC())
    grid = {"svc__C": [1, 10, 100], "svc__gamma": [0.3, 1, 3]}
    return GridSearchCV(steps, grid, cv=KFold(5, shuffle=True, random_state=0))


PEERS = {
    "LinearSVC": LinearSVC,
    "random forest": lambda: RandomForestClassifier(random_state=0),
    "RBF grid search": rbf_search,
}


@cache
def held_out(folder, name):
    """Wingspan's pooled figures on one file: a percentage for each, but a count of changed labels."""
    values, names = read(folder, name)
    found = {key: np.empty(len(names)) for key in ("right", "reported", "confidence", "real", "x10")}
    changed = 0
    for inside, held in folds(len(names)):
        training = fit(values[inside], names[inside])
        prediction = training.model.predict(values[held])
        found["right"][held] = np.unique(names[inside])[prediction.label] == names[held]
        found["reported"][held] = training.evaluation.accuracy
        found["confidence"][held] = prediction.probabilities.max(axis=1)
        found["real"][held] = prediction.unfamiliar
        found["x10"][held] = training.model.predict(values[held] * [10, 1]).unfamiliar
        converted = fit(values[inside] * OTHER_UNITS, names[inside]).model.predict(values[held] * OTHER_UNITS)
        changed += np.count_nonzero(converted.label != prediction.label)
    return {key: 100 * rows.mean() for key, rows in found.items()} | {"changed": changed, "rows": len(names)}


def peer_accuracy(make, values, names):
    right = sum(
        np.count_nonzero(make().fit(values[inside], names[inside]).predict(values[held]) == names[held])
        for inside, held in folds(len(names))
    )
    return 100 * right / len(names)


def show(title, cells):
    print(f"{title:34}" + "".join(f"{c:>13.1f}" if isinstance(c, float) else f"{c:>13}" for c in cells))


def figures(folder, key, names=FILES):
    return np.array([held_out(folder, name)[key] for name in names])


def large_files(folder):
    return [name for name in FILES if held_out(folder, name)["rows"] >= LARGE]


def accuracy(folder):
    """1. Held-out accuracy: a mean of 70% or more, and no file below LinearSVC"""
    show("", [*FILES, "mean"])
    table = {
        peer: np.array([peer_accuracy(make, *read(folder, name)) for name in FILES])
        for peer, make in PEERS.items()
    }
    table["Wingspan"] = figures(folder, "right")
    for method, row in table.items():
        show(method, [*row, row.mean()])
    return table["Wingspan"].mean() >= 70 and all(table["Wingspan"] >= table["LinearSVC"])


def honesty(folder):
    """2. Reported accuracy and mean confidence: within 5 points of the held-out accuracy"""
    names = large_files(folder)
    right, reported, confidence = (figures(folder, key, names) for key in ("right", "reported", "confidence"))
    show("", names)
    show("held-out accuracy", right)
    show("reported accuracy", reported)
    show("mean confidence", confidence)
    return all(abs(reported - right) <= 5) and all(abs(confidence - right) <= 5)


def unfamiliar(folder):
    """3. Unfamiliar: at most 3% of real rows, and at least 95% with the wing times ten"""
    names = large_files(folder)
    real, stretched = figures(folder, "real", names), figures(folder, "x10", names)
    show("", names)
    show("real held-out rows", real)
    show("wing times ten", stretched)
    return all(real <= 3) and all(stretched >= 95)


def units(folder):
    """4. Other units change no label"""
    show("", FILES)
    show("labels changed", figures(folder, "changed"))
    return not figures(folder, "changed").any()


def timed_training(folder, name, label):
    """Seconds, and the peak megabytes of the process, which should be a fresh one."""
    values, names = read(folder, name, label)
    with threadpool_limits(1):
        start = time.process_time()
        fit(values, names)
        seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak / (2**20 if sys.platform == "darwin" else 2**10)


def speed(folder):
    """5. Training: no slower than the RBF grid search, in under 2 GB; about a second on the bees"""
    show("", ["classes", "Wingspan s", "peak MB", "RBF s"])
    passed = True
    cases = [("bees", "Species"), *(("pollinators", label) for label in ("Family", "Genus", "Species"))]
    for name, label in cases:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            seconds, megabytes = pool.submit(timed_training, folder, name, label).result()
        values, names = read(folder, name, label)
        start = time.process_time()
        rbf_search().fit(values, names)
        peer = time.process_time() - start
        show(f"{name} by {label}", [len(set(names)), f"{seconds:.2f}", round(megabytes), f"{peer:.2f}"])
        passed &= seconds <= (1.2 if name == "bees" else peer) and megabytes < 2000
    return passed


def main():
    checks = {check.__name__: check for check in (accuracy, honesty, unfamiliar, units, speed)}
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
