"""Categories as columns of 0 and 1."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from wingspan.arrays import Floats
from wingspan.schemas.version import Transform
from wingspan.svm.preprocessing.step import Context, Step
from wingspan.svm.rows import Rows


@dataclass(frozen=True)
class OneHotEncoder(Step):
    """A column for each value of a category. A gap gets each value's share of the training rows."""

    shares: Sequence[Floats]  # for each category, (values,)

    @classmethod
    def fit(cls, rows: Rows, context: Context) -> Self | None:
        shares = []
        for codes, size in zip(rows.columns[context.features :], context.categories, strict=True):
            counts = np.bincount(codes[~np.isnan(codes)].astype(np.intp), minlength=size)
            shares.append(counts / max(counts.sum(), 1))
        return cls(shares) if shares else None

    @classmethod
    def load(cls, stored: Transform) -> Self | None:
        return cls([np.array(shares) for shares in stored.shares]) if stored.shares else None

    def stored(self) -> dict[str, Any]:
        return {"shares": [shares.tolist() for shares in self.shares]}

    def transform(self, columns: Floats) -> Floats:
        features = len(columns) - len(self.shares)
        parts = [columns[:features]]
        for codes, shares in zip(columns[features:], self.shares, strict=True):
            indicators = codes == np.arange(len(shares))[:, None]
            parts.append(np.where(np.isnan(codes), shares[:, None], indicators))
        return np.vstack(parts)
