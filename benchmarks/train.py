"""The exact solver alone, against both modes of LinearSVC: python -m benchmarks.train

Both sides get one thread and the same standardised rows in shuffled order, so Wingspan's time includes
sorting them by class. Times are medians of processor time over alternating rounds. The three minimise
different losses.
"""

import argparse
import sys
import time
import warnings
from pathlib import Path
from statistics import median

import numpy as np
from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import scale
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests.problems import three_clusters
from tests.svm.fitting import problem_of
from wingspan.svm.solvers.active_set import solve

SIZES = [1_000, 10_000, 100_000, 1_000_000, 10_000_000]
SLOW = 5  # seconds, past which a contender is timed only once


def clusters(rows):
    values, labels, _ = three_clusters(rows // 3 + 1)
    return np.asfortranarray(scale(values[:rows])), labels[:rows]


def wingspan(values, labels):
    solution = solve(problem_of(values, labels, standardize=False))
    if not solution.converged:
        sys.exit(f"The solver stopped at a gap of {solution.gap}.")


def one_against_rest(values, labels):
    LinearSVC().fit(values, labels)


def crammer_singer(values, labels):
    LinearSVC(multi_class="crammer_singer").fit(values, labels)


def compare(title, values, labels, contenders, rounds):
    times = {contender: [] for contender in contenders}
    for _ in range(rounds):
        for contender, seconds in times.items():
            if not seconds or seconds[0] < SLOW:
                given = values if contender is wingspan else np.ascontiguousarray(values)  # as each prefers
                start = time.process_time()
                contender(given, labels)
                seconds.append(time.process_time() - start)
    ours, *peers = map(median, times.values())
    cells = "".join(f"{peer:>16.4f}{peer / ours:>8.1f}x" for peer in peers)
    print(f"{title:>12}{ours:>12.4f}{cells}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=SIZES)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--crammer-singer-rows", type=int, default=100_000, help="the most to give it")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)

    everyone = [wingspan, one_against_rest, crammer_singer]
    print(f"{'rows':>12}{'Wingspan s':>12}{'LinearSVC s':>16}{'':9}{'Crammer-Singer s':>16}")
    with threadpool_limits(1):
        for rows in arguments.rows:
            contenders = everyone if rows <= arguments.crammer_singer_rows else everyone[:2]
            compare(f"{rows:,}", *clusters(rows), contenders, arguments.rounds)
        values, labels = load_digits(return_X_y=True)
        compare("digits", scale(values), labels, everyone, arguments.rounds)


if __name__ == "__main__":
    main()
