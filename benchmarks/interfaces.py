"""Every job through every way in, against pandas and scikit-learn: python -m benchmarks.interfaces

Client, server, workers and baseline share one core. Needs Linux.
"""

import argparse
import compileall
import http.client
import json
import os
import subprocess
import sys
import tempfile
import warnings
from collections import defaultdict
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

import numpy as np

from benchmarks.peers import direct
from benchmarks.post_train import peak_gigabytes, seconds_of
from benchmarks.workloads import WORKLOADS, Workload, as_tensors, written
from tests.server import ROOT, WINGSPAN, Server, clean_environment
from wingspan.media import MEDIA_TYPES

JOBS = ["predict", "evaluate", "train", "add"]
WAYS = ["json", "jsonl", "csv", "parquet", "xlsx", "v2", "cli"]
ROWS = [100, 10_000]
MOST_FITTED = 100_000  # rows × classes, past which the baseline's one fit takes minutes
PIECE_BYTES = 2**20
STORED, SENT = 1, 2  # seeds
SECONDS_PER_CELL, SLOW_SECONDS = 1, 4
FEWEST_ROUNDS, MOST_ROUNDS = 4, 41


class Refused(Exception):
    pass


def alternately(*works):
    """The median seconds of each. Slow work is timed once; quick work is warmed up first."""
    rounds = []
    while len(rounds) < MOST_ROUNDS:
        rounds.append([seconds_of(work) for work in works])
        if sum(map(sum, rounds)) > (SECONDS_PER_CELL if len(rounds) >= FEWEST_ROUNDS else SLOW_SECONDS):
            break
    return [median(timings) for timings in zip(*(rounds[1:] or rounds), strict=True)]


def run(*command):
    environment = clean_environment(PYTHONWARNINGS="ignore")
    finished = subprocess.run(list(map(str, command)), capture_output=True, env=environment)
    if finished.returncode:
        raise Refused(finished.stderr.decode())
    return finished.stdout


class Bench:
    """One model on a server of its own, and its equal for the baseline."""

    def __init__(self, server, workload, folder):
        self.server, self.workload, self.folder = server, workload, folder
        # Not httpx, whose own time would be most of a small cell's.
        self._connection = http.client.HTTPConnection(server.url.removeprefix("http://"))
        self.columns = {"features": workload.names, "categories": workload.categories}
        self.stored = written(workload, workload.stored_rows, STORED, ".csv")
        self.version = server.train(self.stored, **self.columns)
        self._fitting = {}

    def prepare_baseline(self):
        assert (self.version["options"]["basis"] == "landmarks") == self.workload.messy
        self.model = direct.train(direct.read(self.stored, ".csv"), self.version, self.folder / "stored")

    def post(self, path, body, suffix, accept="application/json", **options):
        headers = {"Content-Type": MEDIA_TYPES[suffix], "Accept": accept}
        self._connection.request("POST", f"{path}?{urlencode(options, doseq=True)}", body, headers)
        response = self._connection.getresponse()
        content = response.read(PIECE_BYTES)
        while response.read(PIECE_BYTES):
            pass
        if response.status in (413, 422):
            raise Refused(json.loads(content)["detail"])
        if response.status == 400 and b"the limit of" in content:
            raise Refused(content.decode())
        assert response.status in (200, 201), content

    def cell(self, job, way, rows):
        """Wingspan's seconds and the baseline's."""
        if way == "v2":
            body = as_tensors(self.workload, rows, SENT)
            ours = partial(self.post, "/v2/models/insects/infer", body, ".json")
            return alternately(ours, partial(direct.infer, self.model, body))
        suffix = ".csv" if way == "cli" else f".{way}"
        body, top = written(self.workload, rows, SENT, suffix), self.workload.top
        options = {
            "predict": {"top": top} if top else {},
            "evaluate": {},
            "train": {**self.columns, "promote": "false"},
            "add": {"add_to": 1, "promote": "false"},
        }[job]
        call, fits = "train" if job == "add" else job, job in ("train", "add")
        if way == "cli":
            ours, theirs = self._commands(call, body, options)
        else:
            as_csv = way == "csv" and job == "predict"
            ours = partial(self.post, f"/{call}", body, suffix, "text/csv" if as_csv else "*/*", **options)

            def theirs():
                frame = direct.read(body, suffix)
                if job == "predict":
                    direct.predict(self.model, frame, as_csv, top)
                elif job == "evaluate":
                    direct.evaluate(self.model, frame, self.folder / "stored")

        seconds, baseline = alternately(ours, theirs)
        return seconds, baseline + (self._seconds_to_fit(job, rows) if fits else 0)

    def _commands(self, call, body, options):
        file, flags = self.folder / "sent.csv", ["--url", self.server.url]
        file.write_bytes(body)
        for name, given in options.items():
            for value in given if isinstance(given, list) else [given]:
                flags += [f"--no-{name}"] if value == "false" else [f"--{name.replace('_', '-')}", value]
        script = direct.__file__, "read" if call == "train" else call, self.folder / "stored", file
        ours = partial(run, *WINGSPAN, call, file, *flags)
        return ours, partial(run, sys.executable, *script, self.workload.top or 0)

    def _seconds_to_fit(self, job, rows):
        """The baseline's, for the basis that Wingspan just chose. It is timed once for all formats."""
        if (job, rows) not in self._fitting:
            newest = self.server.http.get("/models/insects/versions").json()["versions"][0]["version"]
            like = self.server.http.get(f"/models/insects/versions/{newest}").json()
            frame = direct.read(written(self.workload, rows, SENT, ".parquet"), ".parquet")
            work = direct.train if job == "train" else partial(direct.add, parent=self.folder / "stored")
            (self._fitting[job, rows],) = alternately(partial(work, frame, like, folder=self.folder / "new"))
        return self._fitting[job, rows]


