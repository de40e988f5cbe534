"""All that is fitted before theta, as one list of steps that are applied in order.

    a table's columns → measurements → inputs → terms

    measurements   have their gaps still. Novelty, repeated specimens and the plots are judged on them.
    inputs         have their gaps filled, and categories as columns of 0 and 1. All designs share them.
    terms          are what the basis makes of the inputs, and what theta multiplies.

Cross-validation fits the whole pipeline anew in each fold.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from wingspan.arrays import Floats
from wingspan.schemas.landmarks import Landmarks
from wingspan.schemas.options import FitOptions
from wingspan.schemas.version import Category, Transform
from wingspan.svm.preprocessing.bases import BASES, LINEAR, Basis, Design
from wingspan.svm.preprocessing.imputation import Imputer
from wingspan.svm.preprocessing.one_hot import OneHotEncoder
from wingspan.svm.preprocessing.procrustes import Procrustes, Realignment
from wingspan.svm.preprocessing.step import Context, Step
from wingspan.svm.rows import Rows

# A step that takes out what should not matter, such as how a wing lay. Whatever it hides, the test for
# unfamiliar specimens cannot see. It gets the features alone, and must keep their gaps.
MEASUREMENT_STEPS: tuple[type[Step], ...] = (Procrustes,)
# A step that only helps theta, such as clipping. It gets the features, and then the categories.
INPUT_STEPS: tuple[type[Step], ...] = (Imputer, Realignment, OneHotEncoder)

Found = TypeVar("Found", bound=Step)


@dataclass(frozen=True)
class Pipeline:
    categories: int  # how many of a table's columns are categories. They come last.
    measurement_steps: Sequence[Step] = ()
    input_steps: Sequence[Step] = ()
    basis_steps: Sequence[Step] = ()
    basis: Basis = LINEAR

    @property
    def steps(self) -> list[Step]:
        return [*self.measurement_steps, *self.input_steps, *self.basis_steps]

    def step(self, kind: type[Found]) -> Found | None:
        return next((step for step in self.steps if isinstance(step, kind)), None)

    def transform(self, columns: Floats) -> Floats:
        """A table's (columns, rows) to (terms, rows)."""
        return self.terms(self.inputs(self.measurements(columns)))

    def measurements(self, columns: Floats) -> Floats:
        """Followed by the categories, as they came."""
        if not self.measurement_steps:
            return columns
        features = self.without_categories(columns)
        return np.vstack([_apply(self.measurement_steps, features), columns[len(features) :]])

    def features(self, measurements: Floats) -> Floats:
        """Features that have these measurements, which come without categories. Wings all lie alike."""
        for step in reversed(self.measurement_steps):
            measurements = step.inverse(measurements)
        return measurements

    def inputs(self, measurements: Floats) -> Floats:
        return _apply(self.input_steps, measurements)

    def terms(self, inputs: Floats) -> Floats:
        return _apply(self.basis_steps, inputs)

    def without_categories(self, columns: Floats) -> Floats:
        return columns[: len(columns) - self.categories]

    def measurement_names(self, features: Sequence[str]) -> list[str]:
        return _names(self.measurement_steps, features)

    def term_names(self, features: Sequence[str], categories: Sequence[Category]) -> list[str]:
        indicators = [f"{category.name} = {value}" for category in categories for value in category.values]
        inputs = _names(self.input_steps, [*self.measurement_names(features), *indicators])
        return _names(self.basis_steps, inputs)

    def stored(self) -> dict[str, Any]:
        """Its fields of the version's `Transform`."""
        fields: dict[str, Any] = {"basis": self.basis.name}
        for step in self.steps:
            fields |= step.stored()
        return fields

    @classmethod
    def load(cls, stored: Transform) -> Self:
        def loaded(kinds: Sequence[type[Step]]) -> list[Step]:
            return [step for kind in kinds if (step := kind.load(stored)) is not None]

        basis, categories = BASES[stored.basis], len(stored.shares or ())
        return cls(categories, loaded(MEASUREMENT_STEPS), loaded(INPUT_STEPS), loaded(basis.steps), basis)


class Prepared(NamedTuple):
    """A pipeline that is fitted up to its basis, with what it makes of its training rows."""

    pipeline: Pipeline
    measurements: Rows
    inputs: Rows
    context: Context

    def with_basis(self, design: Design) -> tuple[Pipeline, Rows]:
        """The whole pipeline, and the rows' terms."""
        context = self.context._replace(whiten=design.whiten, sharpness=design.sharpness or 1.0)
        steps, terms = _fit(design.basis.steps, self.inputs, context)
        return replace(self.pipeline, basis_steps=steps, basis=design.basis), terms


def prepare(
    rows: Rows, categories: Sequence[int], options: FitOptions, landmarks: Landmarks | None = None
) -> Prepared:
    """`rows` hold a table's columns, and `categories` says how many values each category has."""
    context = Context(len(rows.columns) - len(categories), categories, options, landmarks)
    measurement_steps, measured = _fit(
        MEASUREMENT_STEPS, rows.with_columns(rows.columns[: context.features]), context
    )
    pipeline = Pipeline(len(categories), measurement_steps)
    measurements = rows.with_columns(pipeline.measurements(rows.columns))
    features, procrustes = len(measured.columns), pipeline.step(Procrustes)
    context = context._replace(features=features, poses=procrustes.poses(features) if procrustes else None)
    input_steps, inputs = _fit(INPUT_STEPS, measurements, context)
    return Prepared(replace(pipeline, input_steps=input_steps), measurements, inputs, context)


def _fit(kinds: Sequence[type[Step]], rows: Rows, context: Context) -> tuple[list[Step], Rows]:
    steps = []
    for kind in kinds:
        if (step := kind.fit(rows, context)) is not None:
            steps.append(step)
            rows = rows.with_columns(step.transform(rows.columns))
    return steps, rows


def _apply(steps: Sequence[Step], columns: Floats) -> Floats:
    for step in steps:
        columns = step.transform(columns)
    return columns


def _names(steps: Sequence[Step], names: Sequence[str]) -> list[str]:
    for step in steps:
        names = step.names(names)
    return list(names)
