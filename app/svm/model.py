"""A trained model, and the one path by which anything is scored."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from app.svm.basis import FittedBasis
from app.svm.calibration import softmax, warmth
from app.svm.familiar import Familiar
from app.svm.inputs import Inputs
from app.svm.rows import CACHED_CELLS, Bools, Floats, Ints
from app.version import StoredVersion, Transform


class Prediction(NamedTuple):
    label: Ints  # (rows,) the first class of highest score
    scores: Floats  # (rows, classes)
    probabilities: Floats | None  # (rows, classes)
    unfamiliar: Bools | None  # (rows,)


@dataclass(frozen=True)
class Model:
    theta: Floats  # (terms, classes), in the caller's units
    inputs: Inputs
    basis: FittedBasis
    temperature: float | None
    doubt: Floats | None  # how gaps raise the temperature
    familiar: Familiar

    @np.errstate(all="ignore")
    def predict(
        self, values: Floats, with_probabilities: bool = True, with_unfamiliar: bool = True
    ) -> Prediction:
        """Score (rows, columns), as `Inputs` describes them. Values that overflow give scores not finite."""
        columns = values.T
        complete, by_class = self.inputs.complete(columns), np.empty((self.theta.shape[1], len(values)))
        step = max(64, 2 * CACHED_CELLS // sum(self.theta.shape))
        for at in range(0, len(values), step):
            # Not a matrix product: BLAS rounds by batch size and by column, which would break ties at random.
            terms = self.basis.terms(complete[:, at : at + step])
            np.einsum("tc,tr->cr", self.theta, terms, out=by_class[:, at : at + step])
        scores = np.ascontiguousarray(by_class.T)
        probabilities = None
        if with_probabilities and self.temperature is not None:
            probabilities = self.probabilities(by_class, columns).T
        unfamiliar = self.familiar.excludes(columns[: self.inputs.features]) if with_unfamiliar else None
        return Prediction(scores.argmax(axis=1), scores, probabilities, unfamiliar)

    def probabilities(self, scores: Floats, columns: Floats) -> Floats:
        """For (classes, rows) of scores, from a model that has a temperature."""
        assert self.temperature is not None
        if self.doubt is not None and (gaps := np.isnan(columns)).any():
            return softmax(scores, self.temperature * warmth(gaps, self.doubt))
        return softmax(scores, self.temperature)

    def transform(self) -> Transform:
        doubt = None if self.doubt is None else self.doubt.tolist()
        return Transform(**self.basis.stored(), **self.inputs.stored(), doubt=doubt)

    @classmethod
    def load(cls, stored: StoredVersion) -> Self:
        transform = stored.transform
        return cls(
            np.array(stored.theta),
            Inputs.load(transform, len(stored.features)),
            FittedBasis.load(transform),
            stored.temperature,
            np.array(transform.doubt) if transform.doubt else None,
            Familiar.load(stored.familiar),
        )
