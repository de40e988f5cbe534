"""Random seasons on a real server agree with a plain dictionary after every step. The rows are synthetic."""

import io

import numpy as np
import pandas as pd
import pytest

from tests.bees import FEATURES, SPECIES, bees

COLUMNS = [*FEATURES, "species"]
STEPS = 30


class Season:
    def __init__(self, server, model, has_ids, seed):
        self.server, self.model, self.has_ids = server, model, has_ids
        self.random, self.unused = np.random.default_rng(seed), bees(400, seed, first_id=1).set_index("id")
        self.rows, self.history = self.fresh(60), {}
        options = {"features": FEATURES, "basis": "log", "regularization": 0.01}
        reply = server.train(
            self.as_csv(self.rows), model=model, **options, **{"id": "id"} if has_ids else {}
        )
        self.went_live(reply["version"])

    def fresh(self, count):
        taken, self.unused = self.unused[:count], self.unused[count:]
        return taken[COLUMNS].to_dict("index")

    def some(self):
        return self.random.choice(list(self.rows), self.random.integers(1, 4), replace=False).tolist()

    def as_csv(self, rows):
        return pd.DataFrame.from_dict(rows, orient="index").to_csv(index=self.has_ids, index_label="id")

    def partial(self, changes):
        if self.has_ids:
            return [{"id": name} | cells for name, cells in changes.items()]
        return [{"specimen_row": list(self.rows).index(name) + 2} | cells for name, cells in changes.items()]

    def went_live(self, version):
        self.version, self.history[version] = version, self.rows

    def send(self, body, after, **expected):
        # A random change may well undo an earlier one, which is not what is tested here.
        reply = self.server.train(body, model=self.model, add_to=self.version, promote=True)
        found = {
            kind: reply["review"][kind]
            for kind in ("added", "replaced", "relabelled", "withdrawn", "unchanged")
        }
        assert found == dict.fromkeys(found, 0) | expected
        self.rows = after
        self.went_live(reply["version"])

    def relabelled(self):
        return {
            name: {"species": SPECIES[SPECIES.index(self.rows[name]["species"]) - 1]} for name in self.some()
        }

    def with_changes(self, changes):
        return {name: row | changes.get(name, {}) for name, row in self.rows.items()}

    def add_a_week(self):
        week = self.fresh(5)
        self.send(self.as_csv(week), self.rows | week, added=5)

    def send_the_whole_sheet(self):
        changes = self.relabelled()
        sheet, changed = self.with_changes(changes) | self.fresh(3), len(changes)
        self.send(self.as_csv(sheet), sheet, added=3, relabelled=changed, unchanged=len(self.rows) - changed)

    def repeat_the_last_rows(self):
        self.send(self.as_csv(dict(list(self.rows.items())[-8:])), self.rows, unchanged=8)

    def relabel(self):
        changes = self.relabelled()
        self.send(self.partial(changes), self.with_changes(changes), relabelled=len(changes))

    def measure_again(self):
        changes = {name: {"mass [g]": round(self.rows[name]["mass [g]"] + 0.002, 4)} for name in self.some()}
        self.send(self.partial(changes), self.with_changes(changes), replaced=len(changes))

    def withdraw(self):
        gone = {name: {"species": None} for name in self.some()}
        left = {name: row for name, row in self.rows.items() if name not in gone}
        self.send(self.partial(gone), left, withdrawn=len(gone))

    def roll_back(self):
        version = int(self.random.choice(list(self.history)))
        self.server.http.put(f"/models/{self.model}/live", json={"version": version}).raise_for_status()
        self.rows = self.history[version]
        self.went_live(version)

    def stored(self):
        live = self.server.http.get(f"/models/{self.model}/live").json()["version"]
        content = self.server.http.get(f"/models/{self.model}/versions/{live}/specimens").content
        return pd.read_csv(io.BytesIO(content), dtype={"id": str})


@pytest.mark.parametrize("has_ids", [True, False])
@pytest.mark.parametrize("seed", range(2))
def test_the_collection_is_that_of_the_reference_after_every_step(server, model, has_ids, seed):
    season = Season(server, model, has_ids, seed)
    steps = [
        season.add_a_week,
        season.send_the_whole_sheet,
        season.repeat_the_last_rows,
        season.relabel,
        season.measure_again,
        season.withdraw,
        season.roll_back,
    ]
    for at in season.random.permutation(STEPS) % len(steps):
        steps[at]()
        stored = season.stored()
        assert stored[COLUMNS].to_dict("records") == list(season.rows.values())
        assert not has_ids or stored["id"].tolist() == list(season.rows)
