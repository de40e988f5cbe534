"""A table's labels as determinations: made of several columns, left open, or short of their genus."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wingspan.arrays import Bools
from wingspan.errors import InvalidInput, listing, quote
from wingspan.schemas.options import FileOptions
from wingspan.tables.cleaning.classes import positions_among
from wingspan.tables.cleaning.labels import AS_TYPED, Labels, read_spellings, spelling_key, tidy
from wingspan.tables.cleaning.left_out import LeftOut
from wingspan.tables.cleaning.names import LABEL_JOINER, find_named, header_key, label_parts, name_key
from wingspan.tables.cleaning.taxa import is_species, undetermined
from wingspan.tables.columns import ListColumn
from wingspan.tables.table import Table

# As `name_key`s. Darwin Core's terms are among them.
_GENUS_COLUMN = re.compile(r"genus(name)?|genericname|gattung|g[eé]nero")
_EPITHET_COLUMN = re.compile(r"species(name|epithet)?|spp?\.?|(specific)?epithet|art|especie|espèce")
_OPTIONAL_COLUMN = re.compile(r"(subsp|ssp|infraspecific|subgenus|variety|(scientificname)?author).*")


def with_joined_label(table: Table, label: str | None, options: FileOptions) -> tuple[Table, str | None]:
    """A label of several columns becomes one more column of the table. Gives that one's name too."""
    if (
        not label
        or len(parts := label_parts(label)) < 2
        or header_key(label) in map(header_key, table.header)
    ):
        return table, label
    indices = find_named(table.header, parts)
    everywhere = np.ones(len(table.row_numbers), np.bool_)
    columns = [read_spellings(table, index, options, everywhere) for index in indices]
    codes = np.zeros(len(everywhere), np.intp)
    for column in columns:
        pairs = codes * len(column.spellings) + column.codes
        _, first_rows, codes = np.unique(pairs, return_index=True, return_inverse=True)
    texts = [_joined(columns, row, options.literal_labels) for row in first_rows.tolist()]
    name = LABEL_JOINER.join(column.column.strip() for column in columns)
    notes = [*table.notes, *(note for column in columns for note in column.notes)]
    return replace(table, notes=notes).with_columns([name], lambda _: ListColumn.of(texts, codes)), name


def _joined(columns: Sequence[Labels], row: int, literal: bool) -> str:
    """Empty where a part is missing that the label cannot do without."""
    label = ""
    for column in columns:
        key = name_key(column.column)
        if (part := column.text_at(row)) is not None:
            has_genus = not literal and part.startswith((f"{label} ", f"{label}_"))
            label = part if has_genus else f"{label} {part}".strip()
        elif label and _EPITHET_COLUMN.fullmatch(key):
            return label if literal else f"{label} sp."
        elif not _OPTIONAL_COLUMN.fullmatch(key):
            return ""
    return label


def leave_out_undetermined(labels: Labels, known: Sequence[str], left_out: LeftOut) -> None:
    """Their labels become missing. What a version knows as a class stays one."""
    codes = np.flatnonzero(np.bincount(labels.codes[left_out.kept])).tolist()
    texts = [labels.spellings[code] for code in codes]
    key = name_key(labels.column)
    found = undetermined(texts, known, bool(_EPITHET_COLUMN.fullmatch(key) or _GENUS_COLUMN.fullmatch(key)))
    classes = positions_among(known, [texts[at] for at in found]) if found else []
    if found := [at for at, position in zip(found, classes, strict=True) if position is None]:
        shown = sorted({quote(tidy(texts[at]), 40) for at in found})
        labels.undetermined = [codes[at] for at in found]
        labels.missing += labels.undetermined
        left_out.add(
            f"its label is no firm determination: {listing(shown, len(shown), 6)} ({AS_TYPED})",
            labels.rows_with(labels.undetermined),
        )


def check_epithets(table: Table, labels: Labels, kept: Bools, options: FileOptions) -> None:
    """Refuses a column of bare epithets in which one stands for species of two genera."""
    keys = list(map(name_key, table.header))
    index = next((at for at, key in enumerate(keys) if _GENUS_COLUMN.fullmatch(key)), None)
    if index is None or not _EPITHET_COLUMN.fullmatch(name_key(labels.column)):
        return
    genera = read_spellings(table, index, options, kept)
    rows = kept & ~genera.gaps
    pairs = np.unique(labels.codes[rows].astype(np.int64) * len(genera.spellings) + genera.codes[rows])
    by_epithet: dict[str, dict[str, str]] = {}
    for code, genus_code in zip(*np.divmod(pairs, len(genera.spellings)), strict=True):
        epithet, genus = tidy(labels.spellings[code]), tidy(genera.spellings[genus_code])
        is_whole_name = is_species(epithet) or (epithet.isalpha() and epithet.istitle())  # as `Hoverfly` is
        if is_whole_name or spelling_key(epithet).startswith(spelling_key(genus)):
            continue
        found = by_epithet.setdefault(spelling_key(epithet), {})
        found[spelling_key(genus)] = genus
        if len(found) > 1:
            both = " and ".join(map(quote, found.values()))
            raise InvalidInput(
                f"The label {quote(epithet)} stands for species of {both}, which would be one class. Train "
                f"with both columns, label={quote(genera.column)} and label={quote(labels.column)}. If they "
                f"are meant to be one, {AS_TYPED}.",
                code="ambiguous_labels",
            )
