import pytest

from wingspan.errors import InvalidInput, TooLarge

CLEAN = "id,span,weight,label\n1,5.1,0.42,Käfer\n2,1234.5,-1.5,Moth\n3,3,12,Moth\n"
VALUES = [[5.1, 0.42], [1234.5, -1.5], [3.0, 12.0]]
SEMICOLONS = CLEAN.replace(",", ";")
FORMS = {
    "clean": CLEAN,
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16 with no byte order mark": CLEAN.encode("utf-16-le"),
    "set apart by spaces": CLEAN.replace(",", " "),
    "aligned with spaces": "  " + CLEAN.replace(",", " \t  ").replace("\n", "  \n "),
    "empty cells after the header": CLEAN.replace("label", "label,,")
    .replace("fer", "fer,,,,")
    .replace(",", "\t"),
    "starts like a bitmap": CLEAN.replace("id", "BM"),
    "starts like a song": CLEAN.replace("id", "ID3"),
    "Excel's Unicode text": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r", 1).replace("\n", "\r\n", 1),
    "no final line end": CLEAN.strip(),
    "semicolons": SEMICOLONS,
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "sep line": "sep=;\n" + SEMICOLONS,
    "all quoted": '"' + CLEAN.strip().replace(",", '","').replace("\n", '"\n"') + '"\n',
    "spaces": CLEAN.replace(",", " , "),
    "spaces around quotes": CLEAN.replace("\n2,", '\n"2, b" , ').replace("Moth", ' "Moth"'),
    "inch signs": CLEAN.replace("\n1,", '\n1" pin,').replace("\n3,", '\n3" pin,'),
    "a quoted word in a cell": CLEAN.replace("\n1,", '\n"big" one,'),
    "a cell of several lines": CLEAN.replace("\n1,", '\n"wet, torn,\nold, ""pale"", small",'),
    "title": "Weight and span; 2024\n\n" + CLEAN,
    "title wider than the table": "Exported,by,the,field,station,today\n" + CLEAN,
    "group names above": ",Size,,\n" + CLEAN,
    "header over two rows": CLEAN.replace("id,span,weight,label", "id,Size,,label\n,span,weight,"),
    "empty rows": "\n" + CLEAN.replace("\n2", "\n\n  \n,,,\n2") + ",,,\n\u00a0\n",
    "empty columns": "," + CLEAN.strip().replace("\n", ",,\n,") + ",,",
    "separator after each row": CLEAN.replace("r\n", "r,\n").replace("h\n", "h,\n"),
    "separator after one row": CLEAN.replace("Käfer", "Käfer,"),
    "separator after the header": CLEAN.replace("label", "label,"),
    "rare last column left off": CLEAN.replace("label", "label,notes").replace("Käfer", "Käfer,torn"),
    "common last column left off": CLEAN.replace("label", "label,notes")
    .replace("fer", "fer,a")
    .replace("5,Moth", "5,Moth,b"),
    "unused duplicate columns": CLEAN.replace("label", "label,id"),
    "typographic minus": CLEAN.replace("-", "−"),
    "starts like a zlib stream": CLEAN.replace("id", "x^2"),
}


@pytest.mark.parametrize("body", FORMS.values(), ids=FORMS)
def test_saved_and_typed_forms_read_like_the_clean_file(train, ask, body):
    specimens, queries = train(body), ask(body)
    assert specimens.values.tolist() == queries.values.tolist() == VALUES
    assert (specimens.classes, specimens.labels.tolist()) == (["Käfer", "Moth"], [0, 1, 1])
    assert (specimens.skipped, specimens.notes, queries.errors) == (0, [], {})


R_ROWS = [(2.87, 0.95, "Beetle"), (2.7, 0.82, 'Moth \\"b\\"'), (4.47, 1.48, "Big bug")]


@pytest.mark.parametrize("separator", " \t,;")
@pytest.mark.parametrize("names", [(1, 2, 3), ("S7", "S2", "S9")])
def test_rs_row_names_have_no_heading(train, ask, columns, separator, names):
    rows = [
        (f'"{name}"', f'"{label[:4]}"', span, mass)
        for name, (span, mass, label) in zip(names, R_ROWS, strict=True)
    ]
    body = "".join(
        separator.join(map(str, row)) + "\n" for row in [('"label"', '"span..mm."', '"weight"'), *rows]
    )
    specimens = train(body)
    assert specimens.values.tolist() == [[2.87, 0.95], [2.7, 0.82], [4.47, 1.48]]
    assert (specimens.classes, specimens.features[0].unit) == (["Beet", "Big", "Moth"], "mm")
    assert ask(body).values[:, 1].tolist() == [0.95, 0.82, 1.48]
    assert [column.name for column in columns(body).columns] == ["column 1", "label", "span..mm.", "weight"]


def test_rs_quotes_keep_spaces_and_quotes_inside(train):
    body = "span weight label\n" + "".join(f'{a} {b} "{label}"\n' for a, b, label in R_ROWS)
    assert train(body).classes == ["Beetle", "Big bug", 'Moth "b"']


