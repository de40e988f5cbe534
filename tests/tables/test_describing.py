import pytest

DATA = [["S1", "Bee", 8.1, 102], ["S2", "Bee", 9.6, None], ["S3", "Moth", 9.1, 106], ["S4", "Moth", 7, 99]]
NAMES = ["ID", "Species", "Wing (mm)", "Mass (mg)"]
TOPS = {
    "plain": [NAMES],
    "a title of as many cells": [["Bee survey", "Oak Farm", "June 2026", "by net"], NAMES],
    "a block of facts": [["Site", "Oak", "Farm", "north"], ["Year", None, 2026], [], NAMES],
    "two rows": [["Title"], ["ID", "Species", "Measurements"], [None, None, *NAMES[2:]]],
    "an unnamed first column": [["Title"], [None, *NAMES[1:]]],
    "a row of units": [["ID", "Species", "Wing", "Mass"], [None, None, "mm", "(mg)"]],
}


@pytest.mark.parametrize("top", TOPS.values(), ids=TOPS)
@pytest.mark.parametrize("separator", [None, ",", ";", "\t"])
def test_it_finds_the_header_that_training_does(train, columns, workbook, top, separator):
    rows = [*top, *DATA, ["Total", None, 33.8, 307]]
    body = (workbook(Data=rows), ".xlsx")
    if separator:
        body = ("\n".join(separator.join(str(cell or "") for cell in row) for row in rows),)
    found = columns(*body)
    label, wing, mass = found.columns[-3:]
    assert (found.rows, label.name, wing.unit, mass.unit) == (4, "Species", "mm", "mg")
    specimens = train(*body, features=[wing.name], label=label.name, header_row=found.header_row)
    assert (
        specimens.values.tolist()
        == train(*body, features=["wing"]).values.tolist()
        == [[8.1], [9.6], [9.1], [7]]
    )


def test_it_tells_what_each_column_holds(columns):
    lines = [
        f"{n + 1};{'12' if n > 6 else 'lost'};{n % 4},5 mm;{-999 if n % 3 else 'NA' if n else 2};"
        for n in range(9)
    ]
    found = columns("\n".join(["No;Tag;Wing;Mass;Notes", *lines])).columns
    assert [(c.kind, c.unit, round(c.gaps, 2), c.distinct, c.counts_rows) for c in found] == [
        ("number", None, 0, 9, True),
        ("text", None, 0, 2, False),
        ("number", "mm", 0, 4, False),
        ("number", None, 0.89, 1, False),
        ("empty", None, 1, 0, False),
    ]
    assert found[2].examples == ["0,5 mm", "1,5 mm", "2,5 mm"]


def test_it_picks_a_sheet_or_takes_the_one_given(columns, workbook):
    body = workbook(About=[["Read me"]], Data=[["Title"], ["span", "label"], [1, "Bee"]])
    found = columns(body, ".xlsx")
    assert (found.sheets, found.sheet, found.rows) == (["About", "Data"], "Data", 1)
    assert columns(body, ".xlsx", sheet="About").sheet == "About"
