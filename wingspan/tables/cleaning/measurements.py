"""The measurements of a table: the one path by which training and predicting get their numbers."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from wingspan.arrays import Bools, Floats, Ints
from wingspan.errors import MAX_LISTED_CELLS, BadCell, InvalidInput, quote
from wingspan.schemas.options import FileOptions
from wingspan.schemas.version import Feature
from wingspan.tables.cleaning.coordinates import apart_from_their_shape, coordinate_positions, scale_position
from wingspan.tables.cleaning.left_out import LeftOut, naming_rows
from wingspan.tables.cleaning.long_tables import check_kinds, may_be_long, units_beside
from wingspan.tables.cleaning.names import factor_to, find_columns
from wingspan.tables.cleaning.numbers import Numbers, is_quantity, read_numbers
from wingspan.tables.cleaning.placeholders import Range, has_minus_one_twice, placeholders
from wingspan.tables.cleaning.summaries import BARE_CAPTION
from wingspan.tables.columns import texts_at
from wingspan.tables.table import Table, bad_cells
from wingspan.units import without_rounding_error

_REMARK = rf"^\s*#[^!?]*$|{BARE_CAPTION}"  # but `#REF!` and `#NAME?` are errors to be mended
_MAX_NOTES = 5
_SHARE_OF_SLIPS, _MOST_SLIPS = 0.25, 10_000  # of the rows. With more, the cause is in the table as a whole.


class Measurements:
    """Made in two steps, between which training leaves out the rows that are no specimens."""

    def __init__(
        self, table: Table, features: Sequence[Feature], options: FileOptions, label: int | None = None
    ) -> None:
        self._table, self._features, self._options = table, features, options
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

    def check_kinds_and_units(self, texts: Collection[int], is_trained: bool) -> None:
        """A unit that stands in another column becomes the feature's. The `texts` have other roles."""
        if not may_be_long(self._table.header):
            return
        features, rows = dict(zip(self.indices, self.columns, strict=True)), self.left_out.specimens
        check_kinds(self._table, features, rows, texts)
        units = units_beside(self._table, features, rows)
        for feature, (index, column) in zip(self._features, features.items(), strict=True):
            if index in units and (feature.unit or not is_trained):
                column.unit = units[index]

    def values(
        self, features: Sequence[Feature], ranges: Sequence[Range] | None, spare: int, by_row: bool = False
    ) -> Floats:
        """(rows, features + spare) in the features' units, with NaN for a gap. Spare columns are unset.

        With `by_row`, a cell that cannot be read costs only its row, if such cells are few.
        """
        table, left_out = self._table, self.left_out
        recurs = not ranges and has_minus_one_twice(column.values for column in self.columns)
        values = np.empty((len(table.row_numbers), len(features) + spare), order="F")
        for at, (feature, column) in enumerate(zip(features, self.columns, strict=True)):
            name = table.header[self.indices[at]]
            factor = factor_to(feature, name, column.unit)
            typed = column.values
            if not left_out.specimens.all():
                typed = np.where(left_out.specimens, typed, np.nan)
            with np.errstate(over="ignore"):
                np.multiply(typed, factor, out=values[:, at])
            if factor != 1:
                values[:, at] = without_rounding_error(values[:, at])
            if not self._options.literal_numbers:
                rows = placeholders(typed, factor, ranges[at] if ranges else None, recurs)
                if len(rows) and at in (shape := coordinate_positions(features)):
                    rows = apart_from_their_shape(rows, typed, [self.columns[each].values for each in shape])
                values[rows, at] = np.nan
                self.notes += self._on_placeholders(name, column, rows)
            self.notes += self._on_thousands(name, column)
        del self.notes[_MAX_NOTES:]
        if (unread := np.isinf(values[:, : len(features)])).any():
            if not (by_row and _are_slips(unread, values[:, : len(features)])):
                raise self._refusal(unread, training=ranges is None)
            self._leave_out_unread(unread)
        return values

    def leave_out_gaps(self, values: Floats, names: Sequence[str], fills: bool) -> None:
        """Rows with any gap or, where gaps are filled, those with no measurement."""
        gaps = np.isnan(values)
        if fills and len(self.columns) > 1:
            if (scale := scale_position(self._features)) is not None:
                gaps[:, scale] = True  # alone, it measures nothing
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

    def _leave_out_unread(self, unread: Bools) -> None:
        for index, column, bad in zip(self.indices, self.columns, unread.T, strict=True):
            rows = np.flatnonzero(bad)
            which = column.cells.take(rows).distinct()[1]
            order = np.argsort(which, kind="stable")
            for alike in (
                np.split(rows[order], np.flatnonzero(np.diff(which[order])) + 1) if len(rows) else ()
            ):
                reason = f"in {quote(self._table.header[index])}, {column.problem(alike[0])}"
                self.left_out.add(reason.removesuffix("."), alike)
        named = naming_rows(self._table.row_numbers[unread.any(axis=1)])
        self.notes.insert(0, f"There is no answer for {named}, where a cell cannot be read as a number.")

    def _refusal(self, unread: Bools, training: bool) -> InvalidInput:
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
        return bad_cells(cells, int(unread.sum()), advice)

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


def _are_slips(unread: Bools, values: Floats) -> bool:
    """Whether the bad cells are few, and no column has more of them than of numbers."""
    bad, numbers = unread.sum(axis=0), np.isfinite(values).sum(axis=0)
    is_few = np.logical_or.reduce(unread.T).sum() <= min(_SHARE_OF_SLIPS * len(values), _MOST_SLIPS)
    return bool(is_few and (bad <= np.maximum(numbers, 1)).all())
