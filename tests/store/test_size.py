"""A collection that grows every week keeps a small store."""

import base64
import gzip
import json

from app.store import Report, check_store, open_store
from tests.samples import samples, tagged
from tests.server import Server
from tests.store.helpers import MODEL

BULKY = {"mark": 1, "sample": [[at / 8, at % 7] for at in range(2000)]}


def test_bulky_fields_are_packed_as_documented_and_checked_like_the_rest(tmp_path):
    store = open_store(str(tmp_path))
    store.add(MODEL, BULKY, promote=True, summary={})
    assert store.read(MODEL, 1).items() >= BULKY.items()
    file = tmp_path / MODEL / "versions/000001.json"
    found = json.loads(file.read_bytes())
    assert found["content"]["mark"] == 1 and "sample" not in found["content"]
    assert json.loads(gzip.decompress(base64.b64decode(found["packed"]))) == {"sample": BULKY["sample"]}
    assert check_store(str(tmp_path)) == Report(versions=1)
    file.write_text(file.read_text().replace(found["packed"], found["packed"].swapcase()))
    assert "damaged" in check_store(str(tmp_path)).problems[0]


def test_the_middle_version_of_a_hundred_weeks_takes_a_hundredth_of_15_megabytes(tmp_path):
    """From 900 rows, by 25 a week. The values have all 17 digits, which is the most that they can take."""
    with Server(tmp_path) as server:
        server.train(tagged(samples(720)), id="tag")
    assert sum(file.stat().st_size for file in tmp_path.rglob("*.*")) < 150_000
