"""A column of ids: which cells name a specimen, and which cells of two tables name the same one."""

import re
from collections.abc import Iterator

import numpy as np

from wingspan.arrays import Bools, Ints
from wingspan.dataset import NO_VALUE
from wingspan.errors import InvalidInput, quote
from wingspan.tables.cleaning.labels import Labels, spelling_key, tidy
from wingspan.tables.cleaning.left_out import naming_rows
from wingspan.tables.cleaning.numbers import is_missing

_ROUNDED = re.compile(r"\s*\d([.,]\d+)?[eE]\+[1-9]\d+\s*")  # as a spreadsheet shows a long number
_NO_ID = re.compile(r"[\W_]*(n\W?d|no\W?id|unknown|missing|tb[ad])?[\W_]*", re.IGNORECASE)
_HAS_NUMBER = re.compile(r"[1-9]")
MANY_ROWS = 5
SEVERAL_LABELS = (
    "One id has rows of more than one class: {rows}. Give each specimen an id of its own, since a correction "
    "replaces every row of its id."
)


def refuse_rounded(ids: Labels, row_numbers: Ints, kept: Bools) -> None:
    rounded = [code for code, text in enumerate(ids.spellings) if "+" in text and _ROUNDED.fullmatch(text)]
    if len(rows := np.flatnonzero(ids.rows_with(rounded) & kept)):
        raise InvalidInput(
            f"In {quote(ids.column)}, {quote(ids.text_at(rows[0]))} is a long number that a spreadsheet has "
            f"rounded, so it no longer names one specimen: {naming_rows(row_numbers[rows])}. Take the ids "
            "from the original file, and format that column as text before you save it.",
            code="bad_cell",
        )


def blank_placeholders(ids: Labels, labels: Labels) -> None:
    """What stands in for an id, such as a dash, becomes a gap. So does an id that was rounded."""
    rows = np.bincount(ids.codes, minlength=len(ids.spellings))
    classes = labels.numbered(spelling_key)

    def is_shared(code: int) -> bool:
        return bool(rows[code] >= MANY_ROWS and np.ptp(classes[ids.codes == code]))

    ids.missing += [
        code
        for code, text in enumerate(ids.spellings)
        if ("+" in text and _ROUNDED.fullmatch(text))
        or (not _HAS_NUMBER.search(text) and (_NO_ID.fullmatch(text) or is_missing(text) or is_shared(code)))
    ]


def common_numbers(ids: Labels, earlier: Labels) -> tuple[Ints, Ints]:
    """A number for each row of both, shared by those of one id. A gap is NO_VALUE."""
    keys, earlier_keys = (list(map(tidy, each.spellings)) for each in (ids, earlier))
    if any(key[:1] == "0" for key in (*keys, *earlier_keys)):
        bare = [list(map(without_zeros, each)) for each in (keys, earlier_keys)]
        # A spreadsheet drops leading zeros. They count only where a table tells two ids apart by them.
        if [len(set(each)) for each in bare] == [len(set(keys)), len(set(earlier_keys))]:
            keys, earlier_keys = bare
    numbers: dict[str, int] = {}

    def numbered(column: Labels, texts: list[str]) -> Ints:
        by_code = np.array([numbers.setdefault(text, len(numbers)) for text in texts], np.intp)
        return np.where(column.gaps, NO_VALUE, by_code[column.codes])

    return numbered(ids, keys), numbered(earlier, earlier_keys)


def with_several_labels(ids: Labels, classes: Ints) -> Bools:
    """The rows whose id has rows of another class too."""
    if np.bincount(ids.codes).max() == 1:
        return np.zeros(len(classes), np.bool_)
    numbers = ids.numbered(tidy)
    one_class = np.empty(numbers.max() + 1, classes.dtype)
    one_class[numbers] = classes
    return np.asarray(np.bincount(numbers, classes != one_class[numbers])[numbers] > 0)


def on_several_labels(ids: Labels, classes: Ints, row_numbers: Ints) -> Iterator[str]:
    if (rows := with_several_labels(ids, classes)).any():
        yield SEVERAL_LABELS.format(rows=naming_rows(row_numbers[rows]))


def without_zeros(key: str) -> str:
    return key.lstrip("0") or "0" if key.isdecimal() else key