def is_timed(workload, job, way, rows):
    """A fit is the same through every way in, and evaluations already time the reading."""
    if job in ("train", "add"):
        return way == "csv" and max(rows, workload.stored_rows) * workload.classes <= MOST_FITTED
    return way != "v2" or job == "predict"


def compare(bench, name, jobs, ways, sizes):
    bench.prepare_baseline()
    for suffix in (".csv", ".parquet"):  # starting the workers is no part of a cell
        for rows in (2, 100_000):
            bench.post("/evaluate", written(bench.workload, rows, SENT, suffix), suffix)
    ours, ratios = {}, defaultdict(list)
    for rows, way, job in product(sizes, ways, jobs):
        if not is_timed(bench.workload, job, way, rows):
            continue
        print(f"{name:12} {job:9} {way:8} {rows:9,}", end=" ", flush=True)
        try:
            ours[way, job, rows], baseline = bench.cell(job, way, rows)
        except Refused as refusal:
            print(f"refused: {str(refusal).strip()[:90]}")
            continue
        seconds, tenth = ours[way, job, rows], ours.get((way, job, rows / 10))
        growth = f"  grew {seconds / tenth:.1f}-fold" if tenth else ""
        print(f"{1000 * seconds:10.1f} ms {1000 * baseline:10.1f} ms {baseline / seconds:6.1f} ×{growth}")
        ratios[job, "the command" if way == "cli" else "over HTTP", rows].append(baseline / seconds)
    for (job, way, rows), each in sorted(ratios.items()):
        print(f"{name}, {job} {rows:,} rows, {way}: {min(each):.1f} to {max(each):.1f} ×")


def small_jobs(bench):
    sent = {suffix: written(bench.workload, 100, SENT, suffix) for suffix in (".csv", ".json")}
    as_csv = partial(bench.post, "/predict", sent[".csv"], ".csv", "text/csv")
    as_csv()
    as_json = partial(bench.post, "/predict", sent[".json"], ".json")
    # In runs, since each CSV would otherwise empty the processor's cache for the JSON after it.
    in_csv, in_json = np.median([alternately(as_csv) + alternately(as_json) for _ in range(9)], axis=0)
    print(f"100 rows: CSV {1000 * in_csv:.2f} ms, JSON {1000 * in_json:.2f} ms ({in_csv / in_json:.1f})")
    specimen = [f"{name}=3.1" for name in bench.workload.names]
    command = partial(run, *WINGSPAN, "predict", *specimen, "--url", bench.server.url)
    imports = partial(run, sys.executable, "-c", "import httpx, typer")
    ours, theirs = np.median([alternately(command, imports) for _ in range(7)], axis=0)
    print(f"wingspan predict: {ours:.3f} s, importing httpx and typer {theirs:.3f} s ({ours / theirs:.2f})")


def memory(bench):
    body = written(bench.workload, 1_000_000, SENT, ".csv")
    bench.server.stop()
    bench.server.start()  # without the worker that trained
    with bench.server.http.stream(
        "POST", "/predict", content=iter([body]), headers={"Content-Type": "text/csv", "Accept": "text/csv"}
    ) as response:
        lines = sum(chunk.count(b"\n") for chunk in response.raise_for_status().iter_bytes())
    assert lines == 1_000_001
    print(f"1,000,000 rows as CSV for 50 classes: peak {peak_gigabytes(bench.server):.2f} GB")


def on_a_server(workload, measure, *arguments):
    with tempfile.TemporaryDirectory() as scratch, Server(Path(scratch, "store")) as server:
        measure(Bench(server, workload, Path(scratch)), *arguments)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["targets", "cells"])
    parser.add_argument("--models", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS)
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=WAYS)
    parser.add_argument("--rows", nargs="+", type=int, default=ROWS)
    arguments = parser.parse_args()
    for package in ("app", "wingspan"):
        compileall.compile_dir(ROOT / package, quiet=1)  # as installing it does
    os.sched_setaffinity(0, {0})
    warnings.simplefilter("ignore")  # scikit-learn's, about small samples
    if arguments.only != "cells":
        on_a_server(WORKLOADS["plain"], small_jobs)
        on_a_server(Workload(4, 50, 2000), memory)
    if arguments.only != "targets":
        print(f"{'model':12} {'job':9} {'way':8} {'rows':>9} {'Wingspan':>13} {'baseline':>13} {'faster':>8}")
        for name in arguments.models:
            on_a_server(WORKLOADS[name], compare, name, arguments.jobs, arguments.ways, arguments.rows)


if __name__ == "__main__":
    main()
