"""Synthetic request bodies, and checks on replies, that the tests of the running service share."""

import re
from typing import get_args

import numpy as np

from tests.problems import three_clusters
from wingspan.errors import Code
from wingspan.tables.writers.csv_answers import beside_own_cells

BUTTERFLY = {"wing_span": -1.0, "weight": -1.2}
# Minutes of work, so that a training is still under way when a test looks at it.
ENDLESS = {"solver": "gradient_descent", "iterations": 10_000, "folds": 20}


def samples(rows_per_class=30, seed=0):
    values, labels, classes = three_clusters(rows_per_class, seed)
    return [
        {"wing_span": wing_span, "weight": weight, "label": classes[label]}
        for (wing_span, weight), label in zip(values.tolist(), labels, strict=True)
    ]


def partly_mislabelled(rows, column="label"):
    """Enough to spoil a model, but too few for the review to stop them."""
    labels = sorted({row[column] for row in rows})
    wrong = dict(zip(labels, labels[1:] + labels[:1], strict=True))
    return [row | {column: wrong[row[column]]} if at % 5 == 1 else row for at, row in enumerate(rows)]


def tagged(rows, prefix="t"):
    return [{"tag": f"{prefix}{at}"} | row for at, row in enumerate(rows)]


def as_csv(rows):
    return "\n".join([",".join(rows[0]), *(",".join(map(str, row.values())) for row in rows), ""])


def scores_of(reply):
    return np.array([list(prediction["scores"].values()) for prediction in reply["predictions"]])


def refusal(response, status):
    """The detail of an error, once its status and form are checked."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert len(response.content) < 4096
    problem = response.json()
    assert problem["status"] == status
    assert problem["title"] and problem["code"] in get_args(Code)
    assert "Traceback" not in response.text
    return problem["detail"]


def own_cells(queries):
    """The caller's part of a CSV of answers."""
    blank = {"added": [None] * len(queries.values)}
    return re.sub(rb"[,;](added)?\r\n", b"\r\n", b"".join(beside_own_cells(queries, [blank])))


def four_measurements(rows=150, seed=0):
    """Size varies far more than shape, and shape alone tells the kinds apart. The first row has a gap."""
    random, table = np.random.default_rng(seed), []
    shapes = {"Long": [0, 0, 0.25, 0.15], "Plain": [0, 0, 0, 0], "Stout": [0, 0.03, 0.2, -0.2]}
    for number in range(rows):
        label = list(shapes)[number % 3]
        values = np.exp(random.normal(2, 0.3) + random.normal(shapes[label], 0.03)).round(3).tolist()
        table.append(dict(zip("abcd", values, strict=True)) | {"sex": "FM"[number % 2], "label": label})
    table[0]["a"] = ""
    return table
