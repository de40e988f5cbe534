"""What must hold of any table, tried on seeded synthetic ones that are full of misleading words."""

import csv
import io
import random

import numpy as np
import orjson
import polars as pl
import pytest

from wingspan import svm
from wingspan.schemas.limits import Limits
from wingspan.schemas.options import TrainOptions

LABELS = ["Bee", "bee", "Moth", "mean", "melanism total", "Max", "2", "Käfer"]
WORDS = [
    "Total",
    "Max",
    "SD",
    "mean",
    "Total count",
    "# torn",
    "NA",
    "?",
    '"',
    "1,234",
    "5 mm",
    "",
    "span",
    "-999",
]


def specimens(chance):
    """Rows as dictionaries. Each class has enough of them that none looks like a summary by chance."""

    def measurement():
        return chance.choice([None, -999]) if chance.random() < 0.1 else round(chance.uniform(0.5, 20), 3)

    labels = [*chance.sample(LABELS, 4) * 12, "?", "", "#Bee"]
    chance.shuffle(labels)
    return [{"span": measurement(), "weight": measurement(), "label": label} for label in labels]


def as_text(rows, separator=","):
    output = io.StringIO()
    csv.writer(output, delimiter=separator).writerows([rows[0], *(row.values() for row in rows)])
    return output.getvalue()


def fates(train, ask, rows, order):
    """What training and predicting make of each row, by its place in the first order."""
    body = as_text([rows[at] for at in order])
    trained, asked = train(body), ask(body)
    kept = zip(trained.row_numbers, trained.values, trained.labels, strict=True)
    answered = enumerate(zip(asked.row_numbers, asked.values, strict=True))
    return (
        {order[row - 2]: (values.tobytes(), trained.classes[label]) for row, values, label in kept},
        {order[row - 2]: (values.tobytes(), asked.errors.get(at)) for at, (row, values) in answered},
    )


@pytest.mark.parametrize("seed", range(40))
def test_order_and_unused_columns_change_no_specimen(train, ask, seed):
    chance = random.Random(seed)
    rows = [row for row in specimens(chance) if any(row.values())]
    order = list(range(len(rows)))
    expected = fates(train, ask, rows, order)
    assert len(expected[0]) > 25

    names = [*rows[0], *chance.sample(["by", "method", "note", "site"], chance.randrange(5))]
    chance.shuffle(names)
    chance.shuffle(order)
    changed = [{name: row.get(name, chance.choice(WORDS)) for name in names} for row in rows]
    assert fates(train, ask, changed, order) == expected


@pytest.mark.parametrize("seed", range(2))
def test_one_table_gives_one_theta_in_every_format(train, workbook, resaved, seed):
    rows = specimens(random.Random(seed))
    book, parquet = workbook(Data=[list(rows[0]), *(list(row.values()) for row in rows)]), io.BytesIO()
    frame = pl.DataFrame(rows, infer_schema_length=None)
    frame.write_parquet(parquet)
    bodies = [
        (as_text(rows), ".csv"),
        (frame.write_csv(separator=";", decimal_comma=True), ".csv"),
        (as_text(rows, "\t").encode("utf-16"), ".tsv"),
        (frame.write_csv(separator=" ", null_value="NA"), ".txt"),
        (orjson.dumps(rows), ".json"),
        (parquet.getvalue(), ".parquet"),
        (book, ".xlsx"),
        *((resaved(book, suffix), suffix) for suffix in (".xlsx", ".xls", ".ods")),
    ]
    datasets = [train(*body) for body in bodies]
    first, *others = (
        svm.train(each, TrainOptions(folds=0), Limits()).model.theta.tolist() for each in datasets
    )
    assert np.any(first)
    assert others == [first] * 9
    assert [each.classes for each in datasets] == [datasets[0].classes] * 10
