"""Tables that give a measurement's kind or unit in another column. Their rows must never be pooled."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from wingspan.arrays import Bools
from wingspan.errors import InvalidInput, listing, quote
from wingspan.tables.cleaning.labels import spelling_key
from wingspan.tables.cleaning.names import name_words, split_unit
from wingspan.tables.cleaning.numbers import Numbers, is_missing
from wingspan.tables.table import Table
from wingspan.units import unit_symbol

# As `name_words`, after Darwin Core, the trait databases, pandas' `melt` and tidyr's `pivot_longer`.
_TRAIT = r"(measure(ment)?|trait|character|variable|parameter|attribute|metric)"
_VALUE = re.compile(rf"(({_TRAIT}|std|orig|verbatim trait) )?(values?|val|result)( std)?|measure(ment)?")
_KIND = re.compile(rf"(verbatim )?{_TRAIT}s?( (type|name|id|code))?( std)?|name|key")
_UNIT = re.compile(r"\b(units?( of)?( measure$)?|uom|einheit|unité|unidad)\b( \d+$)?")
_MOST_LOOKED_AT = 300  # columns of units, each of which is compared with the whole header


def may_be_long(header: Sequence[str]) -> bool:
    return any(_UNIT.search(words) or _VALUE.match(words) for words in map(name_words, header))


def check_kinds(table: Table, features: dict[int, Numbers], rows: Bools, texts: Collection[int]) -> None:
    """Refuses a column of bare values that are of several kinds, unless one of the `texts` says which."""
    for index in filter(lambda index: _holds_bare_values(table.header[index]), features):
        measured = rows & ~np.isnan(features[index].values)
        for at, words in enumerate(map(name_words, table.header)):
            if at in features or at in texts or not _KIND.fullmatch(words):
                continue
            kinds = {spelling_key(text): text.strip() for text in _texts(table, at, measured)}
            names_specimens = words in ("name", "key") and len(kinds) > measured.sum() / 2
            if len(kinds) > 1 and not names_specimens:
                raise InvalidInput(
                    f"Column {quote(table.header[index])} holds measurements of several kinds, as "
                    f"{quote(table.header[at])} says: {listing(map(quote, kinds.values()), len(kinds), 4)}. "
                    "Give each kind a column of its own, with one row for each specimen.",
                    code="mixed_rows",
                )


def units_beside(table: Table, features: dict[int, Numbers], rows: Bools) -> dict[int, str]:
    """For each feature that plainly has a column of units, its one unit. Refuses any that may have two."""
    found = {}
    for at, (described, is_plain) in _unit_columns(table.header, features).items():
        of_all = _texts(table, at, rows) if described else []
        for index in described if any(map(unit_symbol, of_all)) else ():  # it may be a sampling unit
            name, own = table.header[index], features[index].unit
            if own and not is_plain:
                continue
            texts = _texts(table, at, rows & ~np.isnan(features[index].values)) if of_all[1:] else of_all
            units = {unit_symbol(text) or text.strip() for text in texts}
            if not any(map(unit_symbol, units)):
                continue
            if len(units := units | ({own} if own else set())) > 1:
                raise InvalidInput(
                    f"Column {quote(name)} is in several units, going by {quote(table.header[at])}: "
                    f"{listing(map(quote, sorted(units)), len(units), 4)}. Convert its numbers to one unit, "
                    "or give each kind of measurement a column of its own.",
                    code="mixed_rows",
                )
            if is_plain:
                found[index] = units.pop()
    return found


def _unit_columns(header: Sequence[str], features: Collection[int]) -> dict[int, tuple[list[int], bool]]:
    """Each with the features that it may be about, and whether their names make that plain."""
    words = [name_words(split_unit(name).name) for name in header]
    stems = {at: _UNIT.sub("", each).split() for at, each in enumerate(words) if _UNIT.search(each)}
    others = {at: each.split() for at, each in enumerate(words) if at not in stems}
    is_repeated = sum(not stem for stem in stems.values()) > 1  # as in `span, unit, mass, unit`
    found = {}
    for at, stem in list(stems.items())[:_MOST_LOOKED_AT]:
        named = [index for index, each in others.items() if stem and "".join(each) == "".join(stem)]
        named = [at - 1] if is_repeated and not stem else named
        related = [index for index, each in others.items() if not set(stem).isdisjoint(each)]
        described = [index for index in named or related or features if index in features]
        is_alone = len(described) == 1 and (not stem or _holds_bare_values(header[described[0]]))
        if at not in features:
            found[at] = described, bool(named) or is_alone
    return found


def _holds_bare_values(name: str) -> bool:
    return bool(_VALUE.fullmatch(name_words(split_unit(name).name)))


def _texts(table: Table, index: int, rows: Bools) -> list[str]:
    texts, which = table.column(index).distinct()
    present = (texts[code] for code in np.flatnonzero(np.bincount(which[rows])).tolist())
    return [text for text in present if not is_missing(text)]
