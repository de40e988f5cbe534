"""A table of labels, joined to a table of specimens by a column that names them. Never by the rows' order."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from wingspan.arrays import Bools, Ints
from wingspan.errors import InvalidInput, listing, quote
from wingspan.schemas.options import FileOptions
from wingspan.tables.cleaning.ids import without_zeros
from wingspan.tables.cleaning.labels import Labels, read_spellings, spelling_key, tidy
from wingspan.tables.cleaning.names import header_key, name_key
from wingspan.tables.columns import Column, ListColumn, texts_at
from wingspan.tables.readers.tps import file_name
from wingspan.tables.spec import ColumnSpec
from wingspan.tables.table import Table

_NO_ROW = -1
_KEY_NAMES = ("image", "id")
_ENDING = re.compile(r"\.[A-Za-z][A-Za-z0-9]{1,4}$")  # but not the `.1` of `3e.1`
_ROW_NUMBERS = re.compile(r"x|index|row(names?|id|number)?|unnamed:\d+|\.*1")  # as R and pandas call them
_MOST_KEYS = 8  # columns of the specimens, each of which is tried against every column of the labels


class _Keys:
    """A column's cells in one form, by which they are compared."""

    def __init__(self, texts: Sequence[str | None], codes: Ints) -> None:
        self.texts, self.codes = texts, codes  # None is a gap.
        self.present = {texts[code] for code in np.flatnonzero(np.bincount(codes)).tolist()} - {None}

    def __iter__(self) -> Iterator[str | None]:
        return map(self.texts.__getitem__, self.codes.tolist())


class _Names:
    """A column that may name the specimens."""

    def __init__(self, index: int, column: Labels, usable: Bools) -> None:
        self.index, self.name = index, column.column
        codes = np.where(usable & ~column.gaps, column.codes, len(column.spellings))
        self.exact = _Keys([*map(tidy, column.spellings), None], codes)

    @cached_property
    def loose(self) -> _Keys:
        """Without a folder, an ending, letter case or a number's leading zeros."""
        return _Keys([text and _stem(text) for text in self.exact.texts], self.exact.codes)

    @cached_property
    def loose_where_unique(self) -> _Keys:
        """Two images of one name in different folders cannot be told apart by that name."""
        spellings = Counter(stem for _, stem in set(zip(self.exact.texts, self.loose.texts, strict=True)))
        return _Keys([stem if spellings[stem] == 1 else None for stem in self.loose.texts], self.exact.codes)


@dataclass
class _Join:
    own: _Names
    other: _Names
    rows: Ints  # For each specimen, its first row among the labels,
    repeats: list[tuple[int, int]]  # and any further rows of that name, each with the first.

    @cached_property
    def found(self) -> int:
        return int(np.count_nonzero(self.rows != _NO_ROW))

    def __str__(self) -> str:
        return f"{quote(self.own.name)} with {quote(self.other.name)}"


def join_labels(table: Table, labels: Table, spec: ColumnSpec, options: FileOptions) -> Table:
    """The table with the labels' columns. Of two that share a name, it keeps only a feature of its own."""
    usable = np.ones(len(labels.row_numbers), np.bool_)
    for rows in labels.broken.values():
        usable[rows] = False

    def read(index: int) -> Labels:
        return read_spellings(labels, index, options, usable)

    everywhere = np.ones(len(table.row_numbers), np.bool_)
    keys = [
        _Names(at, read_spellings(table, at, options, everywhere), everywhere)
        for at in _key_columns(table, labels, spec)
    ]
    others = (_Names(index, read(index), usable) for index in range(len(labels.header)))
    matches = (_match(own, other) for other in others for own in keys)
    joins = [join for join in matches if join and _is_no_accident(join, labels)]
    if not joins:
        raise _no_match(keys, labels)
    best = max(joins, key=lambda join: join.found)
    needed = spec.optional_keys.union(*spec.keys)
    for index, name in enumerate(labels.header):
        if header_key(name) in needed:
            _require_agreement(best, joins, read(index), labels)
    return _joined(table, labels, best, spec, read)


def _key_columns(table: Table, labels: Table, spec: ColumnSpec) -> list[int]:
    names = [*_KEY_NAMES, *([header_key(spec.id)] if spec.id else [])]
    if not table.landmarks:
        features = {header_key(feature.name) for feature in spec.features}
        names += [key for key in map(header_key, labels.header) if key and key not in features]
    own = {header_key(name): at for at, name in enumerate(table.header) if at not in table.unnamed}
    return [own[key] for key in dict.fromkeys(names) if key in own][:_MOST_KEYS]


def _without_folder(text: str) -> str:
    """Only a file has one. In an id such as `2024/001`, the first part counts."""
    return file_name(text) if _ENDING.search(text) else text


def _stem(text: str) -> str:
    return without_zeros(_ENDING.sub("", _without_folder(text)).strip().casefold())


def _match(own: _Names, other: _Names) -> _Join | None:
    """By the cells as they are, or else loosely, whichever finds more."""
    exact = _join_by(own, other, own.exact, other.exact)
    if exact and exact.found == len(exact.rows):
        return exact
    loose = _join_by(own, other, own.loose_where_unique, other.loose)
    return max(filter(None, (exact, loose)), key=lambda join: join.found, default=None)


