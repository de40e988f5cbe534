"""xlsx workbooks."""

import io
import re
import zipfile

import fastexcel
import polars as pl

from app.errors import InvalidInput, listing, quote
from app.settings import Limits
from app.tables.formats import refusing_damage
from app.tables.grid import Grid, Header, check_columns, find_header, to_table, top_rows
from app.tables.merges import merged_rows
from app.tables.names import name_key
from app.tables.table import BYTES_PER_CELL, Table, Wanted, check_unpacked

# A cell with content. Cells that only carry a format close themselves, and take no memory.
_CELL = re.compile(rb"""<(?:\w+:)?c(?:\s(?:[^<>]*?\br\s*=\s*["']([A-Za-z]+)(\d+))?[^<>]*)?(?<!/)>""")
_ROW = re.compile(rb"""<(?:\w+:)?row\b(?:[^<>]*?\br\s*=\s*["'](\d+))?""")
_ERROR_TYPE = re.compile(rb"""t=["']e["'](?=[^<>]*>)""")
_TEXT_COUNT = re.compile(rb"(sst\s[^<>]*)uniqueCount")
_COPIES = 4  # Of each cell: fastexcel's, at twice the size, and ours as text and as a number.


@refusing_damage("an xlsx workbook")
def read_workbook(body: bytes, sheet: str | None, wanted: Wanted, limits: Limits) -> Table:
    body = _repack(body, limits)
    workbook = fastexcel.read_excel(body)
    names = workbook.sheet_names
    candidates = [sheet] if sheet in names else names
    if sheet and sheet not in names:
        candidates = [name for name in names if name_key(name) == name_key(sheet)]
    if not candidates:
        shown = listing(map(quote, names), len(names))
        raise InvalidInput(f"There is no sheet {quote(sheet)}. The sheets are {shown}.")

    best: tuple[Header, str, pl.DataFrame] | None = None
    complete = []
    for name in candidates:
        frame = _cells(workbook, name, "string").to_polars()
        header = find_header(top_rows(frame), wanted)
        complete += [name] if header.complete else []
        if best is None or header.score > best[0].score:
            best = header, name, frame
    if len(complete) > 1:
        shown = listing(map(quote, complete), len(complete))
        raise InvalidInput(f"Several sheets have the needed columns: {shown}. Choose one with sheet=.")
    assert best is not None
    _, name, frame = best
    numbers = _cells(workbook, name, "float")
    table = to_table(Grid(_with_all_digits(frame, numbers.to_polars())), wanted)
    if wanted.label_choices and b"mergeCell" in body:
        margin = numbers.selected_columns[0].absolute_index  # Empty columns on the left are not loaded.
        for letters, ranges in merged_rows(body, name).items():
            table.merged[_column_number(letters) - 1 - margin] = ranges
    table.sheets, table.sheet = names, name
    return table


def _cells(workbook: fastexcel.ExcelReader, name: str, kind: fastexcel.DType) -> fastexcel.ExcelSheet:
    sheet = workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes=kind)
    check_columns(sheet.width)
    return sheet


def _with_all_digits(texts: pl.DataFrame, numbers: pl.DataFrame) -> pl.DataFrame:
    """As text, fastexcel rounds numbers to nine decimals. As numbers, it makes 7 of `007` and 1 of TRUE."""
    columns = []
    for text, number in zip(texts, numbers, strict=True):
        rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
        columns.append(number.cast(pl.String).zip_with(rounded, text) if rounded.any() else text)
    return pl.DataFrame(columns)


def _repack(body: bytes, limits: Limits) -> bytes:
    """A copy with its size checked, and errors like `#DIV/0!` as text, where fastexcel would see a gap."""
    output = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(body)) as source, zipfile.ZipFile(output, "w") as copy:
        parts = {p.filename: p for p in source.infolist() if p.filename.lower().endswith((".xml", ".rels"))}
        check_unpacked(sum(part.file_size for part in parts.values()), "The workbook", limits)
        for name, part in parts.items():
            with source.open(part) as stream:
                xml = stream.read(part.file_size)  # No more than it declared.
            if b"sheetData" in xml:
                _check_extent(xml, limits)
                xml = _ERROR_TYPE.sub(b't="str"', xml)
            # fastexcel reserves room for as many texts as the file claims, and aborts if it cannot.
            copy.writestr(name, _TEXT_COUNT.sub(rb"\1claimed", xml) if b"uniqueCount" in xml else xml)
    return output.getvalue()


def _check_extent(xml: bytes, limits: Limits) -> None:
    """A sheet is loaded as a full rectangle, so one far cell in a tiny file can ask for terabytes."""
    rows, letters, unplaced = 0, set(), False
    for cell in _CELL.finditer(xml):
        if cell[1]:
            letters.add(cell[1])
            rows = max(rows, int(cell[2]))
        else:
            unplaced = True
    columns = max(map(_column_number, letters), default=0)
    if unplaced:  # A cell with no address follows the one before it.
        pieces = _ROW.split(xml)
        row = 0
        for number in pieces[1::2]:
            row = int(number) if number else row + 1
            rows = max(rows, row)
        columns += max(len(re.findall(rb"<(?:\w+:)?c[\s/>]", piece)) for piece in pieces[::2])
    what = f"A sheet that reaches row {rows:,} and column {columns:,}"
    check_unpacked(rows * columns * BYTES_PER_CELL * _COPIES, what, limits)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters.upper()[:-9:-1]))
