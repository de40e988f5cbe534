import numpy as np
import pytest

from wingspan.errors import InvalidInput


def table(separator, spans, weights):
    rows = [("span", "weight"), *zip(spans, weights, strict=True)]
    return "\n".join(separator.join(f'"{cell}"' for cell in row) for row in rows)


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("-0.5", -0.5),
        ("+.5", 0.5),
        ("1.5E-3", 0.0015),
        ("1,5e3", 1500),
        ("−2", -2),
        ("１２．５", 12.5),
        ("\u00a07 ", 7),
        ("0,125", 0.125),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1\u202f234,5", 1234.5),
        ("1'234.5", 1234.5),
        ("1,234,567", 1234567),
    ],
)
@pytest.mark.parametrize("separator", ",;\t")
def test_numbers_with_one_reading(ask, separator, text, number):
    assert ask(table(separator, [text], ["1"])).values[0, 0] == number


@pytest.mark.parametrize(
    "text",
    ["big", "TRUE", "inf", "1e999", "5 mm", "<0.1", "3-4", "12%", "10²", "1_0", "1,2,3", "1.2.2024", "#REF!"],
)
def test_anything_else_is_refused_with_row_and_column(ask, text):
    with pytest.raises(InvalidInput, match="Row 3, column 'span'") as refusal:
        ask(table(",", ["1", text], ["1", "2"]))
    assert [(cell.row, cell.column) for cell in refusal.value.cells] == [(3, "span")]


@pytest.mark.parametrize(
    ("separator", "spans", "weights", "first"),
    [
        (",", ["1.234", "2.345"], ["1", "2"], 1.234),
        ("\t", ["1.234", "2.345"], ["1", "2"], 1.234),
        (";", ["1,234", "2,345"], ["1", "2"], 1.234),
        (";", ["1.234", "2.345"], ["1.5", "2"], 1.234),
        (",", ["1,234", "2,5"], ["1", "2"], 1.234),
        (",", ["1,234", "950"], ["1.5", "2"], 1234),
        (",", ["1,234", "2,345.5"], ["1", "2"], 1234),
        (";", ["1.234", "950"], ["1,5", "2"], 1234),
    ],
)
def test_the_table_settles_three_digits_after_a_mark(ask, separator, spans, weights, first):
    assert ask(table(separator, spans, weights)).values[0, 0] == first


@pytest.mark.parametrize(
    ("separator", "spans", "weights"),
    [
        (",", ["1,234", "950"], ["1", "2"]),
        (",", ["1,234", "2.5"], ["1", "2"]),
        (";", ["1.234", "950"], ["1", "2"]),
        (";", ["1.234", "2,5"], ["1", "2"]),
        (";", ["1,234", "950"], ["1.5", "2"]),
        ("\t", ["1.234", "950"], ["1,5", "2"]),
    ],
)
def test_what_the_table_does_not_settle_is_refused(ask, separator, spans, weights):
    with pytest.raises(InvalidInput, match=r"Row 2, column 'span': '1.234' is ambiguous"):
        ask(table(separator, spans, weights))


def test_many_bad_cells_are_counted_and_few_listed(ask):
    with pytest.raises(InvalidInput) as refusal:
        ask("span,weight\n" + "big,heavy\n" * 5000)
    assert refusal.value.total == 10_000
    assert [cell.row for cell in refusal.value.cells] == sorted([*range(2, 12)] * 2)


@pytest.mark.parametrize(
    ("body", "suffix"),
    [("span [km],weight\n1e308,1", ".csv"), ('{"span [km]": 1e308, "weight": 1}', ".json")],
)
def test_a_conversion_cannot_overflow(ask, body, suffix):
    with pytest.raises(InvalidInput, match="too large"):
        ask(body, suffix)


def labelled(spans):
    return "span,weight,label\n" + "".join(f'"{span}",1.5,{"AB"[at % 2]}\n' for at, span in enumerate(spans))


def test_a_thousands_mark_is_noted_and_decimal_settles_it(train):
    body = labelled(["1,125", "950"])
    guessed = train(body)
    assert guessed.values[0, 0] == 1125 and "decimal=comma" in guessed.notes[0]
    for decimal, number in [("comma", 1.125), ("point", 1125)]:
        told = train(body, decimal=decimal)
        assert (told.values.tolist(), told.notes) == ([[number, 1.5], [950, 1.5]], [])


@pytest.mark.parametrize("nines", ["-99", "-999", "-9999.0", "9999", "-99.9"])
def test_a_far_run_of_nines_is_missing(train, nines):
    body = labelled([12, nines, 250, 31])
    specimens = train(body)
    assert np.nanmax(np.abs(specimens.values)) == 250
    assert any("row 3" in note and "literal_numbers=true" in note for note in specimens.notes)
    assert train(body, literal_numbers=True).values[1, 0] == float(nines)


@pytest.mark.parametrize("spans", [[80, 99, 60], [400, 999, 850], [-120, -99, 30], [1, 998, 2], [99, 99]])
def test_other_nines_and_other_far_values_are_numbers(train, spans):
    assert train(labelled(spans)).values[:, 0].tolist() == spans


def test_predicting_judges_nines_by_the_models_range_in_its_unit(ask):
    assert ask("span [mm],weight\n99,1\n").values.tolist() == [[9.9, 1]]
    assert "literal_numbers" in ask("span,weight\n99,1\n1,1\n").notes[0]


def test_zeros_are_values_and_a_note_offers_na(train):
    body = labelled([0.5, 0, 2, "0.0", "n.d.", 3])
    noted = train(body, na=["N.D."])
    assert np.count_nonzero(noted.values == 0) == 2 and "na=0" in noted.notes[-1]
    assert not (train(body, na=["0", "n.d."]).values == 0).any()
    assert train(labelled([0, 1, 2, 6])).notes == []


@pytest.mark.parametrize(
    "spans", [["51 mm", "6,5mm", "", "7 MM"], ["51 millimetres", "6.5 mm.", "NA", "7 mm"]]
)
def test_a_unit_in_every_cell_is_the_columns(train, ask, spans):
    assert train(labelled(spans)).features[0].unit == "mm"
    assert ask(labelled(spans)).values[[0, 1, 3], 0] == pytest.approx([5.1, 0.65, 0.7])


def test_a_unit_in_some_cells_must_be_the_headers(ask):
    assert ask("span (mm),weight\n50 mm,1\n60,1\n").values[:, 0].tolist() == [5, 6]
    for body in ("span (cm),weight\n50 mm,1\n60 mm,1\n", "span,weight\n50 mm,1\n6 cm,1\n"):
        with pytest.raises(InvalidInput, match=r"Row 2, column 'span.*unit"):
            ask(body)


def test_a_column_of_text_points_to_categories(train):
    with pytest.raises(InvalidInput, match=r"'span' holds text.*categories="):
        train(labelled("FMFM"))
