"""Finding columns by name, whatever their letter case, spacing and unit."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

from wingspan.errors import InvalidInput, NoSuchColumn, listing, quote
from wingspan.schemas.version import Feature
from wingspan.units import conversion, unit_symbol

LABEL_JOINER = " + "  # between the names of a label's columns, which a version keeps as one text

_BRACKETS = re.compile(r"[(\[]([^()\[\]]{1,30})[)\]]$")
_ONE_LETTER = re.compile(r"(.+?)\s*[(\[][^\W\d][)\]]")
_SPACING = re.compile(r"[\s_\x00\u200b\ufeff]+|(?<=[^\W\d])[.-](?=\w)|(?<=\d)\.(?=[^\W\d])|\.(?=\()")
_WIDE_BRACKETS = str.maketrans("（）［］【】〔〕\u3000", "()[][][] ")
_ID_NAME = re.compile(r"(?i:(\b|_)(id|uuid|barcode))$|[a-z]I[Dd]$")
_USUAL_LENGTH = 200

T = TypeVar("T")


def _remembered(parse: Callable[[str], T]) -> Callable[[str], T]:
    """A header's names are compared many times over. A long one would take memory, so it is not kept."""
    cached = lru_cache(maxsize=2048)(parse)
    return lambda name: cached(name) if len(name) <= _USUAL_LENGTH else parse(name)


@dataclass(frozen=True)
class Match:
    index: int
    unit: str | None  # The one that the column's name states.


def names_an_id(name: str) -> bool:
    return bool(_ID_NAME.search(name.strip()))


@_remembered
def split_unit(header: str) -> Feature:
    """`Wing span [cm]` is a name and a unit. `Length (left)` is all name."""
    header = header.strip()
    restored = _with_brackets(header)
    brackets = _BRACKETS.search(restored)
    if brackets and (name := restored[: brackets.start()].rstrip(" _\n")):
        is_code = re.fullmatch(r"[HMS]\d?", brackets[1]) and not header.isupper()  # Hind, male, vein M2.
        if not is_code and (unit := unit_symbol(brackets[1])):
            return Feature(name, unit)
    return Feature(header, None)


def _with_brackets(name: str) -> str:
    """A name with plain brackets, where they are full-width or R made dots of them."""
    name = name if name.isascii() else name.translate(_WIDE_BRACKETS)
    if not name.endswith(".") or " " in name:
        return name
    stem, doubled, inner = name[:-1].rpartition("..")
    if not doubled:
        stem, _, inner = name[:-1].rpartition(".")
    unit = unit_symbol(inner.replace(".", "/"))
    return f"{stem} ({inner.replace('.', '/') if unit else inner})" if stem and (doubled or unit) else name


def column_features(names: Sequence[str]) -> list[Feature]:
    """Each column's name and unit. Beside `Length (f)`, the letter of `Length (m)` is no unit either."""
    split = list(map(split_unit, names))
    lettered = [_ONE_LETTER.fullmatch(_with_brackets(name.strip())) for name in names]
    coded = {
        name_key(found[1]) for found, each in zip(lettered, split, strict=True) if found and not each.unit
    }
    return [
        Feature(name.strip(), None) if found and name_key(found[1]) in coded else each
        for name, found, each in zip(names, lettered, split, strict=True)
    ]


def as_named(text: str, names: Sequence[str]) -> Feature:
    """The feature that a caller means by `text`, in a table with these columns."""
    return column_features([text, *names])[0] if name_key(text) in map(name_key, names) else split_unit(text)


@_remembered
def name_key(name: str) -> str:
    """What all the spellings of a name have in common."""
    return _SPACING.sub("", unicodedata.normalize("NFKC", _with_brackets(name)).casefold()) or name


def name_words(name: str) -> str:
    """`recordedBy`, `Site_ID` and `QR.Code` as `recorded by`, `site id` and `qr code`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def numbered_names(header: Sequence[str]) -> list[str]:
    """A column with no name is called by its place, if others have names."""
    names = [name.strip() for name in header]
    if all(names) or not any(names):
        return names
    taken = set(map(name_key, names))
    return [name or ("" if f"column{at}" in taken else f"column {at}") for at, name in enumerate(names, 1)]


def header_key(header: str) -> str:
    return name_key(split_unit(header).name)


def same_features(a: Sequence[Feature], b: Sequence[Feature]) -> bool:
    """Whether the clients of a model with features `a` would work unchanged on `b`."""
    return [(name_key(f.name), f.unit) for f in a] == [(name_key(f.name), f.unit) for f in b]


def match_columns(names: Sequence[str], features: Sequence[Feature]) -> list[tuple[int, float]]:
    """For each feature, the index of its column and the factor that brings it to the feature's unit."""
    matches = zip(find_columns(names, features), features, strict=True)
    return [(match.index, factor_to(feature, names[match.index], match.unit)) for match, feature in matches]


