"""Findings on new classes and values that may be known ones, spelt otherwise."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from wingspan.errors import quote
from wingspan.operations.review.findings import about
from wingspan.operations.review.judged import FEW_ROWS, NOT_KNOWN, Judged
from wingspan.schemas.review import Finding
from wingspan.schemas.version import StoredVersion
from wingspan.tables.cleaning.classes import slips_among
from wingspan.tables.cleaning.labels import spelling_key


def on_new_classes(judged: Judged, version: StoredVersion) -> Iterator[Finding]:
    column = judged.rows.labels
    unknown = replace(column, codes=column.codes[judged.labels == NOT_KNOWN]).values(column.literal)
    for typed, meant in slips_among(version.classes, unknown).items() if unknown else ():
        keys = map(spelling_key, column.spellings)
        rows = column.rows_with([code for code, key in enumerate(keys) if key == spelling_key(typed)])
        yield about(
            "misspelt_class",
            judged.prediction.unfamiliar[rows].mean() <= 0.5,  # else they do look like another species
            judged.rows.row_numbers[rows],
            "{typed} would be a new class, but is nearly {meant}: {rows}. If they are one, spell them alike.",
            typed=quote(typed),
            meant=quote(meant),
        )


def on_new_values(judged: Judged, version: StoredVersion) -> Iterator[Finding]:
    for at, category in enumerate(version.categories, len(version.features)):
        column = judged.rows.texts[category.name]
        has_value = ~column.gaps & ~judged.is_from_new_source  # a new site may well have values of its own
        is_new = has_value & np.isnan(judged.values[:, at])
        if is_new.any():
            yield about(
                "new_values",
                len(category.values) > 1 and is_new.sum() == has_value.sum() >= FEW_ROWS,
                judged.rows.row_numbers[is_new],
                "In {name}, values such as {typed} are new, beside {known}: {rows}. If they mean the same, "
                "spell them alike. A spreadsheet may have read F as FALSE.",
                name=quote(category.name),
                typed=quote(column.text_at(int(is_new.argmax())), 30),
                known=", ".join(quote(value, 30) for value in category.values[:5]),
            )
