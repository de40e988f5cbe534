import io
import re
import zipfile
from datetime import date, time

import pytest

from tests.samples import own_cells
from wingspan.errors import InvalidInput, TooLarge

HEADER = ["span", "weight", "label"]
ROWS = [HEADER, [1.5, 2, "Bee"], [3, 4, "Moth"]]


def rewritten(body, change, part="worksheets"):
    output = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(body)) as source,
        zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as copy,
    ):
        for name in source.namelist():
            copy.writestr(name, change(source.read(name)) if part in name else source.read(name))
    return output.getvalue()


def test_titles_merged_cells_and_empty_margins(train, workbook):
    def merge(book, sheet):
        sheet.merge_range("B3:D3", "Survey")
        sheet.merge_range("D5:D6", "label")

    rows = [[]] * 4 + [
        [None, "Size"],
        [None, "span", "weight"],
        [None, 1.5, 2, "Bee"],
        [],
        [None, 3, 4, "Moth"],
    ]
    specimens = train(workbook(merge, Data=rows), ".xlsx")
    assert (specimens.values.tolist(), specimens.row_numbers.tolist()) == ([[1.5, 2], [3, 4]], [7, 9])


@pytest.mark.parametrize("margin", [0, 27])
def test_a_merged_label_names_every_row_that_it_spans(train, workbook, margin):
    def merge(book, sheet):
        sheet.merge_range(0, margin, 1, margin, "label")
        for first, last, label in [(7, 8, 2), (2, 5, "Bee")]:
            sheet.merge_range(first, margin, last, margin, "")
            sheet.write(first, margin, label)
        sheet.merge_range(9, margin + 2, 10, margin + 2, "")  # Perhaps one weighing of both.
        sheet.write(9, margin + 2, 7)
        book.get_worksheet_by_name("About").merge_range(5, margin, 6, margin, "Of another sheet")

    rows = [[], [None, "span", "weight"], *([None, number, 1] for number in range(3, 14))]
    rows[4] = []
    rows[9][0] = rows[10][0] = "Moth"
    rows[10][2] = None
    body = workbook(merge, About=[], **{"Bees & <moths>": [[None] * margin + row for row in rows]})
    specimens = train(body, ".xlsx")
    labels = [specimens.classes[label] for label in specimens.labels]
    named = dict(zip(specimens.row_numbers.tolist(), labels, strict=True))
    assert named == {3: "Bee", 4: "Bee", 6: "Bee", 8: "2", 9: "2", 10: "Moth"}
    assert specimens.values[:, 0].tolist() == list(named)


def test_mixed_columns_keep_every_digit_and_every_code(train, workbook):
    rows = [HEADER, [1.23456789012e-10, "2.5", "007"], [1 / 3, 4, 2], ["7", "1,5", "1.10"], [1, "NA", 2]]
    specimens = train(workbook(Data=rows), ".xlsx")
    assert specimens.values.tolist() == [[1.23456789012e-10, 2.5], [1 / 3, 4], [7, 1.5]]
    assert (specimens.classes, specimens.skipped) == (["007", "1.10", "2"], 1)


@pytest.mark.parametrize(("cell", "shown"), [(True, "true"), (date(2024, 5, 1), "2024-05-01")])
def test_booleans_and_dates_are_no_measurements(train, workbook, cell, shown):
    with pytest.raises(InvalidInput, match=f"Row 4, column 'span': '{shown}"):
        train(workbook(Data=[*ROWS, [cell, 1, "Bee"]]), ".xlsx")


def test_formulas_give_their_saved_result(train, workbook):
    def with_result(value):
        def add(book, sheet):
            sheet.write_formula("A4", "=B2/B9", None, value)

        return workbook(add, Data=[*ROWS, [None, 1, "Bee"]])

    assert train(with_result(2.25), ".xlsx").values[2, 0] == 2.25
    assert train(with_result("#N/A"), ".xlsx").skipped == 1
    with pytest.raises(InvalidInput, match="Row 4, column 'span': '#DIV/0!'"):
        train(with_result("#DIV/0!"), ".xlsx")


def test_the_sheet_with_the_columns_is_used(train, workbook):
    def add_chart(book, sheet):
        chart = book.add_chart({"type": "line"})
        chart.add_series({"values": "=Data!$A$2:$A$3"})
        book.add_chartsheet().set_chart(chart)

    body = workbook(add_chart, Empty=[], About=[["span", "tip to tip"]], Data=ROWS)
    assert train(body, ".xlsx").classes == ["Bee", "Moth"]


def test_several_such_sheets_need_a_choice(train, workbook):
    body = workbook(May=ROWS, June=[*ROWS, [5, 6, "Ant"]])
    with pytest.raises(InvalidInput, match="sheet='May', sheet='June'"):
        train(body, ".xlsx")
    with pytest.raises(InvalidInput, match=r"no sheet 'July'.*'May', 'June'"):
        train(body, ".xlsx", sheet="July")
    assert train(body, ".xlsx", sheet="june").classes == ["Ant", "Bee", "Moth"]


