"""SIGKILL for a busy two-worker server, again and again: python -m benchmarks.crash

After each kill the server must start and predict, with every acknowledged change in place and nothing half
there. Any breach raises. A kill cannot reveal a missing fsync; tests/store/test_folder.py checks those.
"""

import argparse
import random
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx

from app.store import check_store
from tests.samples import BUTTERFLY, samples, tagged
from tests.server import Server, wait_until

MODEL = "/models/insects"
CLIENTS = 4
MAX_TURNS = 1000


class Ledger:
    """What the server has told its clients."""

    def __init__(self):
        self.thetas = {}
        self.promoted = set()
        self.deleted = set()
        self.maybe_deleted = set()  # asked for, but the kill took the reply
        self.added = set()  # the ids of rows that were added to the model `season`
        self.ended = set()  # models that were deleted

    def keep_busy(self, url, seed):
        """Train, add, promote and delete until the server dies. With `promote`, no review stops a table."""
        chance = random.Random(seed)
        with httpx.Client(base_url=url, timeout=120, trust_env=False) as http, suppress(httpx.TransportError):
            for _ in range(MAX_TURNS):
                self._train(http, chance)
                self._add(http, chance)
                self._train_and_delete_a_model(http, chance)
                self._promote(http, max(1, max(list(self.thetas)) - chance.randrange(8)))
                self._delete(http, max(1, max(list(self.thetas)) - chance.randrange(8)))

    def _train(self, http, chance):
        reply = http.post("/train?folds=0&promote=true", json=samples(10, seed=chance.randrange(2**32)))
        assert reply.status_code == 201, reply.text
        version = reply.json()
        assert version["version"] not in self.thetas, f"number {version['version']} was used twice"
        self.thetas[version["version"]] = version["theta"]

    def _add(self, http, chance):
        rows = tagged(samples(1, seed=chance.randrange(2**32)), f"{chance.random()}-")
        reply = http.post("/train?model=season&add_to=live&promote=true", json=rows)
        assert reply.status_code == 201, reply.text
        self.added |= {row["tag"] for row in rows}

    def _train_and_delete_a_model(self, http, chance):
        name = f"brief-{chance.randrange(2**64)}"
        http.post(f"/train?folds=0&model={name}", json=samples(10)).raise_for_status()
        http.delete(f"/models/{name}").raise_for_status()
        self.ended.add(name)

    def _promote(self, http, number):
        reply = http.put(f"{MODEL}/live", json={"version": number})
        assert reply.status_code in (200, 404), reply.text
        if reply.status_code == 200:
            self.promoted.add(number)

    def _delete(self, http, number):
        try:
            reply = http.delete(f"{MODEL}/versions/{number}")
        except httpx.TransportError:
            self.maybe_deleted.add(number)
            raise
        assert reply.status_code in (204, 404, 409), reply.text
        if reply.status_code == 204:
            self.deleted.add(number)

    def audit(self, server, above):
        """Compare a restarted server with the ledger. Versions `above` that number are read in full."""
        listed = versions_of(server)
        lost = self.thetas.keys() - listed.keys() - self.deleted - self.maybe_deleted
        assert not lost, f"acknowledged versions were lost: {lost}"
        assert not self.deleted & listed.keys(), "a deleted version came back"
        assert not any(version["damaged"] for version in listed.values()), "a version is half there"
        for number in (number for number in listed if number > above):
            theta = server.http.get(f"{MODEL}/versions/{number}").raise_for_status().json()["theta"]
            assert theta == self.thetas.get(number, theta), f"version {number} is not its caller's"

        history = server.http.get(f"{MODEL}/live").raise_for_status().json()["history"]
        assert self.promoted <= {change["version"] for change in history}, "a promotion was lost"
        assert listed[server.predict(BUTTERFLY)["version"]]["live"]

        live = {each["name"]: each["live"] for each in server.http.get("/models").json()["models"]}
        assert not self.ended & live.keys(), "a deleted model came back"
        assert not [file for name in self.ended for file in Path(server.store, name).glob("specimens/*")]
        kept = server.http.get(f"/models/season/versions/{live['season']}/specimens").raise_for_status()
        assert self.added <= {line.split(",")[-1] for line in kept.text.splitlines()}, "added rows were lost"


def versions_of(server):
    listed, paging = {}, {"limit": 100}
    while page := server.http.get(f"{MODEL}/versions", params=paging).raise_for_status().json()["versions"]:
        listed |= {version["version"]: version for version in page}
        paging["before"] = page[-1]["version"]
    return listed


def kill_while_busy(server, ledger, chance):
    trained = len(ledger.thetas)
    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(ledger.keep_busy, server.url, chance.random()) for _ in range(CLIENTS)]
        try:
            # The first training mostly waits for a process to start, and a kill then would prove little.
            wait_until(lambda: len(ledger.thetas) > trained or any(client.done() for client in clients))
            time.sleep(chance.uniform(0, 0.3))
        finally:
            server.kill()
    for client in clients:
        client.result()


def run(store, kills, seed):
    chance, ledger, tally, leftovers = random.Random(seed), Ledger(), Counter(), 0
    with Server(store, workers=2) as server:
        server.train(tagged(samples(10)), model="season", id="tag", folds=0)
        for _ in range(kills):
            audited = max(ledger.thetas, default=0)
            kill_while_busy(server, ledger, chance)
            report = check_store(str(store))
            assert not report.problems, report.problems
            before, leftovers = leftovers, len(report.notes) + len(list(Path(store).rglob(".tmp-*")))
            tally.update({"kills": 1, "kills in the middle of a write": int(leftovers > before)})
            server.start()
            ledger.audit(server, above=audited)
        ledger.audit(server, above=0)
    tally["trainings acknowledged"] = len(ledger.thetas)
    tally["versions promoted"] = len(ledger.promoted)
    tally["deletions acknowledged"] = len(ledger.deleted)
    tally["rows added"] = len(ledger.added)
    tally["models deleted"] = len(ledger.ended)
    return tally


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as store:
        for name, number in run(store, arguments.kills, arguments.seed).items():
            print(f"{number:>7,} {name}")
    print("No acknowledged change was lost, none was half there, and every restart served.")


if __name__ == "__main__":
    main()
