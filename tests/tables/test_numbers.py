import pytest

from app.errors import InvalidInput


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
