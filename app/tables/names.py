"""Finding columns by name, whatever their letter case, spacing and unit."""

import re
import unicodedata
from collections.abc import Sequence

from app.errors import InvalidInput, listing, quote
from app.tables.units import conversion, unit_symbol
from app.version import Feature

_BRACKETS = re.compile(r"[(\[]([^()\[\]]{1,30})[)\]]$")
_SPACING = re.compile(r"[\s_\x00\u200b\ufeff]+|(?<=[^\W\d])[.-](?=[^\W\d])")


def split_unit(header: str) -> Feature:
    """`Wing span [cm]` is a name and a unit. `Length (left)` is all name."""
    header = header.strip()
    brackets = _BRACKETS.search(header)
    if brackets and (name := header[: brackets.start()].rstrip(" _\n")):
        is_code = re.fullmatch(r"[HMS]\d?", brackets[1]) and not header.isupper()  # Hind, male, vein M2.
        if not is_code and (unit := unit_symbol(brackets[1])):
            return Feature(name, unit)
    return Feature(header, None)


def name_key(name: str) -> str:
    """What all the spellings of a name have in common."""
    return _SPACING.sub("", unicodedata.normalize("NFKC", name).casefold()) or name


def header_key(header: str) -> str:
    return name_key(split_unit(header).name)


def same_features(a: Sequence[Feature], b: Sequence[Feature]) -> bool:
    """Whether the clients of a model with features `a` would work unchanged on `b`."""
    return [(name_key(f.name), f.unit) for f in a] == [(name_key(f.name), f.unit) for f in b]


def match_columns(names: Sequence[str], features: Sequence[Feature]) -> list[tuple[int, float]]:
    """For each feature, the index of its column and the factor that brings it to the feature's unit."""
    indices = find_columns(names, features)
    return [(i, _factor(names[i], feature)) for i, feature in zip(indices, features, strict=True)]


def find_columns(names: Sequence[str], features: Sequence[Feature]) -> list[int]:
    by_key: dict[str, list[int]] = {}
    for index, name in enumerate(names):
        by_key.setdefault(header_key(name), []).append(index)
    if absent := [feature.name for feature in features if name_key(feature.name) not in by_key]:
        raise no_such_columns(absent, names)
    indices = [_closest(by_key[name_key(feature.name)], names, feature) for feature in features]
    for index in indices:
        if indices.count(index) > 1:
            raise InvalidInput(f"Column {quote(names[index])} matches two features. Give each its own.")
    return indices


def find_label(names: Sequence[str], choices: Sequence[str]) -> int:
    """The column of the first of `choices` that is there."""
    keys = set(map(header_key, names))
    for choice in choices:
        if header_key(choice) in keys:
            return find_columns(names, [split_unit(choice)])[0]
    raise InvalidInput(
        f"There is no label column {' or '.join(map(quote, choices))}. {_found(names)} "
        "Name the column that holds the classes with label=."
    )


def no_such_columns(absent: Sequence[str], names: Sequence[str]) -> InvalidInput:
    keys = set(map(name_key, absent))
    near = (name for name in names if name_key(_BRACKETS.sub("", name.strip())) in keys)
    hint = next((f" The brackets of {quote(name)} hold no known unit." for name in near), "")
    if any("," in name for name in absent):
        hint = " Repeat features= for each column, with no commas between them."
    return InvalidInput(
        f"There is no column {listing(map(quote, absent), len(absent), 4)}. {_found(names)}{hint} "
        "Rename the columns to match or, when training, name yours with features=."
    )


def _found(names: Sequence[str]) -> str:
    shown = [quote(name, 40) for name in names if name.strip()]
    limit = 25 if all(name.isascii() for name in shown[:25]) else 12  # A reply is limited in bytes.
    return f"The columns found are {listing(shown, len(shown), limit)}." if shown else "None was found."


def _closest(candidates: list[int], names: Sequence[str], feature: Feature) -> int:
    def closeness(index: int) -> tuple[bool, ...]:
        column = split_unit(names[index])
        same_unit = feature.unit is not None and column.unit == feature.unit
        return column == feature, column == Feature(feature.name, None), same_unit

    best, *others = sorted(candidates, key=closeness, reverse=True)
    if others and closeness(others[0]) == closeness(best):
        raise InvalidInput(
            f"Columns {quote(names[best])} and {quote(names[others[0]])} both match {quote(feature.name)}. "
            "Rename or remove one of them."
        )
    return best


def _factor(header: str, feature: Feature) -> float:
    unit = split_unit(header).unit
    if unit is None:
        return 1.0
    if feature.unit is None:
        raise InvalidInput(
            f"Column {quote(header)} is in {unit}, but the model was trained on {quote(feature.name)} with "
            "no unit. If the numbers are on the same scale, take the unit out of the name. Otherwise train "
            f"again and state the training data's unit, as in features={quote(f'{feature.name} [{unit}]')}, "
            "with promote=true."
        )
    factor = conversion(unit, feature.unit)
    if factor is None:
        raise InvalidInput(
            f"Column {quote(header)} is in {unit}, which cannot be converted to {feature.unit}. Give it in "
            f"{feature.unit}. Only lengths and masses convert, and milli is a small m, as in mg."
        )
    return factor
