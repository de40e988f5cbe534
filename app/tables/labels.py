"""Cells to classes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np

from app.errors import MAX_LISTED_CELLS, BadCell, InvalidInput, listing, quote
from app.settings import Limits
from app.tables.table import Integers, Table, bad_cells

SUMMARY = "it holds totals or other statistics, going by its caption or sums (if not, rename or move it)"
TOTAL = (
    r"(?i:^\s*((grand |sub-? ?)?totals?( [^0-9]*| ?\(.*\))?|\S.{0,40} total|summe|gesamt|totale|mean"
    r"|mittelwert|moyenne|st(d\.? ?|\.)?dev)[\s:.]*$)"
)

# Fewer than for a number: `None`, `-` and `Na` can all be classes.
_MISSING = {"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "null", "NULL"}
_SPREADSHEET_ERROR = re.compile(r"#(DIV/0!|NAME\?|NULL!|NUM!|REF!|VALUE!|SPILL!|CALC!)")
_WHOLE_NUMBER = re.compile(r"(-?(?:0|[1-9][0-9]*))(?:\.0+|,00?)")
_ID_NAME = re.compile(r"(?i:(\b|_)(id|uuid|barcode))$|[a-z]I[Dd]$")
_FEW_ROWS = 20  # Below this, a class for each row may be meant.
_FIRST_LOOK = 50_000
_MAX_SPELLINGS = 20  # For each class allowed.


def read_labels(table: Table, index: int, limits: Limits) -> tuple[list[str], Integers]:
    """The label column's spellings, and each row's, or -1. Rows labelled as totals are set aside."""
    name = table.header[index]
    column = table.column(index)
    if len(table.row_numbers) > _FIRST_LOOK:  # Spare the work of listing millions of IDs.
        seen = len(column.distinct(np.arange(_FIRST_LOOK))[0])
        if seen > _MAX_SPELLINGS * limits.max_classes:
            _check_classes(name, seen, _FIRST_LOOK, limits)
    texts, which = column.distinct()
    spellings = [_tidy(text) for text in texts]
    problems = {code: problem for code, text in enumerate(spellings) if (problem := _problem(text, limits))}
    if problems:
        rows = np.setdiff1d(np.flatnonzero(np.isin(which, list(problems))), list(table.set_aside))
        cells = [
            BadCell(int(table.row_numbers[r]), name, problems[which[r]]) for r in rows[:MAX_LISTED_CELLS]
        ]
        if cells:
            raise bad_cells(cells, len(rows))
    if totals := [code for code, text in enumerate(spellings) if re.search(TOTAL, text)]:
        rows = np.flatnonzero(np.isin(which, totals))
        table.set_aside |= dict.fromkeys(total_rows(rows, which[rows], len(which)), SUMMARY)
    codes = [-1 if text in _MISSING else code for code, text in enumerate(spellings)]
    if index in table.merged:
        which = which[_shown_rows(table, table.merged[index])]
    return list(texts), np.array(codes, np.int32)[which]


def _shown_rows(table: Table, merged: Integers) -> Integers:
    """For each row, the one whose cell a person sees in it: the top of its merged range, or itself."""
    numbers = table.row_numbers
    first, last = merged[np.searchsorted(merged[:, 0], numbers, side="right") - 1].T
    top = np.searchsorted(numbers, np.minimum(first, numbers))
    covered = (numbers[top] == first) & (numbers <= last) & ~np.isin(top, list(table.set_aside))
    return np.where(covered, top, np.arange(len(numbers)))


def total_rows(rows: Integers, captions: Integers, height: int) -> list[int]:
    """Of rows that say `Total` or the like, those that mean it. A common or running caption is a category."""
    counts = np.bincount(captions)
    is_category = counts > max(height / 3, 1)
    is_category[captions[1:][(np.diff(rows) == 1) & (captions[1:] == captions[:-1])]] = True
    return list(rows[~is_category[captions]].tolist())


def to_classes(
    name: str, texts: Sequence[str], codes: Integers, limits: Limits
) -> tuple[list[str], Integers, list[str]]:
    """Merge the spellings of each class. Gives the classes, each row's class, and notes."""
    groups: dict[str, dict[int, int]] = {}
    for code, count in enumerate(np.bincount(codes).tolist()):
        if count:
            key = unicodedata.normalize("NFKC", _tidy(texts[code])).casefold().replace(" ", "")
            groups.setdefault(key, {})[code] = count
    _check_classes(name, len(groups), len(codes), limits)

    members: dict[str, list[int]] = {}
    for group in groups.values():
        votes: Counter[str] = Counter()
        for code, count in group.items():
            votes[_tidy(texts[code])] += count
        members[max(sorted(votes), key=votes.__getitem__)] = list(group)
    classes = sorted(members)
    if len(classes) < 2:
        raise InvalidInput(
            f"Training needs at least two classes, but every usable row of {quote(name)} is "
            f"{quote(classes[0])}, letter case and spacing aside. "
            "Add another class, or name another column with label=."
        )
    class_of = np.zeros(len(texts), np.intp)
    for position, label in enumerate(classes):
        class_of[members[label]] = position
    merged = {c: sorted(texts[code] for code in members[c]) for c in classes if len(members[c]) > 1}
    return classes, class_of[codes], _notes(classes, merged)


def _tidy(text: str) -> str:
    text = " ".join(re.sub("[\x00\u200b\ufeff]", "", unicodedata.normalize("NFC", text)).split())
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else text


def _problem(text: str, limits: Limits) -> str | None:
    if len(text) > limits.max_label_length:
        return f"Longer than {limits.naming('max_label_length')}. Shorten it."
    if _SPREADSHEET_ERROR.fullmatch(text):
        return f"{quote(text)} is a spreadsheet error. Correct it or leave it empty."
    return None


def _check_classes(name: str, classes: int, rows: int, limits: Limits) -> None:
    counts = f"Column {quote(name)} has {classes:,} different values in {rows:,} rows"
    advice = "Name the column that holds the classes with label=."
    if (rows >= _FEW_ROWS and classes > 0.9 * rows) or (_ID_NAME.search(name) and classes > max(rows / 2, 5)):
        raise InvalidInput(f"{counts}, so it looks like an ID, from which nothing can be learned. {advice}")
    if classes > limits.max_classes:
        raise InvalidInput(f"{counts}: more classes than {limits.naming('max_classes')}. {advice}")


def _notes(classes: list[str], merged: dict[str, list[str]]) -> list[str]:
    notes = []
    if merged:
        shown = (f"{listing(map(quote, texts), len(texts), 3)} as {quote(c)}" for c, texts in merged.items())
        notes.append(
            "Labels that differ only in letter case, spacing or form were merged: "
            f"{listing(shown, len(merged), 5)}."
        )
    by_letters: dict[str, list[str]] = {}
    for label in classes:
        if any(map(str.isalpha, label)):
            by_letters.setdefault(re.sub(r"[\W_]", "", label.casefold()), []).append(label)
    if alike := [" and ".join(map(quote, group[:2])) for group in by_letters.values() if len(group) > 1]:
        notes.append(
            f"Classes that differ only in punctuation were kept apart: {listing(alike, len(alike), 5)}."
        )
    return notes
