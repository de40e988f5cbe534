"""All of POST /train on a CSV, against LinearSVC's fit alone: python -m benchmarks.post_train

Client, server and worker share one core, and so does the peer. Needs Linux.
"""

import argparse
import os
import re
import tempfile
import time
from pathlib import Path
from statistics import median

import polars as pl
from sklearn.preprocessing import scale
from sklearn.svm import LinearSVC

from tests.problems import three_clusters
from tests.samples import as_csv, samples
from tests.server import Server

PEER_REPEATED_ROWS = 1_000_000  # past this the peer is timed once
# The second is reviewed too, by the version that the first stored.
SETTINGS = ("a new model", "replacing it")


def clusters(rows):
    """Four decimals, which is more than a caliper or a balance gives."""
    values, labels, classes = three_clusters(rows // 3 + 1)
    return values[:rows].round(4), labels[:rows], classes


def clusters_csv(rows):
    values, labels, classes = clusters(rows)
    columns = {"wing_span": values[:, 0], "weight": values[:, 1], "label": pl.Series(classes).gather(labels)}
    return pl.DataFrame(columns).write_csv().encode()


def seconds_of(work, *arguments, **options):
    started = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - started


def peak_gigabytes(server):
    statuses = (
        Path(f"/proc/{process.pid}/status").read_text() for process in [server.process, *server.children()]
    )
    return sum(int(re.search(r"VmHWM:\s+(\d+)", status)[1]) for status in statuses) * 1024 / 1e9


def measure(rows, rounds):
    values, labels, _ = clusters(rows)
    standardised, table = scale(values), clusters_csv(rows)
    with tempfile.TemporaryDirectory() as store, Server(store) as server:

        def train(model):
            version = server.train(table, model=model)
            assert version["converged"] and version["data"]["rows"] == rows

        first = seconds_of(server.train, as_csv(samples()))
        timings = {name: [] for name in ("LinearSVC", *SETTINGS)}
        for at in range(rounds):
            if rows <= PEER_REPEATED_ROWS or not timings["LinearSVC"]:
                timings["LinearSVC"].append(seconds_of(LinearSVC().fit, standardised, labels))
            for name in SETTINGS:
                timings[name].append(seconds_of(train, f"model-{at}"))
        memory = peak_gigabytes(server)
    medians = {name: median(measured) for name, measured in timings.items()}
    print(f"\n{rows:,} rows, {len(table) / 1e6:.0f} MB; peak memory {memory:.2f} GB")
    print(f"  a server's first training (90 rows), which starts the worker: {first:.2f} s")
    for name, seconds in medians.items():
        print(f"  {name:12} {seconds:7.3f} s {medians['LinearSVC'] / seconds:6.2f} ×")
    return medians


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000_000, 10_000_000])
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    os.sched_setaffinity(0, {0})
    results = [measure(rows, arguments.rounds) for rows in arguments.rows]
    for name in SETTINGS if len(results) > 1 else ():
        print(f"{name}: time grew {results[-1][name] / results[0][name]:.1f}-fold")


if __name__ == "__main__":
    main()
