"""What every step of the pipeline does: it is fitted, it transforms, and it is stored with the version.

Arrays are (columns, rows). The features come first, then the categories, then what earlier steps have added.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from wingspan.arrays import Floats
from wingspan.schemas.landmarks import Landmarks
from wingspan.schemas.options import FitOptions
from wingspan.schemas.version import Transform
from wingspan.svm.rows import Rows


class Context(NamedTuple):
    """What a step may need to know as it is fitted."""

    features: int  # how many of the columns are measurements
    categories: Sequence[int]  # how many values each category has
    options: FitOptions
    landmarks: Landmarks | None = None  # the features that are a shape
    poses: Floats | None = None  # once it is aligned, its `Procrustes.poses`
    whiten: bool = False
    sharpness: float = 1.0


class Step(ABC):
    @classmethod
    @abstractmethod
    def fit(cls, rows: Rows, context: Context) -> Self | None:
        """`rows` are the output of the steps before. None if this table has no use for the step."""

    @classmethod
    @abstractmethod
    def load(cls, stored: Transform) -> Self | None:
        """None if the version was trained without the step, as all are that were stored before it existed."""

    @abstractmethod
    def stored(self) -> dict[str, Any]:
        """Its fields of the version's `Transform`, as plain lists and numbers."""

    @abstractmethod
    def transform(self, columns: Floats) -> Floats:
        """Leaves `columns` as they are. A row's result must not depend on the rows that come with it, even
        in its last digit, so use `np.einsum` and not a matrix product."""

    def inverse(self, columns: Floats) -> Floats:
        """Features that would give these measurements. Only a measurement step needs it, for the plots."""
        raise NotImplementedError

    def names(self, before: Sequence[str]) -> list[str]:
        """Of the columns that it gives."""
        return list(before)
