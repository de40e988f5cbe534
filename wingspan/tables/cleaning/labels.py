"""A column of labels: which spelling each row has, and which rows have none."""

import re
import unicodedata
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field

import numpy as np

from wingspan.arrays import Bools, Ints
from wingspan.dataset import NO_VALUE
from wingspan.errors import MAX_LISTED_CELLS, BadCell, InvalidInput, quote
from wingspan.schemas.limits import Limits
from wingspan.schemas.options import FileOptions
from wingspan.tables.cleaning.left_out import LeftOut, naming_rows
from wingspan.tables.cleaning.names import names_an_id
from wingspan.tables.table import Table, bad_cells

AS_TYPED = "literal_labels=true takes labels as typed"
FORMULA = r"(\s*[-=+@＝＋－＠]\s*\S|[\t\r])"  # How a cell starts that a spreadsheet would run.

# Fewer than for a number: `None`, `-` and `Na` can all be classes.
_MISSING = {"NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "null", "NULL", r"\N", "?", "??", "???"}
_DITTO = re.compile(r"""-? ?(["“”„〃″]|'')+ ?-?|ditto|idem|do\.""", re.IGNORECASE)
_SPREADSHEET_ERROR = re.compile(r"#(DIV/0!|NAME\?|NULL!|NUM!|REF!|VALUE!|SPILL!|CALC!)")
_WHOLE_NUMBER = re.compile(r"(-?(?:0|[1-9][0-9]*))(?:\.0+|,00?)")
_GUARD = re.compile(f"^'(?={FORMULA})")  # What is put before such a cell, by us or by a person.
_FEW_ROWS = 20  # Below this, a class for each row may be meant.
_FIRST_LOOK = 25_000
_MAX_SPELLINGS = 20  # For each class allowed.


@dataclass
class Labels:
    column: str
    spellings: Sequence[str]
    codes: Ints  # Each row's spelling.
    missing: list[int] = field(default_factory=list)  # The spellings that stand for no value.
    notes: list[str] = field(default_factory=list)
    literal: bool = False  # whether it was read with literal_labels
    undetermined: list[int] = field(default_factory=list)  # of the missing: those such as `indet.`

    def rows_with(self, codes: Sequence[int]) -> Bools:
        chosen = np.zeros(len(self.spellings), np.bool_)
        chosen[list(codes)] = True
        return chosen[self.codes] if codes else np.zeros(len(self.codes), np.bool_)

    @property
    def gaps(self) -> Bools:
        return self.rows_with(self.missing)

    def outside(self, keys: Container[str]) -> Bools:
        """The rows that have a value, but not one of these `spelling_key`s."""
        is_other = np.array([spelling_key(text) not in keys for text in self.spellings], np.bool_)
        is_other[self.missing] = False
        return is_other[self.codes]

    def text_at(self, row: int) -> str | None:
        return None if self.codes[row] in self.missing else tidy(self.spellings[self.codes[row]])

    def values(self, literal: bool = False) -> list[str]:
        """One spelling of each value that a row has or, if `literal`, every one."""
        used = np.flatnonzero(np.bincount(self.codes[~self.gaps])).tolist()
        texts = sorted((tidy(self.spellings[code]) for code in used), reverse=True)
        return sorted({text if literal else spelling_key(text): text for text in texts}.values())

    def followed_by(self, other: "Labels") -> "Labels":
        """The rows of both."""
        shift = len(self.spellings)
        return Labels(
            self.column,
            [*self.spellings, *other.spellings],
            np.concatenate([self.codes, other.codes.astype(np.intp) + shift]),
            [*self.missing, *(code + shift for code in other.missing)],
        )

    def numbered(self, key: Callable[[str], str]) -> Ints:
        """A number for each row, shared by those of one `key`. A row with a gap has one of its own."""
        keys = list(map(key, self.spellings))
        numbers = {text: number for number, text in enumerate(sorted(set(keys)))}
        by_code = np.array([numbers[text] for text in keys], np.intp)
        return np.where(self.gaps, len(keys) + np.arange(len(self.codes)), by_code[self.codes])

    def numbered_but_gaps(self, key: Callable[[str], str]) -> Ints:
        """As `numbered`, with NO_VALUE for every gap."""
        return np.where(self.gaps, NO_VALUE, self.numbered(key))


def tidy(text: str) -> str:
    if text.isascii() and text.isalnum():  # as a million ids may be
        return text
    if not (text.isascii() and text.isprintable()):
        text = re.sub("[\x00\u200b\ufeff]", "", unicodedata.normalize("NFC", text))
    text = " ".join(text.split())
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else text


def spelling_key(text: str) -> str:
    """What all the spellings of a label have in common."""
    return unicodedata.normalize("NFKC", tidy(text)).casefold().replace(" ", "")


def missing_labels(texts: Sequence[str], options: FileOptions) -> set[int]:
    """The positions of the words for no label."""
    if options.literal_labels:
        return set()
    also = set(map(spelling_key, options.na)) - {""}
    return {
        code
        for code, text in enumerate(texts)
        if text.strip() in _MISSING or (also and spelling_key(text) in also)
    }


def read_spellings(table: Table, index: int, options: FileOptions, kept: Bools) -> Labels:
    """A column of labels or of a category, with merged cells and ditto marks filled in."""
    labels = Labels(table.header[index], *table.column(index).distinct(), literal=options.literal_labels)
    if index in table.merged:
        labels.codes = labels.codes[_shown_rows(table.row_numbers, table.merged[index])]
    empty = (code for code, text in enumerate(labels.spellings) if not tidy(text))
    labels.missing = [*missing_labels(labels.spellings, options), *empty]
    if not options.literal_labels:
        labels.spellings = [_GUARD.sub("", text) if text[:1] == "'" else text for text in labels.spellings]
        _follow_dittos(labels, table.row_numbers, kept)
    return labels


def read_labels(table: Table, index: int, options: FileOptions, left_out: LeftOut, limits: Limits) -> Labels:
    """Rows with no label join `left_out`."""
    if len(table.row_numbers) > 2 * _FIRST_LOOK:  # Spare the work of listing millions of IDs.
        seen = len(table.column(index).take(slice(_FIRST_LOOK)).distinct()[0])
        if seen > _MAX_SPELLINGS * limits.max_classes:
            check_class_count(table.header[index], seen, _FIRST_LOOK, limits)
    labels = read_spellings(table, index, options, left_out.kept)
    texts = [tidy(text) for text in labels.spellings]
    for code in labels.missing:
        why = f"its label {quote(texts[code])} means missing ({AS_TYPED})"
        left_out.add(
            why if texts[code] else f"it has no value for {quote(labels.column)}", labels.codes == code
        )

    marked = [
        code for code, text in enumerate(texts) if text[:1] == "#" and not _SPREADSHEET_ERROR.match(text)
    ]
    if marked and not options.literal_labels:
        commented = labels.rows_with(marked)
        if not commented[left_out.kept].all():
            left_out.add(f"its label is commented out with # ({AS_TYPED})", commented, no_specimens=True)
    return labels


def unfit_spellings(labels: Labels, limits: Limits) -> dict[int, str]:
    """What is wrong with each, by its position."""
    found = {code: _problem(text, limits) for code, text in enumerate(labels.spellings)}
    return {code: problem for code, problem in found.items() if problem}


def check_labels(labels: Labels, row_numbers: Ints, kept: Bools, limits: Limits) -> None:
    problems = unfit_spellings(labels, limits)
    if len(rows := np.flatnonzero(labels.rows_with(list(problems)) & kept)):
        first = rows[:MAX_LISTED_CELLS]
        cells = [BadCell(int(row_numbers[row]), labels.column, problems[labels.codes[row]]) for row in first]
        raise bad_cells(cells, len(rows))


def looks_like_an_id(name: str, values: int, rows: int) -> bool:
    return (rows >= _FEW_ROWS and values > 0.9 * rows) or (names_an_id(name) and values > max(rows / 2, 5))


def check_class_count(name: str, classes: int, rows: int, limits: Limits) -> None:
    counts = f"Column {quote(name)} has {classes:,} different values in {rows:,} rows"
    advice = "Name the column that holds the classes with label=."
    if looks_like_an_id(name, classes, rows):
        raise InvalidInput(
            f"{counts}, so it looks like an ID, from which nothing can be learned. {advice}",
            code="looks_like_id",
        )
    if classes > limits.max_classes:
        raise InvalidInput(
            f"{counts}: more classes than {limits.naming('max_classes')}. {advice}", code="model_too_large"
        )


def _shown_rows(numbers: Ints, merged: Ints) -> Ints:
    """For each row, the one whose cell a person sees in it: the top of its merged range, or itself."""
    first, last = merged[np.searchsorted(merged[:, 0], numbers, side="right") - 1].T
    top = np.searchsorted(numbers, np.minimum(first, numbers))
    return np.where((numbers[top] == first) & (numbers <= last), top, np.arange(len(numbers)))


def _follow_dittos(labels: Labels, row_numbers: Ints, kept: Bools) -> None:
    marks = [code for code, text in enumerate(labels.spellings) if _DITTO.fullmatch(text.strip())]
    if not marks:
        return
    dittos = labels.rows_with(marks)
    above = np.maximum.accumulate(np.where(~dittos & kept, np.arange(len(dittos)), -1))
    followed = dittos & (above >= 0)
    labels.codes = np.where(followed, labels.codes[above], labels.codes)
    labels.missing += marks  # those with nothing above them
    if followed.any():
        labels.notes.append(
            f"The ditto mark in {naming_rows(row_numbers[followed])} was read as the cell above ({AS_TYPED})."
        )


def _problem(text: str, limits: Limits) -> str | None:
    if len(text := text.strip()) > limits.max_label_length:
        return f"Longer than {limits.naming('max_label_length')}. Shorten it."
    if _SPREADSHEET_ERROR.fullmatch(text):
        return f"{quote(text)} is a spreadsheet error. Correct it or leave it empty."
    return None
