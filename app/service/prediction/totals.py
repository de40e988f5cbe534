"""What the metrics need to know of the rows that were answered."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from wingspan.arrays import Bools, Floats
from wingspan.operations.prediction import Predictor


@dataclass(slots=True)
class Totals:
    rows: int = 0
    unfamiliar: int = 0
    typicality: float = 0.0  # the sum
    confidence: float = 0.0  # the sum of the labels' probabilities
    rows_with_confidence: int = 0  # since a client of /v2 may do without probabilities

    def add(
        self,
        unfamiliar: Bools,
        typicality: Floats | None,
        probabilities: Floats | None,
        unanswered: Sequence[int],
    ) -> None:
        """The rows at the positions `unanswered` do not count."""
        rows = np.delete(np.arange(len(unfamiliar)), unanswered) if len(unanswered) else slice(None)
        count = len(unfamiliar) - len(unanswered)
        self.rows += count
        self.unfamiliar += int(np.count_nonzero(unfamiliar[rows]))
        if typicality is not None:
            self.typicality += float(typicality[rows].sum())
        if probabilities is not None:
            self.confidence += float(probabilities[rows].max(axis=1).sum())
            self.rows_with_confidence += count


Record = Callable[[Predictor, Totals], None]