def find_columns(names: Sequence[str], features: Sequence[Feature]) -> list[Match]:
    by_key: dict[str, list[Match]] = {}
    for index, (name, column) in enumerate(zip(names, column_features(names), strict=True)):
        by_key.setdefault(name_key(column.name), []).append(Match(index, column.unit))
        if column.unit:  # for a feature whose brackets are part of its name
            by_key.setdefault(name_key(name.strip()), []).append(Match(index, None))
        elif (split := split_unit(name)).unit:  # for one that was asked for before the header was known
            by_key.setdefault(name_key(str(split)), []).append(Match(index, None))
    keys = [name_key(each.name if name_key(each.name) in by_key else str(each)) for each in features]
    if absent := [feature.name for feature, key in zip(features, keys, strict=True) if key not in by_key]:
        raise no_such_columns(absent, names)
    matches = [_closest(by_key[key], names, feature) for feature, key in zip(features, keys, strict=True)]
    indices = [match.index for match in matches]
    for index in indices:
        if indices.count(index) > 1:
            raise InvalidInput(
                f"Column {quote(names[index])} matches two features. Give each its own.",
                code="ambiguous_column",
            )
    return matches


def find_named(names: Sequence[str], asked: Sequence[str]) -> list[int]:
    """The columns that a caller means by these texts."""
    return [match.index for match in find_columns(names, [as_named(text, names) for text in asked])]


def find_optional(names: Sequence[str], asked: str | None) -> int | None:
    if asked is None or header_key(asked) not in map(header_key, names):
        return None
    return find_named(names, [asked])[0]


def find_source(names: Sequence[str], source: str | None) -> int | None:
    """Nobody may have asked for this column, so two that match are no reason to refuse a table."""
    try:
        return find_optional(names, source)
    except InvalidInput:
        return None


def label_parts(label: str) -> list[str]:
    return label.split(LABEL_JOINER) if label else []


def find_label(names: Sequence[str], choices: Sequence[str]) -> int:
    """The column of the first of `choices` that is there."""
    keys = set(map(header_key, names))
    for choice in choices:
        if header_key(choice) in keys:
            return find_named(names, [choice])[0]
    raise NoSuchColumn.saying(
        f"There is no label column {' or '.join(map(quote, choices))}.",
        f"{_found(names)} Name the column that holds the classes with label=.",
    )


def no_such_columns(absent: Sequence[str], names: Sequence[str]) -> InvalidInput:
    keys = set(map(name_key, absent))
    near = (name for name in names if name_key(_BRACKETS.sub("", name.strip())) in keys)
    hint = next((f" The brackets of {quote(name)} hold no known unit." for name in near), "")
    if any("," in name for name in absent):
        hint = " Repeat features= for each column, with no commas between them."
    return NoSuchColumn.saying(
        f"There is no column {listing(map(quote, absent), len(absent), 4)}.",
        f"{_found(names)}{hint} Rename the columns to match, or add empty ones for what was not "
        "measured, which in JSON means to send null. A new model can take others, named with features=.",
    )


def _found(names: Sequence[str]) -> str:
    shown = [quote(name, 40) for name in names if name.strip()]
    limit = 25 if all(name.isascii() for name in shown[:25]) else 12  # A reply is limited in bytes.
    return f"The columns found are {listing(shown, len(shown), limit)}." if shown else "None was found."


def _closest(candidates: list[Match], names: Sequence[str], feature: Feature) -> Match:
    def closeness(match: Match) -> tuple[bool, ...]:
        column = split_unit(names[match.index])
        same_unit = feature.unit is not None and column.unit == feature.unit
        return column == feature, column == Feature(feature.name, None), same_unit

    best, *others = sorted(candidates, key=closeness, reverse=True)
    if others and closeness(others[0]) == closeness(best):
        raise InvalidInput(
            f"Columns {quote(names[best.index])} and {quote(names[others[0].index])} both match "
            f"{quote(feature.name)}. Rename or remove one of them.",
            code="ambiguous_column",
        )
    return best


def factor_to(feature: Feature, header: str, unit: str | None) -> float:
    """What brings the numbers of a column in `unit` to the unit of the feature."""
    if unit is None:
        return 1.0
    if feature.unit is None:
        raise InvalidInput(
            f"Column {quote(header)} is in {unit}, but the model was trained on {quote(feature.name)} with "
            "no unit. If the numbers are on the same scale, take the unit out of the name. Otherwise train "
            f"again and state the training data's unit, as in features={quote(f'{feature.name} [{unit}]')}, "
            "with promote=true.",
            code="bad_unit",
        )
    factor = conversion(unit, feature.unit)
    if factor is None:
        raise InvalidInput(
            f"Column {quote(header)} is in {unit}, which cannot be converted to {feature.unit}. Give it in "
            f"{feature.unit}. Only lengths and masses convert, and milli is a small m, as in mg.",
            code="bad_unit",
        )
    return factor
