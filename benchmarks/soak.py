"""Predictions among changes, counts, large files and clients that dawdle: python -m benchmarks.soak

Fails on any failed request, on scores that are not those of the version named, on growing memory, or on
temporary files that pile up. Then it times small requests beside the largest prediction that is allowed.
"""

import argparse
import os
import socket
import subprocess
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import httpx
import numpy as np

from tests.samples import as_csv, samples, scores_of
from tests.server import Server, wait_until
from wingspan.schemas.limits import Limits

KEPT_VERSIONS = 30
ALLOWED_GROWTH = 1.05
LARGE_FILE = b"wing_span,weight\n" + b"1.25,2.5\n" * 200_000
DAWDLERS = 4
MOST_TEMPORARY_MB = 60 * (DAWDLERS + 2)  # a reply to the large file takes under 60


class Soak:
    def __init__(self, server):
        self.server = server
        self.thetas = {}
        self.stop = threading.Event()

    def train(self, seed):
        version = self.server.train(as_csv(samples(100, seed)), basis="linear", promote=True)
        self.thetas[version["version"]] = np.array(version["theta"])
        return version["version"]

    def change(self):
        random, done = np.random.default_rng(0), Counter()
        while not self.stop.wait(0.2):
            newest = self.train(seed=done["trainings"])
            done["trainings"] += 1
            if random.random() < 0.5:
                earlier = max(1, newest - int(random.integers(1, KEPT_VERSIONS // 3)))
                self.server.http.put("/models/insects/live", json={"version": earlier}).raise_for_status()
                done["rollbacks"] += 1
            if newest > KEPT_VERSIONS:
                self.server.http.delete(
                    f"/models/insects/versions/{newest - KEPT_VERSIONS}"
                ).raise_for_status()
                done["deletions"] += 1
        return done

    def predict(self, seed):
        random, done = np.random.default_rng(seed), Counter()
        with httpx.Client(base_url=self.server.url, timeout=60, trust_env=False) as http:
            while not self.stop.is_set():
                values = random.normal(0, 3, (random.choice([1, 100, 8000], p=[0.9, 0.098, 0.002]), 2))
                rows = [{"wing_span": wing_span, "weight": weight} for wing_span, weight in values.tolist()]
                # New connections now and then spread the requests over the workers.
                as_file = {
                    "content": as_csv(rows),
                    "headers": {"Content-Type": "text/csv", "Connection": "close"},
                }
                body = as_file if random.random() < 0.05 else {"json": rows}
                self.check(http.post("/predict", **body).raise_for_status().json(), values)
                done["predictions"] += 1
        return done

    def add(self):
        done = Counter()
        while not self.stop.wait(1):
            name = f"season-{done['additions'] // KEPT_VERSIONS}"
            if done["additions"] % KEPT_VERSIONS == 0:
                self.server.http.delete(f"/models/season-{done['additions'] // KEPT_VERSIONS - 1}")
                rows = self.server.train(samples(), model=name, folds=0)["data"]["rows"]
            done["additions"] += 1
            rows += 3
            week = samples(1, done["additions"])
            assert self.server.train(week, model=name, add_to="live", promote=True)["data"]["rows"] == rows
        return done

    def judge_catches(self):
        def post(path, rows, **options):
            return self.server.post(path, as_csv(rows), **options).raise_for_status().json()

        done = Counter()
        while not self.stop.wait(0.5):
            rows = samples(60, seed=1_000_000 + done["counts"])
            slipped = [row | {"weight": 1000 * row["weight"]} for row in rows]
            count = post("/count", rows)
            total = count["unfamiliar"] + sum(each["count"] for each in count["classes"])
            assert abs(total - len(rows)) < 0.5
            assert post("/evaluate", rows)["rows"] == len(rows)
            review = post("/train", slipped, dry_run=True)["review"]
            assert any(finding["stops"] for finding in review["findings"])
            done.update(["counts", "evaluations", "reviews"])
        return done

    def send_large_files(self):
        done = Counter()
        while not self.stop.wait(3):
            assert self.server.post("/predict", LARGE_FILE).content.count(b'"label"') == 200_000
            done["large files"] += 1
        return done

    def dawdle(self, sends_all):
        """Send the start of a file and then a byte now and then, or all of it and read nothing."""
        done, address = Counter(), ("127.0.0.1", self.server.http.base_url.port)
        head = f"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(LARGE_FILE)}\r\n"
        request = f"{head}Content-Type: text/csv\r\nConnection: close\r\n\r\n".encode() + LARGE_FILE
        while not self.stop.is_set():
            with socket.create_connection(address) as connection:
                connection.sendall(request if sends_all else request[:1000])
                try:
                    while not self.stop.wait(1):
                        connection.sendall(b"\n")
                except OSError:
                    done["idle readers ended" if sends_all else "slow uploads ended"] += 1
        return done

    def check(self, reply, values):
        wait_until(lambda: reply["version"] in self.thetas)  # a version is served before /train answers
        theta = self.thetas[reply["version"]]
        assert np.allclose(scores_of(reply), values @ theta[:-1] + theta[-1], rtol=0, atol=1e-9)

    def megabytes(self):
        return sum(process.memory_info().rss for process in self.server.children()) / 1e6


def soak_for(seconds):
    with tempfile.TemporaryDirectory() as store, Server(store, workers=2) as server:
        soak, memory, temporary = Soak(server), [], 0
        soak.train(seed=0)
        with ThreadPoolExecutor(7 + 2 * DAWDLERS) as threads:
            loops = [threads.submit(soak.change), *(threads.submit(soak.predict, seed) for seed in range(3))]
            loops += map(threads.submit, (soak.add, soak.judge_catches, soak.send_large_files))
            loops += [threads.submit(soak.dawdle, sends_all) for sends_all in (False, True) * DAWDLERS]
            try:
                while len(memory) < seconds and not any(loop.done() for loop in loops):
                    time.sleep(1)
                    memory.append(soak.megabytes())
                    temporary = max(temporary, sum(server.spooled_files()) / 1e6)
            finally:
                soak.stop.set()
            done = sum((loop.result() for loop in loops), Counter())
    quarters = [median(part) for part in np.array_split(memory, 4)]
    print(", ".join(f"{count:,} {name}" for name, count in done.items()), "with no failure")
    print("memory of all workers by quarter:", ", ".join(f"{size:.0f} MB" for size in quarters))
    print(f"most temporary space: {temporary:.0f} MB")
    assert quarters[3] <= quarters[1] * ALLOWED_GROWTH, "memory grew after the first quarter's warm-up"
    assert temporary <= MOST_TEMPORARY_MB


def beside_the_largest():
    """The p99 of small requests, alone and while the most rows that are allowed are sent, scored and read."""

    def p99s(until):
        seconds = {"JSON": [], "CSV": []}
        while not until(len(seconds["CSV"])):
            for name, body in {"JSON": samples(1), "CSV": as_csv(samples(1))}.items():
                start = time.perf_counter()
                server.predict(body)
                seconds[name].append(time.perf_counter() - start)
            time.sleep(0.005)
        return {name: np.percentile(times[10:], 99) * 1000 for name, times in seconds.items()}

    with tempfile.TemporaryDirectory() as folder, Server(f"{folder}/store") as server:
        server.train(samples())
        Path(folder, "rows").write_bytes(b"wing_span,weight\n" + b"1.25,2.5\n" * Limits().max_rows)
        alone = p99s(lambda sent: sent >= 1500)
        curl = ["curl", "-sSf", "--noproxy", "*", "-o", os.devnull, "-H", "Content-Type: text/csv"]
        with subprocess.Popen(
            [*curl, "--data-binary", f"@{folder}/rows", f"{server.url}/predict"]
        ) as largest:
            beside = p99s(lambda sent: largest.poll() is not None)
    for name in alone:
        print(
            f"p99 of a small {name} request: {alone[name]:.1f} ms alone, {beside[name]:.1f} beside the "
            "largest"
        )
    assert largest.returncode == 0 and all(beside[name] <= 3 * alone[name] for name in alone)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=600, help="0 leaves only the timing")
    if seconds := parser.parse_args().seconds:
        soak_for(seconds)
    beside_the_largest()


if __name__ == "__main__":
    main()
