"""Text columns that count, such as sex or site. Each row gets its value's number, or NaN for a gap."""

from collections.abc import Iterator, Sequence

import numpy as np

from wingspan.arrays import Floats
from wingspan.errors import InvalidInput, listing, quote
from wingspan.schemas.limits import Limits
from wingspan.schemas.options import FileOptions
from wingspan.schemas.version import Category
from wingspan.tables.cleaning.classes import spelt_like, to_classes
from wingspan.tables.cleaning.labels import Labels, looks_like_an_id


def learn_category(
    name: str, spelled: Labels, options: FileOptions, limits: Limits
) -> tuple[Category, Floats, list[str]]:
    """The values that the rows hold, spelt as labels are; each row's; and notes."""
    present = ~spelled.gaps
    codes = spelled.codes[present]
    if not len(codes):
        raise InvalidInput(
            f"Column {quote(spelled.column)} has no value in any usable row. Leave it out.",
            code="empty_column",
        )
    count = int(np.count_nonzero(np.bincount(codes)))
    if looks_like_an_id(spelled.column, count, len(codes)) or count > limits.max_classes:
        raise InvalidInput(
            f"Column {quote(spelled.column)} has {count:,} different values in {len(codes):,} rows, so it "
            "looks like an ID or a measurement. A category needs values that many specimens share, and no "
            f"more of them than {limits.naming('max_classes')}. Take it out of categories=.",
            code="looks_like_id",
        )
    values, numbered, notes = to_classes(spelled, codes, options.literal_labels, taxa=False)
    numbers = np.full(len(present), np.nan)
    numbers[present] = numbered
    notes = [f"In {quote(spelled.column)}: {note}" for note in notes]
    return Category(name=name, values=values), numbers, notes


def value_numbers(values: Sequence[str], spelled: Labels) -> Floats:
    """A value that training did not see is a gap."""
    return np.array(spelt_like(values, spelled.spellings), float)[spelled.codes]


def on_unknown_values(spelled: Labels, numbers: Floats, category: Category) -> Iterator[str]:
    """`numbers` are the rows' `value_numbers`."""
    if len(codes := np.unique(spelled.codes[np.isnan(numbers) & ~spelled.gaps])):
        unknown = listing((quote(spelled.spellings[code], 30) for code in codes), len(codes), 5)
        known = listing((quote(value, 30) for value in category.values), len(category.values), 5)
        yield f"In {quote(spelled.column)}, {unknown} counted as missing. The model knows only {known}."
