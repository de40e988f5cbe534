"""A trained model, and the one path by which anything is scored."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from wingspan.arrays import Bools, Floats, Ints
from wingspan.schemas.options import DEFAULT_COVERAGE
from wingspan.schemas.version import PlottedRows, StoredVersion, Transform
from wingspan.svm.inspection.ellipsoids import Ellipsoids
from wingspan.svm.inspection.likelihoods import Likelihoods, signs_of
from wingspan.svm.inspection.mixture import Mixture
from wingspan.svm.inspection.typicality import UNFAMILIAR, Signs, Typicality
from wingspan.svm.pipeline import Pipeline
from wingspan.svm.probabilities import Calibration, softmax
from wingspan.svm.rows import CACHED_CELLS, Rows


class Asked(NamedTuple):
    """The parts of a prediction that take time, and that a caller may do without."""

    probabilities: bool = True
    coverage: float | None = DEFAULT_COVERAGE  # None for no shortlists
    novelty: bool = True  # If not, `unfamiliar` and `typicality` are those of a sample, fit only for totals.


EVERYTHING = Asked()
SAMPLED_ROWS = 40


class Prediction(NamedTuple):
    """Each array becomes the field of `wingspan.answers.Answers` that has its name."""

    label: Ints  # (rows,) the first class of highest score
    scores: Floats  # (rows, classes)
    probabilities: Floats | None  # (rows, classes)
    unfamiliar: Bools  # (rows,)
    shortlist: Ints | None  # (rows,) how many of the best classes are on it
    typicality: Floats | None  # (rows,)
    new_source: Bools  # (rows,)


@dataclass(frozen=True)
class Classifier:
    pipeline: Pipeline
    theta: Floats  # (terms, classes), in the caller's units
    ellipsoids: Ellipsoids
    # These are None without held-out rows.
    typicality: Typicality | None
    calibration: Calibration | None
    new_source_calibration: Calibration | None  # and this too, where it would hardly differ
    # For whole catches. These are None for a version that was stored without them, and with no rows.
    mixture: Mixture | None = None
    likelihoods: Likelihoods | None = None

    @np.errstate(all="ignore")
    def predict(
        self, values: Floats, new_source: Bools | None = None, asked: Asked = EVERYTHING
    ) -> Prediction:
        """For (rows, columns), laid out as a `Dataset`'s. Values that overflow give scores not finite."""
        measurements = self.pipeline.measurements(values.T)
        by_class = self.scores(measurements)
        scores = np.ascontiguousarray(by_class.T)
        judge = self.novelty if asked.novelty else self._novelty_of_a_sample
        unfamiliar, typicality = judge(measurements, by_class)
        if new_source is None or not self.new_source_calibration:
            new_source = np.zeros(len(values), np.bool_)
        probabilities, shortlist = self._calibrated(by_class, measurements, new_source, asked)
        return Prediction(
            label=scores.argmax(axis=1),
            scores=scores,
            probabilities=probabilities,
            unfamiliar=unfamiliar,
            shortlist=shortlist,
            typicality=typicality,
            new_source=new_source,
        )

    def novelty(self, measurements: Floats, scores: Floats) -> tuple[Bools, Floats | None]:
        """Which rows are unfamiliar, and their typicality."""
        features = self.pipeline.without_categories(measurements)
        distances = self.ellipsoids.distances(features)
        if self.typicality is None:
            return np.minimum.reduce(distances) >= 1, None
        typicality = self.typicality(Signs.of(features, distances, scores))
        return typicality < UNFAMILIAR, typicality

    def _novelty_of_a_sample(self, measurements: Floats, scores: Floats) -> tuple[Bools, Floats | None]:
        """Each of some evenly spaced rows stands for those that follow it."""
        rows = scores.shape[1]
        step = max(rows // SAMPLED_ROWS, 1)
        unfamiliar, typicality = self.novelty(measurements[:, ::step], scores[:, ::step])
        return unfamiliar.repeat(step)[:rows], None if typicality is None else typicality.repeat(step)[:rows]

    def _calibrated(
        self, scores: Floats, measurements: Floats, new_source: Bools, asked: Asked
    ) -> tuple[Floats | None, Ints | None]:
        """The (rows, classes) probabilities, and the lengths of the shortlists."""
        usual, cautious = self.calibration, self.new_source_calibration
        if usual is None or not (asked.probabilities or asked.coverage):
            return None, None

        def by_source(value: Callable[[Calibration], float]) -> Floats | float:
            return np.where(new_source, value(cautious), value(usual)) if cautious else value(usual)

        probabilities = softmax(
            scores, by_source(lambda each: each.temperature) * usual.gap_factors(measurements)
        )
        if not (coverage := asked.coverage) or usual.thresholds is None:
            return probabilities.T, None
        listed = probabilities >= by_source(lambda each: each.threshold(coverage))
        return probabilities.T, np.maximum(np.add.reduce(listed, dtype=np.intp), 1)

    @np.errstate(all="ignore")
    def class_likelihoods(self, values: Floats, scores: Floats) -> Floats:
        """(classes, rows), for the arguments and the scores of `predict`."""
        assert self.likelihoods is not None
        return self.likelihoods(self.signs(self.pipeline.measurements(values.T), scores.T))

    def signs(self, measurements: Floats, scores: Floats) -> Floats:
        """What the `Likelihoods` weigh."""
        assert self.mixture is not None
        logits = self.calibration.logits(scores, measurements) if self.calibration else scores
        return signs_of(logits, self.mixture.log_densities(self.pipeline.without_categories(measurements)))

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

    def stored(self) -> dict[str, Any]:
        """Its fields of a `StoredVersion`."""
        transform, usual, cautious = self.pipeline.stored(), self.calibration, self.new_source_calibration
        if usual:
            transform["doubt"] = _as_list(usual.gap_exponents)
        return {
            "theta": self.theta.tolist(),
            "transform": Transform.model_validate(
                transform, extra="forbid"
            ),  # so that no step's field is lost
            "familiar": self.ellipsoids.stored(),
            "typicality": self.typicality and self.typicality.stored(),
            "mixture": self.mixture and self.mixture.stored(),
            "likelihoods": self.likelihoods and self.likelihoods.stored(),
            "temperature": usual and usual.temperature,
            "thresholds": usual and _as_list(usual.thresholds),
            "new_source_temperature": cautious and cautious.temperature,
            "new_source_thresholds": cautious and _as_list(cautious.thresholds),
        }

    @classmethod
    def load(cls, stored: StoredVersion) -> Self:
        def calibration(temperature: float | None, thresholds: list[float] | None) -> Calibration | None:
            if temperature is None:
                return None
            return Calibration(temperature, _as_array(stored.transform.doubt), _as_array(thresholds))

        model = cls(
            pipeline=Pipeline.load(stored.transform),
            theta=np.array(stored.theta),
            ellipsoids=Ellipsoids.load(stored.familiar),
            typicality=Typicality.load(stored.typicality) if stored.typicality else None,
            calibration=calibration(stored.temperature, stored.thresholds),
            new_source_calibration=calibration(stored.new_source_temperature, stored.new_source_thresholds),
            mixture=Mixture.load(stored.mixture) if stored.mixture else None,
            likelihoods=Likelihoods.load(stored.likelihoods) if stored.likelihoods else None,
        )
        can_be_fitted = not stored.mixture and len(set(stored.sample.classes)) == len(stored.classes)
        return model._fitted_to(stored.sample) if can_be_fitted else model

    @np.errstate(all="ignore")
    def _fitted_to(self, sample: PlottedRows) -> Self:
        """With a mixture and likelihoods, from the only rows that an earlier version's file holds."""
        values, gaps = (
            np.array(sample.values),
            np.full((len(sample.values), self.pipeline.categories), np.nan),
        )
        cells = np.array(sample.cells, float) if sample.cells else np.hstack([values, gaps])
        rows, _ = Rows.sort(cells, np.array(sample.classes))
        measurements = self.pipeline.measurements(rows.columns)
        features = self.pipeline.without_categories(measurements)
        filled = rows.with_columns(self.pipeline.inputs(measurements)[: len(features)])
        is_whole = ~np.logical_or.reduce(np.isnan(features))
        model = replace(self, mixture=Mixture.fit(self.ellipsoids, filled, is_whole))
        signs = model.signs(measurements, self.scores(measurements))
        return replace(model, likelihoods=Likelihoods.fit(signs, filled.labels, held_out=None))


def _as_list(values: Floats | None) -> list[float] | None:
    return None if values is None else values.tolist()


def _as_array(values: list[float] | None) -> Floats | None:
    return np.array(values) if values else None
