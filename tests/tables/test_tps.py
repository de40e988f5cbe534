"""TPS files. The wings are synthetic."""

import random
import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

import wingspan
from tests.tps import outlines, record, tps_file
from wingspan.errors import InvalidInput, NoSuchColumn, TooLarge
from wingspan.schemas.limits import Limits
from wingspan.tables import ColumnSpec
from wingspan.tables.columns import texts_at
from wingspan.tables.readers import read_table

TWO = (
    "LM=3\n1.5 2\n3 4.25\n5 6\nIMAGE=C:\\wings\\a #1.jpg\nID=0\nSCALE=0.5\n"
    "LM=3\n7 8\n9 10\n11 12\nID=1\nCOMMENT=torn\n"
)
CELLS = [
    ["1.5", "2.0", "3.0", "4.25", "5.0", "6.0", "0", "C:\\wings\\a #1.jpg", "", "0.5"],
    ["7.0", "8.0", "9.0", "10.0", "11.0", "12.0", "1", "", "torn", ""],
]


@pytest.fixture
def read(upload):
    def table(body, suffix=".tps", options=None, **limits):
        return read_table(upload(body, suffix, **options or {}), ColumnSpec(), Limits(**limits))

    return table


def cells(table):
    columns = (texts_at(table.column(at), slice(None)) for at in range(len(table.header)))
    return [list(row) for row in zip(*columns, strict=True)]


def between_numbers(gap):
    return re.sub(r"(?<=\d) (?=\d)", gap, TWO)


FORMS = {
    "plain": TWO,
    "CRLF": TWO.replace("\n", "\r\n"),
    "CR": TWO.replace("\n", "\r"),
    "no last line end": TWO.rstrip(),
    "UTF-16": TWO.encode("utf-16"),
    "a BOM": TWO.encode("utf-8-sig"),
    "small keywords": re.sub(r"[A-Z]+=", lambda found: found[0].lower(), TWO),
    "spaces": "  " + TWO.replace("=", " = ").replace("\n", " \t\n\n  "),
    "comments": "# LM=9 wings\n" + TWO.replace("\n", " # 1 2, seen\n#ID=7\n"),
    "a title": "Wings of 2024\n" + TWO,
    "decimal commas": re.sub(r"(?<=\d)\.(?=\d)", ",", TWO),
    "tabs": between_numbers("\t"),
    "commas between": between_numbers(","),
    "commas and spaces": between_numbers(", "),
    "semicolons": between_numbers(";"),
    "exponents": TWO.replace("4.25", "4.25E+00").replace("0.5", "5e-1"),
    "one line": TWO.replace("2\n3 4.25\n", "2 3 4.25 "),
    "fields first": TWO.replace("ID=0\n", "").replace("LM=3\n1.5", "LM=3\nID=0\n1.5"),
    "other keywords": TWO.replace("ID=0", "VARIABLES=sex=1\n2 3\nID=0"),
}


