"""A trained model, and the one path by which anything is scored."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from wingspan.arrays import Bools, Floats, Ints
from wingspan.schemas.version import StoredVersion, Transform
from wingspan.svm.inspection.novelty import Ellipsoids
from wingspan.svm.pipeline import Pipeline
from wingspan.svm.probabilities import Calibration
from wingspan.svm.rows import CACHED_CELLS


class Prediction(NamedTuple):
    """Each array becomes the field of `wingspan.answers.Answers` that has its name."""

    label: Ints  # (rows,) the first class of highest score
    scores: Floats  # (rows, classes)
    probabilities: Floats | None  # (rows, classes)
    unfamiliar: Bools  # (rows,)

    def rows(self, start: int, stop: int) -> "Prediction":
        return Prediction._make([None if values is None else values[start:stop] for values in self])


@dataclass(frozen=True)
class Classifier:
    pipeline: Pipeline
    theta: Floats  # (terms, classes), in the caller's units
    calibration: Calibration | None  # None without cross-validation
    novelty: Ellipsoids

    @np.errstate(all="ignore")
    def predict(self, values: Floats, with_probabilities: bool = True) -> Prediction:
        """For (rows, columns), laid out as a `Dataset`'s. Values that overflow give scores not finite."""
        columns = values.T
        measurements = self.pipeline.measurements(columns)
        by_class = self.scores(measurements)
        scores = np.ascontiguousarray(by_class.T)
        probabilities = None
        if with_probabilities and self.calibration:
            probabilities = self.calibration.probabilities(by_class, columns).T
        return Prediction(
            label=scores.argmax(axis=1),
            scores=scores,
            probabilities=probabilities,
            unfamiliar=self.novelty.excludes(self.pipeline.without_categories(measurements)),
        )

    def scores(self, measurements: Floats) -> Floats:
        """(classes, rows), for the pipeline's measurements."""
        inputs = self.pipeline.inputs(measurements)
        scores = np.empty((self.theta.shape[1], inputs.shape[1]))
        step = max(64, 2 * CACHED_CELLS // sum(self.theta.shape))
        for start in range(0, inputs.shape[1], step):
            terms = self.pipeline.terms(inputs[:, start : start + step])
            # Not a matrix product: BLAS rounds by batch size and by column, which would break ties at random.
            np.einsum("tc,tr->cr", self.theta, terms, out=scores[:, start : start + step])
        return scores

    def transform(self) -> Transform:
        fields = self.pipeline.stored()
        if self.calibration and self.calibration.gap_exponents is not None:
            fields["doubt"] = self.calibration.gap_exponents.tolist()
        return Transform.model_validate(fields, extra="forbid")  # or a new step's field would be lost

    @classmethod
    def load(cls, stored: StoredVersion) -> Self:
        calibration, exponents = None, stored.transform.doubt
        if stored.temperature is not None:
            calibration = Calibration(stored.temperature, np.array(exponents) if exponents else None)
        pipeline = Pipeline.load(stored.transform)
        return cls(pipeline, np.array(stored.theta), calibration, Ellipsoids.load(stored.familiar))
