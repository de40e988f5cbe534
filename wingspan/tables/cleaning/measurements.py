"""The measurements of a table: the one path by which training and predicting get their numbers."""

from collections.abc import Iterator, Sequence

import numpy as np

from wingspan.arrays import Bools, Floats, Ints
from wingspan.errors import MAX_LISTED_CELLS, BadCell, InvalidInput, quote
from wingspan.schemas.options import FileOptions
from wingspan.schemas.version import Feature
from wingspan.tables.cleaning.left_out import LeftOut, naming_rows
from wingspan.tables.cleaning.names import factor_to, find_columns
from wingspan.tables.cleaning.numbers import Numbers, is_quantity, read_numbers
from wingspan.tables.cleaning.placeholders import Range, placeholders
from wingspan.tables.cleaning.summaries import BARE_CAPTION
from wingspan.tables.columns import texts_at
from wingspan.tables.table import Table, bad_cells

_REMARK = rf"^\s*#[^!?]*$|{BARE_CAPTION}"  # but `#REF!` and `#NAME?` are errors to be mended
_MAX_NOTES = 5


class Measurements:
    """Made in two steps, between which training leaves out the rows that are no specimens."""

    def __init__(
        self, table: Table, features: Sequence[Feature], options: FileOptions, label: int | None = None
    ) -> None:
        self._table, self._options = table, options
        matches = find_columns(table.header, features)
        self.indices = [match.index for match in matches]
        if label in self.indices:
            name = quote(table.header[label])
            raise InvalidInput(
                f"Column {name} is the label, so it cannot be a feature as well.", code="bad_option"
            )
        cells = [table.column(index) for index in self.indices]
        units = [match.unit for match in matches]
        self.columns, self.decimal_mark = read_numbers(cells, units, options, table.separator)
        self.notes: list[str] = []
        self.left_out = LeftOut(table.row_numbers)
        for reason, rows in table.broken.items():
            self.left_out.add(reason, rows, no_specimens=True)
        if table.from_file:
            self._leave_out_lines_of_text(label)

    def values(self, features: Sequence[Feature], ranges: Sequence[Range] | None, spare: int) -> Floats:
        """(rows, features + spare) in the features' units, with NaN for a gap. Spare columns are unset."""
        table, left_out = self._table, self.left_out
        values = np.empty((len(table.row_numbers), len(features) + spare), order="F")
        for at, (feature, column) in enumerate(zip(features, self.columns, strict=True)):
            name = table.header[self.indices[at]]
            factor = factor_to(feature, name, column.unit)
            typed = column.values
            if not left_out.specimens.all():
                typed = np.where(left_out.specimens, typed, np.nan)
            with np.errstate(over="ignore"):
                np.multiply(typed, factor, out=values[:, at])
            if not self._options.literal_numbers:
                nines = placeholders(typed, factor, ranges[at] if ranges else None)
                values[nines, at] = np.nan
                self.notes += self._on_placeholders(name, column, nines)
            self.notes += self._on_thousands(name, column)
        self._refuse_unread(np.isinf(values[:, : len(features)]), training=ranges is None)
        del self.notes[_MAX_NOTES:]
        return values

    def leave_out_gaps(self, values: Floats, names: Sequence[str], fills: bool) -> None:
        """Rows with any gap or, where gaps are filled, those with no measurement."""
        gaps = np.isnan(values)
        if fills and len(self.columns) > 1:
            self.left_out.add(
                "it has no measurement at all", np.logical_and.reduce(gaps.T[: len(self.columns)])
            )
        else:
            for name, column in zip(names[:1] if fills else names, gaps.T, strict=False):
                self.left_out.add(f"it has no value for {quote(name)}", column)

    def _leave_out_lines_of_text(self, label: int | None) -> None:
        """A repeat of the header, a comment or a footnote: text where the measurements would be."""
        table, unread = self._table, [np.isinf(column.values) for column in self.columns]
        rows = np.flatnonzero(np.logical_or.reduce(unread))
        if not len(rows):
            return
        used = {
            index: table.column(index).take(rows) for index in (*self.indices, label) if index is not None
        }
        for heading in table.headings:
            same = np.ones(len(rows), np.bool_)
            for index, column in used.items():
                texts, which = column.distinct()
                wanted = heading[index].strip()
                same &= np.array([text.strip() == wanted or not wanted for text in texts])[which]
            self.left_out.add(
                "it repeats the header",
                rows[same & any(heading[at] for at in self.indices)],
                no_specimens=True,
            )
        remarks = np.logical_or.reduce([used[index].matching(_REMARK) for index in self.indices])
        if len(used) > 1:
            filled = np.sum([~column.blank() for column in used.values()], axis=0)
            worded = np.logical_or.reduce([column.matching(r"\w\s+\w+\s+\w") for column in used.values()])
            remarks |= (filled == 1) & worded
        self.left_out.add(
            "it holds a comment or a caption in place of a measurement", rows[remarks], no_specimens=True
        )

    def _refuse_unread(self, unread: Bools, training: bool) -> None:
        if not unread.any():
            return
        names = [self._table.header[index] for index in self.indices]
        for name, column, bad in zip(names, self.columns, unread.T, strict=True):
            rows = np.flatnonzero(bad)
            is_text = len(rows) > max(np.isfinite(column.values).sum(), 1)
            if training and is_text and not any(map(is_quantity, column.problems)):
                advice = f"Column {quote(name)} holds text. To let it count, name it with categories=. "
                break
        else:
            advice = ""
        cells = [
            BadCell(int(self._table.row_numbers[row]), names[at], self.columns[at].problem(row))
            for row, at in np.argwhere(unread)[:MAX_LISTED_CELLS].tolist()
        ]
        raise bad_cells(cells, int(unread.sum()), advice)

    def _on_placeholders(self, name: str, column: Numbers, rows: Ints) -> Iterator[str]:
        if len(rows):
            yield (
                f"In {quote(name)}, {column.values[rows[0]]:.15g} is so far out that it was read as "
                f"missing: {naming_rows(self._table.row_numbers[rows])}. literal_numbers=true keeps it."
            )

    def _on_thousands(self, name: str, column: Numbers) -> Iterator[str]:
        if len(rows := column.thousands):
            (text,) = texts_at(column.cells, rows[:1])
            yield (
                f"In {quote(name)}, {quote(text.strip())} was read as {column.values[rows[0]]:.0f}, "
                f"going by the other cells: {naming_rows(self._table.row_numbers[rows])}. "
                f"decimal={'comma' if ',' in text else 'point'} reads it as a fraction."
            )
