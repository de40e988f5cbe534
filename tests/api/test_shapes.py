"""Wings as columns of x and y, through a real server."""

import numpy as np
import pytest

from app.store import open_store
from tests.samples import as_csv, refusal, scores_of
from tests.server import Server
from tests.wings import NAMES, columns, photographed, wings


def rows(count=90, seed=0, pose=0):
    points, labels = wings(count, seed)
    table = columns(photographed(points, pose)).tolist()
    return [
        dict(zip(NAMES, row, strict=True)) | {"label": f"K{at}"}
        for row, at in zip(table, labels, strict=True)
    ]


def test_raw_wings_are_named_however_they_lie(server, model):
    version = server.train(as_csv(rows()), model=model, features=NAMES)
    assert version["options"]["shape"] and version["terms"][0] == "aligned x1"
    assert any(note.startswith("8 pairs of x and y were aligned") for note in version["notes"])
    one, other = (server.predict(rows(30, seed=1, pose=pose), model=model) for pose in (1, 2))
    assert [answer["shortlist"] for answer in one["predictions"]] == [["K0"], ["K1"], ["K2"]] * 10
    np.testing.assert_allclose(scores_of(one), scores_of(other), atol=1e-6)
    assert server.train(rows(30, seed=2), model=model, add_to="live")["options"]["shape"]


@pytest.mark.parametrize("missing", ["fill", "skip"])
def test_a_wing_of_two_landmarks_or_none_costs_only_its_own_answer(server, model, missing):
    server.train(rows(), features=NAMES, missing=missing, model=model)
    whole = rows(3, seed=1)[0]
    asked = [whole, whole | dict.fromkeys(NAMES[4:]), dict.fromkeys(NAMES)]
    first, second, third = server.predict(asked, model=model)["predictions"]
    assert (first["label"], first["unfamiliar"]) == ("K0", False)
    assert second.get("error") or second["unfamiliar"]
    assert third["error"]


def test_shape_is_refused_without_pairs(server, model):
    reply = server.post("/train", rows(), model=model, features=NAMES[:4], shape=True)
    assert "x1 and y1" in refusal(reply, 422)


def test_an_addition_to_a_version_from_before_shapes_aligns_only_when_told(tmp_path):
    with Server(tmp_path) as server:
        server.train(rows(), features=NAMES, shape=False, model="made")
    store = open_store(str(tmp_path))
    document = store.read("made", 1)
    del document["options"]["shape"], document["given"]["shape"]
    summary, specimens = store.entry("made", 1).summary, store.specimens("made", 1)
    store.add("insects", document, promote=True, summary=summary, specimens=specimens)
    with Server(tmp_path) as server:
        assert not server.train(rows(30, seed=1), add_to=1, promote=False)["options"]["shape"]
        assert server.train(rows(30, seed=1), add_to=1, shape=True, promote=True)["options"]["shape"]
        assert server.train(rows(30, seed=2), add_to="live")["options"]["shape"]
