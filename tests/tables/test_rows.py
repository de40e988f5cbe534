"""Rows that are incomplete, or no specimens at all."""

import pytest

from wingspan.errors import InvalidInput
from wingspan.tables.load import SUMMARY

HEADER = "id,span,weight,label\n"
ROWS = "a,1.5,2,Bee\nb,2.5,3,Bee\nc,4,7,Moth\n"


@pytest.mark.parametrize(
    "row",
    ["Total,8,12,Moth", "Mean:,2.7,4,Moth", "Bee Total,4,5,Bee", "Max,4,7,Moth", "x,1,1,SD", "合計,8,12,全"],
)
def test_a_summary_is_not_trained_on_but_gets_an_answer(train, ask, row):
    specimens = train(HEADER + ROWS + row)
    assert (len(specimens.labels), specimens.notes) == (3, [f"Row 5 was left out: {SUMMARY}."])
    assert ask(HEADER + ROWS + row).errors == {}
    assert train(HEADER + ROWS + row, literal_labels=True).skipped == 0


@pytest.mark.parametrize("row", [",Total,12,", "x,#2.5,3,Bee", "x,# second night,,", ",Measured in May,,"])
def test_text_in_place_of_a_measurement_spoils_only_its_row(train, ask, row):
    assert train(HEADER + ROWS + row).row_numbers.tolist() == [2, 3, 4]
    assert list(ask(HEADER + ROWS + row).errors) == [3]


@pytest.mark.parametrize("captions", [["{} total"], ["Subtotal"], ["Mean", "SD", "Mean of {}"]])
def test_summaries_are_found_below_each_class(train, captions):
    lines = ["span,weight,label"]
    for label, size in [("A", 2), ("B", 1), ("C", 3)]:
        lines += [f"1,2,{label}"] * size + [f"9,9,{caption.format(label)}" for caption in captions]
    specimens = train("\n".join(lines))
    assert (specimens.classes, len(specimens.labels)) == (["A", "B", "C"], 6)


@pytest.mark.parametrize(
    "labels",
    [
        ["low", "mean", "high"] * 4,
        ["low", "high", "mean"] * 4,
        ["low"] * 4 + ["high"] * 4 + ["mean"] * 4,
        ["min", "mean", "max"] * 4,
        ["low", "mean", "max"] * 4,
        ["plain", "plain", "melanism partial", "melanism partial", "melanism total"],
        ["A", "A", "Total", "A", "B", "B"],
    ],
)
def test_anywhere_else_the_same_word_is_a_class(train, labels):
    specimens = train("span,weight,label\n" + "".join(f"1,2,{label}\n" for label in labels))
    assert [specimens.classes[label] for label in specimens.labels] == labels


@pytest.mark.parametrize("word", ["Max", "SD", "average", "Total count", "Total"])
@pytest.mark.parametrize("layout", ["{word},{cells}", "{cells},{word}"])
def test_a_word_in_an_unused_cell_is_no_caption_unless_the_numbers_agree(train, ask, word, layout):
    rows = [("by", "span,weight,label"), ("Ann", "1,2,A"), ("Ann", "2,5,A"), ("Bo", "7,1,B"), (word, "3,4,B")]
    body = "\n".join(layout.format(word=word, cells=cells) for word, cells in rows)
    assert (train(body).skipped, ask(body).errors) == (0, {})


def test_a_class_that_is_lost_is_named_first(train):
    specimens = train(HEADER + ",mm,g,\n" + ROWS + "d,1,1,\ne,,,Ant\nf,NA,,ant\nf,NA,,Ant\n")
    assert "lost" in specimens.notes[0] and "'Ant'" in specimens.notes[0]


def test_a_mark_in_an_unused_column_is_pointed_out(train):
    specimens = train(HEADER + ROWS + "#d,1,1,Bee\n")
    assert specimens.skipped == 0 and "# that starts row 5" in specimens.notes[0]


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
    assert sorted(specimens.notes) == [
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
