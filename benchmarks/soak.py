"""Predictions mixed with trainings, rollbacks and deletions: python -m benchmarks.soak

Fails on any failed request, on scores that are not those of the version named, or on growing memory.
"""

import argparse
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from statistics import median

import httpx
import numpy as np

from tests.samples import as_csv, samples, scores_of
from tests.server import Server, wait_until

KEPT_VERSIONS = 30
ALLOWED_GROWTH = 1.05


class Soak:
    def __init__(self, server):
        self.server = server
        self.thetas = {}
        self.stop = threading.Event()

    def train(self, seed):
        version = self.server.train(as_csv(samples(100, seed)), basis="linear")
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

    def check(self, reply, values):
        wait_until(lambda: reply["version"] in self.thetas)  # a version is served before /train answers
        theta = self.thetas[reply["version"]]
        assert np.allclose(scores_of(reply), values @ theta[:-1] + theta[-1], rtol=0, atol=1e-9)

    def megabytes(self):
        return sum(process.memory_info().rss for process in self.server.children()) / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=600)
    seconds = parser.parse_args().seconds
    with tempfile.TemporaryDirectory() as store, Server(store, workers=2) as server:
        soak, memory = Soak(server), []
        soak.train(seed=0)
        with ThreadPoolExecutor(4) as threads:
            loops = [threads.submit(soak.change), *(threads.submit(soak.predict, seed) for seed in range(3))]
            try:
                while len(memory) < seconds and not any(loop.done() for loop in loops):
                    time.sleep(1)
                    memory.append(soak.megabytes())
            finally:
                soak.stop.set()
            done = sum((loop.result() for loop in loops), Counter())
    quarters = [median(part) for part in np.array_split(memory, 4)]
    print(", ".join(f"{count:,} {name}" for name, count in done.items()), "with no failure")
    print("memory of all workers by quarter:", ", ".join(f"{size:.0f} MB" for size in quarters))
    assert quarters[3] <= quarters[1] * ALLOWED_GROWTH, "memory grew after the first quarter's warm-up"


if __name__ == "__main__":
    main()
