"""Rows that are incomplete, or no specimens at all."""

import pytest

from app.errors import InvalidInput
from app.tables.labels import SUMMARY

HEADER = "id,span,weight,label\n"
ROWS = "a,1.5,2,Bee\nb,2.5,3,Bee\nc,4,7,Moth\n"


@pytest.mark.parametrize(
    "row",
    [
        "Total,8,12,",
        "Mean:,2.7,4,Moth",
        "Bee Total,4,5,Bee",
        ",Total,12,",
        "Max,4,7,Moth",
        ",8,12,",
        "合計,8,12,全",
    ],
)
def test_a_totals_row_is_no_specimen(train, ask, row):
    specimens = train(HEADER + ROWS + row)
    assert (len(specimens.labels), specimens.skipped) == (3, 1)
    assert specimens.notes == [f"Row 5 was left out: {SUMMARY}."]
    assert list(ask(HEADER + ROWS + row).errors) == [3]


def test_subtotals_are_found_between_the_rows(train):
    body = "span,weight,label\n1,2,A\n2,2,A\n3,4,A total\n5,6,B\n5,7,B\n10,13,B total\n"
    assert train(body).row_numbers.tolist() == [2, 3, 5, 6]
    assert train(HEADER + ROWS + "Mean,1,1,Moth\n" + ROWS).skipped == 1


@pytest.mark.parametrize("word", ["Max", "SD", "Sum", "average", "total", "Mean"])
def test_a_category_named_like_a_statistic_is_data(train, word):
    body = f"site,span,weight,label\nx,1,2,A\ny,1,2,A\n{word},3,4,{word}\n{word},3,5,{word}\n"
    assert train(body).skipped == 0


def test_a_row_of_units_gives_the_units(train, ask):
    body = HEADER + ",(mm),g,\n" + ROWS
    specimens = train(body)
    assert list(map(str, specimens.features)) == ["span [mm]", "weight [g]"]
    assert specimens.notes == ["Row 2 was read as the units of the columns."]
    assert ask(body).values[:, 0] == pytest.approx([0.15, 0.25, 0.4])


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("id,span [cm],weight,label\n,mm,g,\n" + ROWS, "says mm"),
        (HEADER + ",furlongs,g,\n" + ROWS, "Row 2, column 'span'"),
        (HEADER + ",mm,g,\n" + ROWS + HEADER + ",cm,g,\n" + ROWS, "Row 7, column 'span"),
        (HEADER + ROWS + "id,weight,span,label\n" + ROWS, "Row 5"),
        (HEADER + ROWS + "label,span,weight,id\n" + ROWS, "Row 5"),
    ],
)
def test_headings_that_disagree_are_refused(train, body, message):
    with pytest.raises(InvalidInput, match=message):
        train(body)


def test_repeated_headers_and_footers_are_left_out_and_named(train):
    specimens = train(HEADER + ROWS + HEADER + ROWS + "Measured in May\n")
    assert (specimens.classes, len(specimens.labels)) == (["Bee", "Moth"], 6)
    assert specimens.notes == [
        "Row 5 was left out: it repeats the header.",
        "Row 9 was left out: it has only 1 of the header's 4 cells.",
    ]


@pytest.mark.parametrize("missing", ["", " ", "NA", "n/a", "NaN", "null", "#N/A"])
def test_incomplete_rows_are_counted_or_kept_aligned(train, ask, missing):
    body = HEADER + f"x,{missing},1,Bee\ny,9,1,{missing}\n" + ROWS
    specimens, queries = train(body), ask(body)
    assert (specimens.skipped, specimens.row_numbers.tolist()) == (2, [4, 5, 6])
    assert specimens.values.tolist() == [[1.5, 2], [2.5, 3], [4, 7]]
    assert queries.values[:2].tolist() == [[0, 0], [9, 1]]
    assert queries.errors == {0: "This row has no answer because it has no value for 'span'."}


def test_a_row_with_every_measurement_missing_keeps_its_place(ask):
    queries = ask("span,weight\n1,2\n,\n\n3,4\n,\n")
    assert (queries.row_numbers.tolist(), list(queries.errors)) == ([2, 3, 5], [1])


@pytest.mark.parametrize("rows", ["", "a,,1,Bee\n", "\n,,,\n"])
def test_no_usable_row_is_refused(train, ask, rows):
    for read in (train, ask):
        with pytest.raises(InvalidInput, match="No row is usable"):
            read(HEADER + rows)


def test_notes_are_bounded(train):
    names = [f"x{i}" for i in range(40)]
    gaps = [",".join("" if i == gap else "1" for i in range(40)) + ",A" for gap in range(40)] * 30
    lines = [",".join([*names, "label"]), *gaps, "1," * 40 + "A", "2," * 40 + "B"]
    specimens = train("\n".join(lines), features=names)
    assert specimens.skipped == 1200
    assert len("".join(specimens.notes)) < 2000
    assert specimens.notes[-1].endswith("900.")
