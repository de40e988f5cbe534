"""The region of measurements that a model has seen."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from app.svm.rows import Bools, Floats, Rows


@dataclass(frozen=True)
class Familiar:
    low: Floats
    high: Floats

    @classmethod
    def fit(cls, rows: Rows) -> Self:
        return cls(rows.columns.min(axis=1, keepdims=True), rows.columns.max(axis=1, keepdims=True))

    def excludes(self, columns: Floats) -> Bools:
        return np.asarray(((columns < self.low) | (columns > self.high)).any(axis=0))

    def to_dict(self) -> dict[str, Any]:
        return {"low": self.low.tolist(), "high": self.high.tolist()}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        return cls(np.array(stored["low"]), np.array(stored["high"]))