def test_row_names_before_an_empty_last_column(train, ask):
    def body(names):
        rows = (
            f"{name}\t{a}\t{b}\t{label[0:3]}\t\n" for name, (a, b, label) in zip(names, R_ROWS, strict=True)
        )
        return "span\tweight\tlabel\tremark\n" + "".join(rows)

    assert train(body([1, 2, 3])).classes == ["Bee", "Big", "Mot"]
    assert ask(body([1, 2, 3])).values[:, 0].tolist() == [2.87, 2.7, 4.47]
    with pytest.raises(InvalidInput, match="may be a row name or its 'span'"):
        ask(body([3, 7, 8]))


@pytest.mark.parametrize("first", ["id", "Specimen ID"])
def test_a_separator_after_numbered_rows_moves_nothing(ask, first):
    body = f"{first},span,weight,legs\n1,5.1,0.4,6,\n2,5.2,0.5,6,\n3,5.3,0.6,6,\n"
    assert ask(body).values[:, 0].tolist() == [5.1, 5.2, 5.3]


def test_header_row_overrules_the_search(train):
    body = "span,weight,label\nfrom,to,kind\n" + CLEAN.replace("id,", "").replace("\n1,", "\n").replace(
        "\n2,", "\n"
    ).replace("\n3,", "\n")
    with pytest.raises(InvalidInput, match="Row 2"):
        train(body)
    assert train(body, header_row=3).values.tolist() == VALUES
    with pytest.raises(InvalidInput, match=r"no column 'span'.*'from', 'to'"):
        train(body, header_row=2)
    with pytest.raises(InvalidInput, match="only 6 rows"):
        train(body, header_row=7)


def test_rows_are_numbered_as_a_spreadsheet_shows_them(train):
    body = 'Title\n\nspan,weight,label,note\n1,2,A,"two\nlines"\n\n3,4,B,\n'
    assert train(body).row_numbers.tolist() == [4, 6]


@pytest.mark.parametrize(
    ("body", "rows"),
    [
        ("span,weight\n1.5,2.5\n5,1,0,42\n", "row 3,"),
        ("span,weight,notes\n1.5,2.5,\n5,1,0.4,\n", "row 3,"),
        ("span,weight,notes\n5,1,2,\n6,2,3,\n", "row 2, 3,"),
        ("span,weight\n1,5.1,0.4\n2,6.1,0.5\n", "row 2, 3,"),
    ],
    ids=["decimal commas", "into an empty column", "in every row", "row names with no header"],
)
def test_extra_cells_are_refused(ask, body, rows):
    with pytest.raises(InvalidInput, match=f"more cells .* {rows}"):
        ask(body)


@pytest.mark.parametrize(("last", "full", "short"), [("legs", "6", "6"), ("legs,notes", "6,old", "6,torn")])
def test_a_row_that_lost_a_cell_gets_no_answer(ask, last, full, short):
    queries = ask(f"span,weight,{last}\n5.1,0.4,{full}\n0.5,{short}\n5.2,0.6,{full}\n")
    assert queries.values.tolist() == [[5.1, 0.4], [0, 0], [5.2, 0.6]]
    assert "cells" in queries.errors[1]


@pytest.mark.parametrize(
    "rows",
    ['1,2,A,"torn\n3,4,B,\n', '1,2,A,"torn\n3,4,B,"old"\n', '1,2,A,"\n3,4,B,"\n', '1,2,"A,\n3,4,B",\n'],
    ids=["to the end", "to the next quoted cell", "ditto marks", "in the label"],
)
def test_a_quote_that_swallows_rows_is_refused(train, rows):
    with pytest.raises(InvalidInput, match="line 3 is not closed"):
        train("span,weight,label,notes\n5,6,C,\n" + rows)


def test_regular_quotes_are_kept_through_a_long_file(train):
    specimens = train("span,weight,label\n" + '1,2,"A, a"\n3,4,"B ""b"""\n' * 1500)
    assert (specimens.classes, len(specimens.labels)) == (["A, a", 'B "b"'], 3000)


def test_a_workbook_sent_as_csv_is_refused(train, workbook):
    with pytest.raises(InvalidInput, match="xlsx or Parquet"):
        train(workbook(Data=[["span"]]))


def test_one_wide_row_cannot_blow_up_a_long_file(train):
    with pytest.raises(TooLarge, match="WINGSPAN_MAX_UNPACKED_BYTES"):
        train("," * 10_000 + "\n" + CLEAN + "\n" * 10_000)
    with pytest.raises(TooLarge, match="at most 16,384"):
        train("," * 20_000 + "\n" + CLEAN)


def test_a_note_of_two_lines_between_numbers_is_one_row(ask):
    assert ask('id,span,note,weight,legs\n1,5.1,"torn\nwing",0.4,6\n').values.tolist() == [[5.1, 0.4]]
