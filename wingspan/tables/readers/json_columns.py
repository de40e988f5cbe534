"""JSON that is laid out by columns, as pandas and R write it, turned into samples."""

from collections import Counter
from typing import Any

from wingspan.errors import InvalidInput, quote

SPLIT = '{"columns": ["wing_span", "weight"], "data": [[5.1, 0.42]]}'


def from_columns(document: dict[str, Any]) -> list[dict[str, Any]] | None:
    """None if the document has no such layout."""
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
        by_index: dict[str, dict[str, Any]] = {}
        for name, cells in document.items():
            for index, cell in cells.items():
                by_index.setdefault(index, {})[name] = cell
        return list(by_index.values())
    return None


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