def _join_by(own: _Names, other: _Names, keys: _Keys, others: _Keys) -> _Join | None:
    """None unless some are shared, and most of those stand in one row of the labels."""
    shared = keys.present & others.present
    first: dict[str | None, int] = {}
    repeats = []
    for row, key in enumerate(others if shared else ()):
        if key in shared and first.setdefault(key, row) != row:
            repeats.append((first[key], row))
    if 2 * len({row for row, _ in repeats}) >= len(first):
        return None
    return _Join(own, other, np.array([first.get(key, _NO_ROW) for key in keys]), repeats)


def _is_no_accident(join: _Join, labels: Table) -> bool:
    """Small numbers match by chance: tpsDig counts from 0 in each file, and R counts rows from 1."""
    own, other = join.own.loose.present, join.other.loose.present
    if not all(str(key).isdecimal() for key in own & other):
        return True
    shared, fewer = len(own & other), min(len(own), len(other))
    is_index = join.other.index in labels.unnamed or _ROW_NUMBERS.fullmatch(name_key(join.other.name))
    if is_index or 2 * shared <= fewer:
        return False
    numbers = [[float(key) for key in keys if key and key.isdecimal()] for keys in (own, other)]
    if not any(max(each) <= 2 * len(each) for each in numbers):  # such as a museum's, and no mere count
        return True
    is_in_step = shared == fewer or min(numbers[0]) == min(numbers[1])  # and not from 0 against from 1
    return is_in_step and shared == join.found


def _require_agreement(best: _Join, joins: Sequence[_Join], column: Labels, labels: Table) -> None:
    """No specimen may get two values of a column that counts."""
    values = column.numbered_but_gaps(spelling_key)

    def both(one: int, other: int) -> str:
        texts = " and ".join(quote(column.text_at(row) or "") for row in (one, other))
        numbers = " and ".join(str(labels.row_numbers[row]) for row in (one, other))
        return f"rows {numbers} of the labels, whose {quote(column.column)} is {texts}"

    for first, row in best.repeats:
        if values[first] != values[row]:
            raise InvalidInput(
                f"{quote(list(best.other.exact)[first])} matches {both(first, row)}. Keep only one of them.",
                code="unmatched_labels",
            )
    for join in joins:
        differs = (best.rows != _NO_ROW) & (join.rows != _NO_ROW) & (values[best.rows] != values[join.rows])
        if 2 * join.found > best.found and differs.any():
            row = differs.argmax()
            raise InvalidInput(
                f"The labels can be joined in two ways that disagree: {best}, or {join}. The first specimen "
                f"that they differ on gets {both(best.rows[row], join.rows[row])}. Remove the wrong column "
                "from the labels.",
                code="unmatched_labels",
            )


def _joined(
    table: Table, labels: Table, join: _Join, spec: ColumnSpec, read: Callable[[int], Labels]
) -> Table:
    own_keys = list(map(header_key, table.header))
    protected = {own_keys[join.own.index], *(header_key(feature.name) for feature in spec.features)}
    protected.update(map(header_key, table.default_features))
    protected.intersection_update(own_keys)
    added = [
        at for at, name in enumerate(labels.header) if name.strip() and header_key(name) not in protected
    ]
    names = [labels.header[at] for at in added]

    def column(position: int) -> Column:
        spelled = read(added[position])
        codes = np.where(join.rows == _NO_ROW, len(spelled.spellings), spelled.codes[join.rows])
        return ListColumn.of([*spelled.spellings, ""], codes)

    replaced = set(map(header_key, names))
    joined = table.without_columns({at for at, key in enumerate(own_keys) if key in replaced})
    unmatched = np.flatnonzero(join.rows == _NO_ROW)
    return replace(
        joined.with_columns(names, column),
        broken=table.broken | ({"the labels have no row for it": unmatched} if spec.labelled else {}),
        notes=[
            *table.notes,
            *_notes(table, join, unmatched),
            *(f"In the labels: {note}" for note in labels.notes),
        ],
        separator=labels.separator if table.landmarks else table.separator,
    )


def _notes(table: Table, join: _Join, unmatched: Ints) -> Iterator[str]:
    yield f"The labels were joined by matching {join}, which found {join.found:,} of {len(join.rows):,} rows."
    if len(unmatched):
        texts = texts_at(table.column(join.own.index), unmatched[:10])
        shown = (
            f"row {table.row_numbers[row]} ({quote(_without_folder(text), 40)})"
            for row, text in zip(unmatched, texts, strict=False)
        )
        yield f"These have no row among the labels: {listing(shown, len(unmatched))}."


def _no_match(keys: Sequence[_Names], labels: Table) -> InvalidInput:
    examples = [
        f"{quote(key.name)}, such as {quote(example[-40:])}"
        for key in keys
        if (example := next(filter(None, key.exact), None))
    ]
    cause = (
        f"No column of the labels matches {', or '.join(examples)}, one to one."
        if examples
        else "The specimens have no ID, no IMAGE and no column of the labels to be matched by."
    )
    names = [quote(name, 30) for name in labels.header if name.strip()]
    return InvalidInput(
        f"{cause} The labels' columns are {listing(names, len(names))}. Give both tables a column that names "
        "each specimen, since the order of rows is never used.",
        code="unmatched_labels",
    )
