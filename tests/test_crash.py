import shutil

import pytest

from benchmarks import crash
from tests.samples import samples
from tests.server import Server


def test_nothing_acknowledged_is_lost_to_sigkill(tmp_path):
    tally = crash.run(tmp_path, kills=3, seed=1)
    assert tally["trainings acknowledged"] >= tally["kills"] == 3


def test_the_audit_notices_a_lost_version(tmp_path):
    ledger = crash.Ledger()
    with Server(tmp_path / "store") as server:
        ledger.thetas[1] = server.train(samples(), folds=0)["theta"]
        shutil.copytree(tmp_path / "store", tmp_path / "older")
        ledger.thetas[2] = server.train(samples(), folds=0)["theta"]
    with Server(tmp_path / "older") as server, pytest.raises(AssertionError, match=r"lost: \{2\}"):
        ledger.audit(server, above=0)
