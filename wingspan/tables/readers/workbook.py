"""xlsx, xls and ods workbooks."""

import io
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from wingspan.arrays import Ints
from wingspan.errors import InvalidInput, listing, quote
from wingspan.schemas.limits import Limits
from wingspan.tables.cleaning.names import header_key, name_key, split_unit
from wingspan.tables.columns import ListColumn
from wingspan.tables.readers.archive import Merge, check_extent, inspect
from wingspan.tables.readers.header import TOP_ROWS, Header, find_header, number_columns, to_table, top_rows
from wingspan.tables.spec import DEFAULT_LABELS, ColumnSpec
from wingspan.tables.table import Table, check_columns, refusing_damage
from wingspan.tables.upload import Upload

_LISTED_SHEETS = 24


class _Sheet(NamedTuple):
    name: str
    cells: Any  # calamine's
    header: Header
    top: list[list[str]]


@refusing_damage("a workbook")
def read_workbook(upload: Upload, spec: ColumnSpec, limits: Limits) -> Table:
    body, ods_merges = inspect(upload.body, limits) if upload.body.startswith(b"PK") else (upload.body, None)
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(body))
    asked, header_row = upload.options.sheet, upload.options.header_row
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    names = [sheet.name for sheet in sheets]

    def load(name: str) -> _Sheet:
        cells = workbook.get_sheet_by_name(name, load_merged_cells=ods_merges is None)
        last_row, last_column = cells.end or (0, 0)
        check_columns(last_column + 1)
        check_extent(last_row + 1, last_column + 1, limits)
        top = top_rows(_columns(cells, TOP_ROWS + (header_row or 0)), header_row)
        return _Sheet(name, cells, find_header(top, spec, header_row), top)

    candidates = _matching(asked, names) if asked else visible or names
    if not spec.keys and len(candidates) > 1:
        candidates = [_likeliest(map(load, candidates), header_row)]
    sheet = _best(map(load, candidates))
    if spec.features and not asked and not sheet.header.complete:
        for name in names:
            if name not in visible and load(name).header.complete:
                raise InvalidInput(
                    f"Only the hidden sheet {quote(name)} has the needed columns. Read it with sheet=, or "
                    f"name the columns of {quote(sheet.name)} with features= and label=.",
                    code="ambiguous_sheet",
                )
    columns = _columns(sheet.cells, None)
    table = to_table(columns, len(columns[0].cells) if columns else 0, sheet.header, spec)
    merges = sheet.cells.merged_cell_ranges if ods_merges is None else ods_merges[sheet.name]
    table.merged = _by_column(merges, margin=sheet.cells.start[1] if columns else 0)
    table.sheets, table.sheet = visible or names, sheet.name
    return table


def _matching(asked: str, names: list[str]) -> list[str]:
    key = name_key(quote(asked))  # as a refusal offers it, which may have changed an apostrophe
    alike = [asked] if asked in names else [name for name in names if name_key(quote(name)) == key]
    if not alike:
        shown = listing(map(quote, names), len(names))
        raise InvalidInput(f"There is no sheet {quote(asked)}. The sheets are {shown}.", code="no_such_sheet")
    return alike


def _best(sheets: Iterator[_Sheet]) -> _Sheet:
    best = next(sheets)
    complete = [best.name] if best.header.complete else []
    for sheet in sheets:  # one at a time, since each may be large
        complete += [sheet.name] if sheet.header.complete else []
        best = sheet if sheet.header.score > best.header.score else best
    _require_one(complete)
    return best


def _likeliest(sheets: Iterator[_Sheet], header_row: int | None) -> str:
    """With no columns named: the longest table of numbers, if a training on them would read no other."""
    tops = [sheet._replace(cells=None) for sheet in sheets]

    def length(sheet: _Sheet) -> tuple[bool, int, bool]:
        filled = (any(map(str.strip, row)) for row in sheet.top[sheet.header.row + 1 :])
        longest_run = max((len(list(run)) for is_filled, run in groupby(filled) if is_filled), default=0)
        has_label = any(header_key(name) in DEFAULT_LABELS for name in sheet.header.names)
        return sheet.header.score[1] > 0, longest_run, has_label

    best = max(tops, key=length)
    features = list(map(split_unit, number_columns(best.top, best.header)))
    training = ColumnSpec(features, labelled=length(best)[-1])
    if features:
        _require_one([each.name for each in tops if find_header(each.top, training, header_row).complete])
    return best.name


def _require_one(fitting: list[str]) -> None:
    if len(fitting) > 1:
        choices = listing((f"sheet={quote(name)}" for name in fitting), len(fitting), _LISTED_SHEETS)
        raise InvalidInput(
            f"Several sheets have the needed columns. Choose one: {choices}.", code="ambiguous_sheet"
        )


def _columns(cells: Any, height: int | None) -> list[ListColumn]:
    """From the first row of the sheet, so that rows keep their numbers, and from its first used column."""
    rows = cells.to_python(skip_empty_area=False, nrows=height, preserve_errors=True, empty_as_none=True)
    # Not zip, whose iterator for each row keeps the garbage collector busy.
    columns = [[row[at] for row in rows] for at in range(cells.start[1], len(rows[0]))] if rows else []
    return [
        ListColumn(list(map(_shown, each)) if CellError in set(map(type, each)) else each) for each in columns
    ]


def _shown(cell: object) -> object:
    return cell.value if type(cell) is CellError else cell


def _by_column(merges: list[Merge], margin: int) -> dict[int, Ints]:
    ranges: dict[int, list[tuple[int, int]]] = {}
    for (first, column), (last, _) in sorted(merges):
        ranges.setdefault(column - margin, []).append((first + 1, last + 1))
    return {column: np.array(rows) for column, rows in ranges.items()}
