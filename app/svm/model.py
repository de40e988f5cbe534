"""A trained model, and the one path by which anything is scored."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from app.svm.basis import FittedBasis
from app.svm.calibration import softmax
from app.svm.familiar import Familiar
from app.svm.rows import Bools, Floats, Ints
from app.version import StoredVersion


class Prediction(NamedTuple):
    label: Ints  # (rows,) the first class of highest score
    scores: Floats  # (rows, classes)
    probabilities: Floats | None  # (rows, classes)
    unfamiliar: Bools  # (rows,)


@dataclass(frozen=True)
class Model:
    theta: Floats  # (terms, classes), in the caller's units
    basis: FittedBasis
    temperature: float | None
    familiar: Familiar

    @np.errstate(all="ignore")
    def predict(self, values: Floats, with_probabilities: bool = True) -> Prediction:
        """Score (rows, features). Values so large that they overflow give scores that are not finite."""
        columns = values.T
        # Not a matrix product: BLAS rounds by batch size and by column, which would break ties at random.
        by_class = np.einsum("tc,tr->cr", self.theta, self.basis.terms(columns))
        scores = np.ascontiguousarray(by_class.T)
        probabilities = None
        if with_probabilities and self.temperature is not None:
            probabilities = np.ascontiguousarray(softmax(by_class, self.temperature).T)
        return Prediction(scores.argmax(axis=1), scores, probabilities, self.familiar.excludes(columns))

    @classmethod
    def load(cls, stored: StoredVersion) -> Self:
        basis, familiar = FittedBasis.load(stored.transform), Familiar.load(stored.familiar)
        return cls(np.array(stored.theta), basis, stored.temperature, familiar)
