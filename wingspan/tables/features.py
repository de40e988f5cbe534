"""The features of a new model: named one by one, by a pattern or a range, or left to the format."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from wingspan.errors import InvalidInput, NoSuchColumn, listing, quote
from wingspan.schemas.landmarks import SCALE
from wingspan.schemas.limits import Limits
from wingspan.schemas.version import Feature
from wingspan.tables.cleaning.names import (
    column_features,
    find_optional,
    header_key,
    label_parts,
    name_key,
    names_an_id,
    split_unit,
)
from wingspan.tables.cleaning.numbers import holds_numbers
from wingspan.tables.readers import read_table
from wingspan.tables.spec import ColumnSpec, check_feature_count
from wingspan.tables.table import Table
from wingspan.tables.upload import Upload

_MOST_COLONS = 8  # in a range, whose ends may hold some too


def read_with_features(upload: Upload, spec: ColumnSpec, limits: Limits) -> tuple[Table, list[str]]:
    """The table, and a text for each feature as if the caller had named it."""

    def read(texts: Sequence[str]) -> Table:
        return read_table(upload, replace(spec, features=list(map(split_unit, texts))), limits)

    texts = list(map(str, spec.features))
    plain = [text for text in texts if not may_be_several(text)]
    table = read(plain)
    if not spec.names_features and table.default_features:
        texts = _default_features(table, spec.fills)
    elif plain != texts:
        roles = [*spec.label_choices, *label_parts(spec.label or ""), *spec.category_names]
        roles += filter(None, spec.named_roles.values())
        taken = {find_optional(table.header, name) for name in roles}.union(table.unnamed)

        def is_measurement(index: int) -> bool:
            name = table.header[index]
            is_free = index not in taken and not names_an_id(name)
            return is_free and holds_numbers(
                table.column(index), split_unit(name).unit, upload.options, table.separator
            )

        texts = expanded(texts, table.header, is_measurement)
    check_feature_count(len(texts) + len(spec.categories), limits)
    if table.header_row and not set(texts) <= set(plain):  # the names decide where its header and units are
        del table
        table = read(texts)
    return table, texts


def _default_features(table: Table, fills: bool) -> list[str]:
    """Where no gap is filled, a `SCALE` that some records lack would cost those records."""
    names = list(table.default_features)
    if not fills and SCALE in names and table.column(table.header.index(SCALE)).blank().any():
        names.remove(SCALE)
        table.notes.append(
            "Size does not count, since some records have no SCALE and missing=skip fills none."
        )
    return names


def may_be_several(text: str) -> bool:
    return "*" in text or ":" in text


def expanded(texts: Sequence[str], header: Sequence[str], is_wanted: Callable[[int], bool]) -> list[str]:
    """With the wanted columns of each pattern or range in its place. No column comes twice."""
    keys = list(map(header_key, header))
    columns = column_features(header)
    seen = {header_key(text) for text in texts if header_key(text) in keys}
    named = []
    for text in texts:
        asked = split_unit(text)
        if not may_be_several(text) or header_key(text) in keys:
            named.append(text)
            continue
        indices = list(filter(is_wanted, _range(asked.name, keys) or _matches(asked.name, keys)))
        if not indices:
            raise _no_match(text, header)
        if asked.unit:  # `* [mm]` picks the columns in mm, or else states the unit of those that match
            indices = [at for at in indices if columns[at].unit == asked.unit] or indices
        named += [
            str(Feature(columns[at].name, asked.unit)) if asked.unit else header[at].strip()
            for at in indices
            if keys[at] not in seen
        ]
        seen.update(keys[at] for at in indices)
    return named


def _range(text: str, keys: list[str]) -> range:
    """From the column before a colon to the one after it. Empty if they are not both there."""
    parts = text.split(":", _MOST_COLONS)
    for split in range(1, len(parts)):
        ends = [header_key(":".join(end)) for end in (parts[:split], parts[split:])]
        if all(end and end in keys for end in ends):
            first, last = sorted(map(keys.index, ends))
            return range(first, last + 1)
    return range(0)


def _matches(text: str, keys: list[str]) -> list[int]:
    """Only `*` is special, since names hold brackets and question marks."""
    pieces = (name_key(piece).strip("_.- ") for piece in text.split("*"))
    pattern = "*".join(pieces).replace("[", "[[]").replace("?", "[?]")
    return [at for at, key in enumerate(keys) if key and fnmatchcase(key, pattern)]


def _no_match(text: str, header: Sequence[str]) -> InvalidInput:
    names = [quote(name, 40) for name in header if name.strip()]
    return NoSuchColumn.saying(
        f"There is no column {quote(text)}, and as a pattern or a range it names no column of numbers.",
        f"The columns found are {listing(names, len(names), 12)}. Write a pattern as features='x*', and a "
        "range as features='x1:y20'.",
    )