@pytest.mark.parametrize("declared", [b"A1:C3", b"A1:XFD3", b"A1:C1048576", b"A1:XFD1048576"])
def test_a_far_cell_is_refused_whatever_the_sheet_declares(train, workbook, declared):
    body = workbook(lambda book, sheet: sheet.write("XFD1048576", 1), Data=ROWS)
    with pytest.raises(TooLarge, match=r"row 1,048,576.*WINGSPAN_MAX_UNPACKED_BYTES"):
        train(rewritten(body, lambda xml: xml.replace(b"A1:XFD1048576", declared)), ".xlsx")


def test_a_far_format_is_harmless(train, workbook):
    body = workbook(
        lambda book, sheet: sheet.write_blank("XFD1048576", None, book.add_format({"bold": 1})), Data=ROWS
    )
    assert train(body, ".xlsx").classes == ["Bee", "Moth"]


def test_cells_without_addresses_are_read_and_measured(train, workbook):
    def strip(xml):
        return re.sub(rb'<c r="\w+"', b"<c", xml)

    assert train(rewritten(workbook(Data=ROWS), strip), ".xlsx").classes == ["Bee", "Moth"]
    sparse = workbook(lambda book, sheet: sheet.write_row(50_000, 0, [1] * 1000), Data=ROWS)
    with pytest.raises(TooLarge, match="row 50,001"):
        train(rewritten(sparse, strip), ".xlsx")


def test_the_unpacked_size_is_limited(train, workbook):
    body = rewritten(workbook(Data=ROWS), lambda xml: xml + b" " * 2_000_000)
    with pytest.raises(TooLarge, match="WINGSPAN_MAX_UNPACKED_BYTES"):
        train(body, ".xlsx", max_unpacked_bytes=1_000_000)


def test_a_false_count_of_texts_is_ignored(train, workbook):
    def inflate(xml):
        return re.sub(rb'uniqueCount="\d+"', b'uniqueCount="40000000000"', xml)

    assert train(rewritten(workbook(Data=ROWS), inflate, "sharedStrings"), ".xlsx").classes == ["Bee", "Moth"]


def test_a_hidden_sheet_is_read_only_by_name(train, workbook):
    def hide(book, sheet):
        sheet.hide()

    assert train(workbook(hide, New=ROWS, Old=[*ROWS, [5, 6, "Ant"]]), ".xlsx").classes == ["Bee", "Moth"]
    body = workbook(hide, New=[["length", "mass", "label"], *ROWS[1:]], Old=ROWS)
    with pytest.raises(InvalidInput, match=r"hidden sheet 'Old'.*sheet="):
        train(body, ".xlsx")
    assert train(body, ".xlsx", sheet="Old").classes == ["Bee", "Moth"]


def test_a_number_stays_a_number_beside_text_with_a_decimal_comma(ask, workbook):
    body = workbook(Data=[HEADER, [1.125, 2, "Bee"], ["0,4", 3, "Bee"]])
    assert ask(body, ".xlsx").values[:, 0].tolist() == [1.125, 0.4]


@pytest.mark.parametrize("suffix", [".xlsx", ".xls", ".ods"])
def test_what_libreoffice_saves(train, ask, workbook, resaved, suffix):
    def decorate(book, sheet):
        sheet.merge_range("D4:D5", "Bee")
        sheet.write_formula("C7", "=1/0", None, "#DIV/0!")
        for row in (3, 4, 5):
            sheet.write_datetime(row, 4, time(9, 30), book.add_format({"num_format": "hh:mm"}))
            sheet.write_datetime(row, 5, date(2024, 5, 1), book.add_format({"num_format": "yyyy-mm-dd"}))
        book.get_worksheet_by_name("Data").activate()
        book.get_worksheet_by_name("Old").hide()

    rows = [["Survey"], [], ["id", *HEADER, "at", "on"], ["007", 1.5, 2], [8, 1.5, 1.5], [9, 0.1, 4, "Käfer"]]
    body = resaved(workbook(decorate, Old=ROWS, Data=[*rows, [10, 1, None, "Bee"]]), suffix)
    with pytest.raises(InvalidInput, match="Row 7, column 'weight': '#DIV/0!'"):
        train(body, suffix)
    specimens = train(body, suffix, na=["#DIV/0!"])
    assert specimens.values[:3].tolist() == [[1.5, 2], [1.5, 1.5], [0.1, 4]]
    assert [specimens.classes[label] for label in specimens.labels[:3]] == ["Bee", "Bee", "Käfer"]
    answered = own_cells(ask(body, suffix, keep_cells=True, na=["#DIV/0!"])).decode("utf-8-sig")
    assert answered.splitlines()[1] == "007,1.5,2,Bee,09:30,2024-05-01"


def test_an_ods_of_repeated_cells_is_refused_before_it_is_loaded(train, workbook, resaved):
    def repeat(xml):
        xml = xml.replace(b"<table:table-row ", b'<table:table-row table:number-rows-repeated="300000" ', 2)
        return xml.replace(b"-cell office", b'-cell table:number-columns-repeated="99" office')

    with pytest.raises(TooLarge, match="WINGSPAN_MAX_UNPACKED_BYTES"):
        train(rewritten(resaved(workbook(Data=ROWS), ".ods"), repeat, "content.xml"), ".ods")
