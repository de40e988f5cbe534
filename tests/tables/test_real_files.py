"""Published files, as they are, against the standard library's reading of them."""

import csv
import io
from pathlib import Path

import pytest

DATA = Path(__file__).parents[3] / "shared" / "data"


@pytest.mark.skipif(not DATA.is_dir(), reason="the published measurements are not in ../shared/data")
@pytest.mark.parametrize(
    ("name", "label", "features", "classes", "skipped"),
    [
        ("carpenter_bees", "Species", ["Costal Vein Length (mm)", "Dry Mass without pin (mg)"], 14, 0),
        ("dragonflies", "species", ["R", "m"], 7, 1),
        ("pollinators", "Family", ["IT", "Spec.wgt"], 7, 0),
        ("pollinators", "Species", ["IT", "Spec.wgt"], 497, 0),
        ("penguins", "Species", ["Flipper Length (mm)", "Body Mass (g)"], 3, 2),
    ],
)
def test_only_rows_that_lack_a_value_are_lost(train, name, label, features, classes, skipped):
    body = (DATA / f"{name}.csv").read_bytes()
    rows = csv.DictReader(io.StringIO(body.decode("utf-8-sig", "replace"), newline=""))
    complete = [row for row in rows if all(row[feature] not in ("", "NA") for feature in features)]
    specimens = train(body, features=features, label=label)
    assert specimens.values.tolist() == [[float(row[feature]) for feature in features] for row in complete]
    assert [specimens.classes[index] for index in specimens.labels] == [row[label] for row in complete]
    assert (len(specimens.classes), specimens.skipped) == (classes, skipped)
