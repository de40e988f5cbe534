"""How a finding names its rows."""

import numpy as np

from wingspan.arrays import Ints
from wingspan.schemas.review import MOST_ROWS, Finding, Kind
from wingspan.tables.cleaning.left_out import naming_rows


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
