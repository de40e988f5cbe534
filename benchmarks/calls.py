"""Training, Python, counts, reviews and wings, each as a ratio in one run: python -m benchmarks.calls

All of it shares one core. The data is synthetic, or comes with scikit-learn. Needs Linux.
"""

import argparse
import os
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import wingspan
from benchmarks.interfaces import SENT, Bench, alternately
from benchmarks.other_tables import all_tables, features_of, synthetic
from benchmarks.post_train import seconds_of
from benchmarks.report import meets
from benchmarks.tables import rbf_parameters, rbf_search
from benchmarks.workloads import WORKLOADS, written
from tests import wings
from tests.server import Server

MODELS = {"plain": (900, 3, 4, 1), "kernel": (900, 5, 12, 2)}  # as `synthetic` takes them
NO_LIMIT = np.inf


def training():
    wingspan.train(wingspan.DEMO_CSV)  # imports are no part of it
    times = []
    for name, table in all_tables():
        values = table[features_of(table)].to_numpy()
        values = np.log(values) if (values > 0).all() else values
        ours = partial(wingspan.train, table, features=features_of(table))
        times.append(alternately(ours, partial(rbf_search, values, table["label"].to_numpy(str))))
        print(f"{name:30}{times[-1][0]:8.2f} s{times[-1][1]:8.2f} s{times[-1][1] / times[-1][0]:6.1f} ×")
    ours, theirs = np.transpose(times)
    yield "training, in sum, against the grid search", theirs.sum() / ours.sum(), 2.5, NO_LIMIT
    yield "the same, on the worst table", (theirs / ours).min(), 1, NO_LIMIT


def python():
    for name, sizes in MODELS.items():
        table = synthetic(*sizes)
        features, labels = features_of(table), table["label"]
        model = wingspan.train(table, features=features)
        tuned = rbf_parameters(np.log(table[features].to_numpy()), labels.to_numpy(str))
        lda, svc = (
            make_pipeline(FunctionTransformer(np.log), StandardScaler(), last).fit(table[features], labels)
            for last in (LinearDiscriminantAnalysis(), SVC(**tuned, probability=True))
        )
        catch = synthetic(*sizes, seed=1)[features].sample(10_000, replace=True, random_state=0)
        for title, peer, rows, least in (("one row, LDA", lda, catch[:1], 2), ("10,000, SVC", svc, catch, 5)):
            ours, theirs = alternately(partial(model.predict, rows), partial(peer.predict_proba, rows))
            yield f"Model.predict, {name}: {title}", theirs / ours, least, NO_LIMIT


def whole_tables():
    for name in ("plain", "landmarks"):
        with tempfile.TemporaryDirectory() as scratch, Server(Path(scratch, "store")) as server:
            bench = Bench(server, WORKLOADS[name], Path(scratch))
            bench.prepare_baseline()
            body = written(bench.workload, 100_000, SENT, ".csv")
            predict = partial(bench.post, "/predict", body, ".csv", "text/csv")
            calls = {
                "/count": (partial(bench.post, "/count", body, ".csv"), 2),
                "a dry run": (partial(bench.post, "/train", body, ".csv", add_to=1, dry_run=True), 2),
            }
            for title, (call, most) in calls.items():
                ours, theirs = alternately(call, predict)
                yield f"{name}: time of {title}, to predicting", ours / theirs, 0, most
            checked, unchecked = alternately(predict, partial(predict, check=False))
            yield f"{name}: time with the shift test, to without", checked / unchecked, 0, 1.1
            ours, theirs = bench.cell("evaluate", "csv", 100)
            yield f"{name}: evaluating 100 rows", theirs / ours, 1, NO_LIMIT


def _by_hand(path):
    """With numpy's Procrustes, of complex numbers, and the grid search."""
    records = [record.splitlines() for record in path.read_text().split("LM=")[1:]]
    points = np.array([" ".join(lines[1:-1]).split() for lines in records], float).view(complex)
    points -= points.mean(axis=1, keepdims=True)
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    mean = points[0]
    for _ in range(5):
        is_mirrored = np.abs(points @ mean) > np.abs(points.conj() @ mean)
        points = np.where(is_mirrored[:, None], points.conj(), points)
        points *= np.exp(1j * np.angle(points.conj() @ mean))[:, None]
        mean = points.mean(axis=0)
    values = points.view(float)
    return rbf_search(values, np.array([lines[-1].removeprefix("COMMENT=") for lines in records]))(values)


def many_wings():
    points, labels = wings.wings(10_000, classes=12, apart=0.025)
    records = (
        [
            f"LM={len(wing)}",
            *(f"{point.real:.2f} {point.imag:.2f}" for point in wing),
            f"COMMENT=Species {label}",
        ]
        for wing, label in zip(wings.photographed(points, seed=0), labels, strict=True)
    )
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "wings.tps")
        path.write_text("".join(f"{line}\n" for record in records for line in record))
        ours, theirs = alternately(
            lambda: wingspan.train(path, label="COMMENT").predict(path), partial(_by_hand, path)
        )
    yield "10,000 wings, trained and named", theirs / ours, 2, NO_LIMIT


def growth():
    """Of the calls that read a whole table and fit nothing."""
    workload = WORKLOADS["plain"]
    with tempfile.TemporaryDirectory() as scratch, Server(Path(scratch, "store")) as server:
        bench = Bench(server, workload, Path(scratch))
        small, large = (written(workload, rows, SENT, ".csv") for rows in (100_000, 1_000_000))
        for path, options in {
            "/count": {},
            "/evaluate": {},
            "/train": {"add_to": 1, "dry_run": True},
        }.items():
            calls = [partial(bench.post, path, body, ".csv", **options) for body in (small, large)]
            seconds_of(calls[1])
            few, many = alternately(*calls)
            yield f"{path} of ten times the rows", many / few, 0, 12.5


def main():
    parts = {part.__name__: part for part in (training, python, whole_tables, many_wings, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    os.sched_setaffinity(0, {0})
    warnings.simplefilter("ignore")  # scikit-learn's, about small samples
    with threadpool_limits(1):
        results = [meets(list(parts[name]())) for name in parser.parse_args().only]
    raise SystemExit(not all(results))


if __name__ == "__main__":
    main()
