"""A counted catch as a CSV, with a row for each class in each group."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from wingspan.schemas.catch import Count, Counted
from wingspan.tables.writers.csv_text import csv_header, few_rows, free_names

HEADER = ["label", "count", "low", "high", "named", "unfamiliar"]


def counts_as_csv(count: Count) -> bytes:
    """The groups alone, where there are any, so that a column can be summed."""
    parts: Sequence[Counted] = count.groups or [count]
    rows: list[list[Any]] = []
    for part in parts:
        for each in part.classes:
            rows.append([each.label, each.count, *map(str, each.interval), str(each.named), False])
        rows.append([None, part.unfamiliar, None, None, None, True])
    header, columns = HEADER, [list(column) for column in zip(*rows, strict=True)]
    cells: list[Any] = [columns[0], np.array(columns[1], float), *columns[2:]]
    if count.shift:
        header, cells = [*header, "shift"], [*cells, [count.shift.detail] * len(rows)]
    if count.by and count.groups:
        values = [group.value for group in count.groups for _ in range(len(group.classes) + 1)]
        header, cells = [count.by, *free_names(header, [count.by])], [values, *cells]
    return csv_header(header) + few_rows(cells)
