"""JSON that is laid out by columns, as pandas and R write it, turned into samples."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import islice
from typing import Any

from wingspan.errors import InvalidInput, quote
from wingspan.tables.cleaning.names import header_key
from wingspan.tables.table import MAX_COLUMNS

SPLIT = '{"columns": ["wing_span", "weight"], "data": [[5.1, 0.42]]}'


def from_columns(document: dict[str, Any], wanted: Sequence[set[str]]) -> list[Any] | None:
    """None if the document has no such layout. `wanted` are the keys of a `ColumnSpec`."""
    if document.keys() == {"schema", "data"} and type(document["data"]) is list:  # pandas' orient="table"
        return document["data"]
    kinds = set(map(type, document.values()))
    if kinds == {list} and document.keys() - {"index"} == {"columns", "data"}:
        return _from_split(document["columns"], document["data"])
    if kinds == {list}:
        first = next(iter(document))
        for name, cells in document.items():
            if len(cells) != len(document[first]):
                raise InvalidInput(
                    f"Column {quote(name)} has {len(cells):,} values and {quote(first)} has "
                    f"{len(document[first]):,}. Give each a value for every row, with null for a gap.",
                    code="bad_json",
                )
        return [dict(zip(document, row, strict=True)) for row in zip(*document.values(), strict=True)]
    if kinds == {dict}:
        return list((document if _is_by_row(document, wanted) else _transposed(document)).values())
    return None


def _transposed(columns: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    by_index: dict[str, dict[str, Any]] = {}
    for name, cells in columns.items():
        for index, cell in cells.items():
            by_index.setdefault(index, {})[name] = cell
    return by_index


def _is_by_row(document: dict[str, dict[str, Any]], wanted: Sequence[set[str]]) -> bool:
    """As under pandas' orient="index": the inner keys are more like the names of columns than the outer."""

    def likeness(names: Collection[str]) -> tuple[int, bool]:
        keys = set(map(header_key, islice(names, MAX_COLUMNS)))
        return sum(not keys.isdisjoint(choices) for choices in wanted), not all(map(str.isdigit, names))

    return likeness(next(iter(document.values()))) > likeness(document)


def _from_split(columns: list[Any], rows: list[Any]) -> list[dict[str, Any]]:
    names = list(map(str, columns))
    for name, count in Counter(names).items():
        if count > 1:
            raise InvalidInput(
                f'The name {quote(name)} is in "columns" twice. Rename or remove one.',
                code="ambiguous_column",
            )
    for number, row in enumerate(rows, 1):
        if type(row) is not list or len(row) != len(names):
            raise InvalidInput(
                f'Row {number} of "data" is no list of {len(names)} values, as in {SPLIT}.', code="bad_json"
            )
    return [dict(zip(names, row, strict=True)) for row in rows]
