"""How a finding names and shows its rows."""

import numpy as np

from wingspan.arrays import Ints
from wingspan.schemas.columns import Row
from wingspan.schemas.review import MOST_ROWS, Excerpt, Finding, Kind
from wingspan.tables import Collection
from wingspan.tables.cleaning.left_out import naming_rows

SHOWN_ROWS, SHOWN_MEASUREMENTS, SHOWN_CHARACTERS = 10, 12, 40


def about(kind: Kind, stops: object, row_numbers: Ints, detail: str, **texts: object) -> Finding:
    """`detail` is a template with a place for the `rows`. The caller's own text must come in `texts`."""
    numbers = np.unique(row_numbers)
    is_a_run = len(numbers) > 3 and numbers[-1] - numbers[0] < len(numbers)
    rows = f"rows {numbers[0]} to {numbers[-1]}" if is_a_run else naming_rows(numbers)
    return Finding(
        kind=kind,
        stops=bool(stops),
        detail=detail.format(rows=rows, **texts),
        rows=numbers[:MOST_ROWS].tolist(),
    )


def with_excerpt(finding: Finding, table: Collection) -> Finding:
    """`table` is the one whose rows the finding numbers."""
    if not finding.rows:
        return finding
    # A row that speaks for several rows of its specimen is there several times.
    places = np.flatnonzero(np.isin(table.row_numbers, finding.rows[:SHOWN_ROWS]))
    numbers, firsts = np.unique(table.row_numbers[places], return_index=True)
    columns = _cells(table.take(places[firsts]))
    rows = [
        Row(row=number, cells=[cells[at] for cells in columns.values()]) for at, number in enumerate(numbers)
    ]
    return finding.model_copy(update={"excerpt": Excerpt(columns=list(columns), rows=rows)})


def _cells(rows: Collection) -> dict[str, list[str]]:
    """By column: what names the specimen, its measurements, and then its other texts."""
    spec = rows.spec
    texts = {
        name: [(column.text_at(row) or "")[:SHOWN_CHARACTERS] for row in range(len(rows))]
        for name, column in rows.texts.items()
    }
    names = {name: texts[name] for name in (spec.id or spec.found_id, spec.label) if name and name in texts}
    measurements = {
        str(feature): ["" if np.isnan(value) else f"{value:.10g}" for value in values]
        for feature, values in zip(spec.features[:SHOWN_MEASUREMENTS], rows.measurements.T, strict=False)
    }
    return names | measurements | texts
