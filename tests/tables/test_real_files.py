"""Published files, as they are, against pandas' reading of them."""

import pandas as pd
import pytest

from tests.measurements import FOLDER, need_tasks

NAMES = """bees dragonflies pollinators penguins heliconius grasshoppers ants drosophila bee_wings
    orthetrum_wings kangaroos""".split()  # noqa: SIM905


@pytest.mark.parametrize("name", NAMES)
def test_the_rows_and_values_are_those_that_pandas_reads(train, columns, name):
    task = need_tasks()[name]
    file, features, label = FOLDER / task["file"], task["features"], task["label"]
    frame = pd.read_csv(file, low_memory=False, **task["read"])
    expected = frame.dropna(subset=[label, *features])

    na = list(map(str, task["read"].get("na_values", [])))
    specimens = train(file.read_bytes(), features=features, label=label, na=na)
    assert (specimens.row_numbers - 2).tolist() == expected.index.tolist()
    assert specimens.values.tolist() == expected[features].to_numpy().tolist()
    assert [specimens.classes[at] for at in specimens.labels] == [
        str(text).strip() for text in expected[label]
    ]

    kinds = {column.name: column.kind for column in columns(file.read_bytes()).columns}
    assert {kinds[feature] for feature in features} == {"number"}