@pytest.mark.parametrize("body", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_same_table(read, body):
    table = read(body)
    assert table.header == ["x1", "y1", "x2", "y2", "x3", "y3", "ID", "IMAGE", "COMMENT", "SCALE"]
    assert (cells(table), table.broken, table.notes) == (CELLS, {}, [])


def test_it_is_told_by_its_start_where_it_comes_as_text(read):
    assert cells(read(FORMS["comments"], ".txt")) == CELLS


def test_scale_is_a_default_feature_only_where_a_record_has_one(read):
    assert read(TWO).default_features[-2:] == ["y3", "SCALE"]
    for scale in ("", "0", "big"):
        table = read(TWO.replace("0.5", scale))
        assert table.default_features[-1] == "y3"
        assert len(table.notes) == bool(scale)


@pytest.mark.parametrize("mark", ["NA NA", "-1 -1", "-1,00000 -1,00000", "NaN 4", "3 -1", "? ?"])
def test_a_missing_landmark_is_a_gap_in_both(read, mark):
    assert cells(read(TWO.replace("3 4.25", mark)))[0][:6] == ["1.5", "2.0", "", "", "5.0", "6.0"]


def test_minus_one_may_be_a_place(read):
    body = TWO.replace("3 4.25", "3 -1").replace("5 6", "-1 -1")
    assert cells(read(body.replace("7 8", "-7 8")))[0][2:6] == ["3.0", "-1.0", "", ""]
    assert cells(read(body, options={"literal_numbers": True}))[0][2:6] == ["3.0", "-1.0", "-1.0", "-1.0"]


def test_curves_and_outlines_are_skipped_with_a_note(read):
    traced = "CURVES=2\nPOINTS=2\n1 1\n2 2\nPOINTS=1\n3 3\nOUTLINES=1\nCHAIN=4\n0123\nIMAGE="
    table = read(TWO.replace("IMAGE=", traced))
    assert cells(table) == CELLS and "skipped, in 1 of the 2" in table.notes[0]


@pytest.mark.parametrize(
    ("odd", "reason"),
    [
        ("LM=0\nCURVES=1\nPOINTS=1\n1 1", "no landmarks"),
        ("LM=2\n1 2\n3 4", "2 landmarks, not 3"),
        ("LM=3\n1 2\n3 4\n5", "5 coordinates after 'LM=3'"),
        ("LM=3\n1 2\n3 4\n5 6\nID=lost\n1 2\n3 4\n5 6", "12 coordinates"),
        ("LM=three\n1 2\n3 4\n5 6", "'LM=three'"),
        ("LM=" + "9" * 5000, "0 coordinates"),
        ("LM=3\n1 2\n3 inf\n5 6", "'inf' among"),
        ("LM=3\n1 2\n3 1e999\n5 6", "'1e999' among"),
    ],
)
def test_an_odd_record_is_left_out_and_named(read, odd, reason):
    table = read(f"{odd}\nIMAGE=/home/odd.png\n{TWO}")
    ((why, rows),) = table.broken.items()
    assert reason in why and rows.tolist() == [0] and "row 1 ('odd.png')" in table.notes[0]
    assert cells(table)[1:] == CELLS


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("LM3=1\n1 2 3\n", "three dimensions"),
        ("lm=2\n1 2 3\n4 5 6\n", "three dimensions"),
        ("span,weight\n1,2\n", "no line that starts with LM="),
        ("ID=0\n" + TWO, "'ID' before its first LM"),
        ("LM=0\nCURVES=1\nPOINTS=1\n1 1\n", "No record .* no landmarks"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(read, body, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(body)


def test_the_limits_hold(read, tmp_path):
    for body, limits in [
        (TWO * 3, {"max_rows": 5}),
        (TWO + "\n" * 1000, {"max_unpacked_bytes": 10_000}),
        (("LM=500\n" + "1 " * 1000 + "\n") * 2 + "LM=0\n" * 100, {"max_unpacked_bytes": 100_000}),
        ("LM=9000\n" + "1 2\n" * 9000, {}),
    ]:
        with pytest.raises(TooLarge):
            read(body, **limits)
    (tmp_path / "wide.tps").write_text(record(np.ones((200, 2)), COMMENT="a"))
    with pytest.raises(InvalidInput, match=r"400 features.*WINGSPAN_MAX_FEATURES"):
        wingspan.train(tmp_path / "wide.tps", label="COMMENT")


def test_a_damaged_file_is_read_or_refused_and_never_fails(read):
    rng, answered = random.Random(0), 0
    pieces = [*'\n\r\t ,.;=#-"\0é9e', "LM=", "LM3=", "NA", "-1", "CURVES=", "SCALE=", "ID=", "1e308", "٣"]
    for _ in range(1500):
        body = TWO * 2
        for _ in range(rng.randint(1, 6)):
            at = rng.randrange(len(body))
            body = body[:at] + rng.choice(pieces) * rng.randint(0, 2) + body[at + rng.randint(0, 4) :]
        with suppress(InvalidInput):
            table = read(body)
            values = np.array([table.column(at).floats() for at in range(2 * table.landmarks)])
            assert not np.isinf(values).any() and np.array_equal(
                np.isnan(values[::2]), np.isnan(values[1::2])
            )
            assert len(cells(table)) == len(table.row_numbers)
            answered += 1
    assert answered > 750


def test_a_training_s_literal_numbers_reach_the_reader_of_an_evaluation(tmp_path):
    def file(seed):
        wings, names = outlines(seed=seed)
        wings = wings - wings[:, :1] - 1  # so each starts at -1 -1, the usual mark of a missing landmark
        return tps_file(tmp_path / f"{seed}.tps", wings, [{"COMMENT": name} for name in names])

    model = wingspan.train(file(0), label="COMMENT", literal_numbers=True, missing="skip")
    found = model.evaluate(file(1))
    assert (found.rows, found.versions[0].accuracy) == (30, 1)


def test_a_missing_scale_costs_no_row_and_gets_one_note(tmp_path):
    wings, names = outlines()
    fields = [{"COMMENT": name} | ({"SCALE": 0.01} if row % 4 else {}) for row, name in enumerate(names)]
    file = tps_file(tmp_path / "wings.tps", wings, fields)
    unfilled = wingspan.train(file, label="COMMENT", missing="skip").version
    assert (unfilled.features[-1].name, unfilled.data.rows) == ("y6", len(wings))
    model = wingspan.train(file, label="COMMENT")
    version = model.version
    assert (version.features[-1].name, version.data.rows, version.data.filled) == ("SCALE", len(wings), 0)
    assert not any("Gaps" in note for note in version.notes)

    frame = pd.DataFrame(wings.reshape(len(wings), -1), columns=[each.name for each in version.features[:-1]])
    frame.to_csv(tmp_path / "plain.csv", index=False)
    for unscaled in (
        tps_file(tmp_path / "bare.tps", wings),
        frame,
        frame.to_dict("records"),
        tmp_path / "plain.csv",
    ):
        answers = model.predict(unscaled)
        assert (answers.label.tolist(), answers.filled, answers.error) == (names, None, None)
        assert len(answers.notes) == 1 and "no SCALE for 30" in answers.notes[0]
    fresh = (frame + 0.5).assign(COMMENT=names)
    assert model.evaluate(fresh).versions[0].accuracy == 1
    assert wingspan.train(fresh, add_to=model).version.data.rows == 2 * len(wings)
    assert model.predict([frame.iloc[0].to_dict(), {"SCALE": 0.01}]).unanswered.tolist() == [False, True]


@pytest.mark.parametrize("features", [{}, {"features": "x1:y4"}])
def test_a_version_takes_only_records_of_its_own_number_of_landmarks(tmp_path, features):
    wings, names = outlines()
    file = tps_file(tmp_path / "wings.tps", wings, [{"COMMENT": name} for name in names])
    wingspan.train(file, label="comment", **features).save(tmp_path / "model.json")
    model = wingspan.load(tmp_path / "model.json")
    longer = np.concatenate([wings, wings[:, :1]], axis=1)
    mixed = model.predict(tps_file(tmp_path / "mixed.tps", [longer[0], longer[1], wings[2]]))
    assert mixed.label.tolist() == [None, None, names[2]] and "7 landmarks, not 6" in mixed.error[0]
    with pytest.raises(InvalidInput, match="7 landmarks, not 6"):
        model.predict(tps_file(tmp_path / "longer.tps", longer))


def test_a_coordinate_is_a_placeholder_only_where_it_stands_out_in_its_row(tmp_path):
    wings, names = outlines()
    model = wingspan.train(tps_file(tmp_path / "a.tps", wings, [{"ID": name} for name in names]), label="ID")
    mirrored, marked = wings[0] * [-1, 1], wings[0].copy()
    mirrored += [-999, 0] - mirrored[0] * [1, 0]
    marked[0] = -999
    assert model.predict(tps_file(tmp_path / "b.tps", [mirrored, marked])).filled.tolist() == [
        None,
        ["x1", "y1"],
    ]


def test_with_no_labels_it_says_how_to_give_them(tmp_path):
    with pytest.raises(NoSuchColumn, match=r"--labels.*label=COMMENT"):
        wingspan.train(tps_file(tmp_path / "wings.tps", outlines()[0]))
