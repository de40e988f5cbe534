"""Patterns and ranges of features. The table is synthetic."""

import pandas as pd
import pytest

import wingspan
from wingspan.errors import InvalidInput, NoSuchColumn

HEADER = [
    "",
    "Specimen ID",
    "x01",
    "Y01",
    "x02",
    "y02",
    "xylem",
    "label",
    "l:w",
    "l*w",
    "Tip (mm)",
    "Mass (g)",
]
ROWS = [[row, 100 + row, 1, 2, 3, 4, "wood", row % 2, 5, 6, 7, 8] for row in range(4)]
BODY = "A title\n" + "".join(",".join(map(str, row)) + "\n" for row in [HEADER, *ROWS])


@pytest.mark.parametrize(
    ("features", "names"),
    [
        (["x*"], ["x01", "x02"]),
        (["y_*", "X*"], ["Y01", "y02", "x01", "x02"]),
        (["*01"], ["x01", "Y01"]),
        (["x01:y02"], ["x01", "Y01", "x02", "y02"]),
        (["Tip : y02"], ["y02", "l:w", "l*w", "Tip [mm]"]),
        (["y02:l:w"], ["y02", "l:w"]),
        (["x*", "x01:y02", "x02"], ["x01", "Y01", "y02", "x02"]),
        (["l:w", "l*w"], ["l:w", "l*w"]),
        (["x* [cm]"], ["x01 [cm]", "x02 [cm]"]),
        (["* (mm)"], ["Tip [mm]"]),
        (["*"], ["x01", "Y01", "x02", "y02", "l:w", "l*w", "Tip [mm]", "Mass [g]"]),
    ],
)
def test_it_takes_the_columns_of_numbers_that_it_names(train, features, names):
    found = train(BODY, features=features)
    assert list(map(str, found.features)) == names
    assert found.values.tolist() == train(BODY, features=names).values.tolist()


def test_a_row_of_units_is_found_for_them(train):
    found = train("label,a1,a2,b\n,mm,g,cm\nx,1,2,3\ny,4,5,6\n", features=["b", "a*"])
    assert list(map(str, found.features)) == ["b [cm]", "a1 [mm]", "a2 [g]"]


@pytest.mark.parametrize("text", ["z*", "xyl*", "x01:z9", ":", "*a" * 200 + "z"])
def test_one_that_names_nothing_is_refused(train, text):
    with pytest.raises(NoSuchColumn, match=r"names no column of numbers.*'x01'"):
        train(BODY, features=["y02", text])


def test_the_limit_counts_the_columns(train):
    with pytest.raises(InvalidInput, match=r"8 features.*WINGSPAN_MAX_FEATURES"):
        train(BODY, features=["*"], max_features=7)


def test_an_addition_may_repeat_the_pattern():
    frame = pd.DataFrame(
        {"a1": [1, 1.2, 5, 5.2], "a2": [2, 2.1, 7, 7.4], "b": [1, 2, 1, 2], "label": list("xxyy")}
    )
    model = wingspan.train(frame, features="a*", folds=0)
    more = frame.assign(a1=frame["a1"] + 0.05)
    assert wingspan.train(more, features="a*", add_to=model).version.data.rows == 8
    with pytest.raises(InvalidInput, match="keeps the features"):
        wingspan.train(more, features="*1", add_to=model)
