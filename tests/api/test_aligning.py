"""POST /align. The wings are synthetic."""

import numpy as np
import pytest

import wingspan
from tests.samples import BUTTERFLY, samples
from tests.wings import NAMES, columns, photographed, wings


def table(points, seed):
    return [dict(zip(NAMES, row, strict=True)) for row in columns(photographed(points, seed)).tolist()]


@pytest.fixture(scope="module")
def aligned(server):
    """It keeps no specimens, so its means cannot come from them."""
    points, labels = wings()
    rows = [row | {"label": f"Kind {at}"} for row, at in zip(table(points, 0), labels, strict=True)]
    server.train(rows, model="aligning", features=NAMES, keep_specimens=False)
    with wingspan.Client(server.url) as client:
        yield lambda rows: client.align(rows, model="aligning")


def test_how_a_wing_lay_does_not_matter_and_the_means_are_those_of_the_classes(aligned):
    points, labels = wings()
    found, again = (aligned(table(points, seed)) for seed in (1, 2))
    landmarks, others = (
        np.array([wing.landmarks for wing in sorted(each.wings, key=lambda wing: wing.row)])
        for each in (found, again)
    )
    np.testing.assert_allclose(landmarks, others, atol=1e-7)
    for at in range(3):
        np.testing.assert_allclose(found.means[f"Kind {at}"], landmarks[labels == at].mean(axis=0), atol=1e-3)


def test_the_oddest_wing_comes_first_and_its_moved_landmark_differs_most(aligned):
    points, _ = wings(6, seed=5)
    points[4, 2] += 0.6j
    rows = table(points, 1)
    rows[1]["x6"], rows[2] = None, dict.fromkeys(NAMES)
    found = aligned(rows)
    assert (found.rows, found.wings[0].row, np.argmax(found.wings[0].distances)) == (5, 5, 2)
    (gappy,) = (wing for wing in found.wings if wing.row == 2)
    assert (gappy.landmarks[5], gappy.distances[5], gappy.features[10]) == (None, None, None)


def test_a_version_with_no_shape_has_no_landmarks(server):
    (wing,) = server.post("/align", [BUTTERFLY]).json()["wings"]
    assert (wing["landmarks"], wing["features"]) == ([], list(BUTTERFLY.values()))


def test_a_drawing_does_not_count_as_a_prediction(server, model):
    server.train(samples(), model=model)
    assert server.post("/align", [BUTTERFLY] * 5, model=model).json()["rows"] == 5
    server.predict(BUTTERFLY, model=model)
    counted = f'wingspan_rows_predicted_total{{model="{model}",version="1"}} 1.0'
    assert counted in server.http.get("/metrics").text.splitlines()
