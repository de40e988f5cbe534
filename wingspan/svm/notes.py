"""Plain sentences on what a person should know before trusting a model."""

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from wingspan.arrays import Floats, Ints
from wingspan.errors import listing, quote
from wingspan.schemas.landmarks import Landmarks
from wingspan.schemas.options import FitOptions
from wingspan.schemas.version import Evaluation
from wingspan.svm.grouping.groups import Grouping
from wingspan.svm.selection.cross_validation import CrossValidation, Split
from wingspan.svm.selection.search import Choice
from wingspan.svm.shape import has_depth
from wingspan.svm.solvers.problem import Solution

FEW_ROWS = 5
NOTABLE_COPIES = 0.1
NOTABLE_UNKNOWN = 0.05


def on_shape(names: Sequence[str], landmarks: Landmarks | None, options: FitOptions) -> Iterator[str]:
    if landmarks:
        has_size = landmarks.in_lengths or landmarks.scale is not None
        size = (
            "Their size counts" if has_size else "With no SCALE or unit of length, their size does not count"
        )
        yield (
            f"{len(landmarks.x)} pairs of x and y were aligned as one shape, so it does not matter how a "
            f"specimen lay. {size}. shape=false takes them as plain measurements."
        )
    elif options.shape is None and has_depth(names):
        yield (
            "These landmarks have a z too, and only flat shapes can be aligned. They were taken as plain "
            "measurements, so every specimen must be aligned beforehand, onto the same reference."
        )


def on_shapeless(row_numbers: Ints) -> Iterator[str]:
    if len(row_numbers):
        named = listing(np.sort(row_numbers)[:10].tolist(), len(row_numbers))
        yield f"Rows with under three landmarks have no shape, so it counts as a gap: {named}."


def on_outliers(row_numbers: Ints) -> Iterator[str]:
    """`row_numbers` has the furthest row first."""
    if len(row_numbers) == 1:
        yield f"Row {row_numbers[0]} lies far from the rest of its class and may be mistyped. It was kept."
    elif len(row_numbers):
        named = listing(sorted(row_numbers[:10].tolist()), len(row_numbers))
        yield f"Rows {named} lie far from the rest of their class and may be mistyped. They were kept."


def on_no_choice() -> Iterator[str]:
    yield (
        "There are too few rows to cross-validate, so nothing was chosen and there is no "
        "evaluation or probability."
    )


def on_cross_validation(
    found: CrossValidation, split: Split, rows: int, options: FitOptions
) -> Iterator[str]:
    yield from _on_grouping(split.grouping)
    yield from _on_choice(found.choice, len(split.sampled), rows)
    yield from on_evaluation(found.evaluation, options)
    if split.source:
        yield from on_source(split.source, found.evaluation, found.new_source_calibration is not None)


def _on_grouping(grouping: Grouping) -> Iterator[str]:
    if grouping.copies >= NOTABLE_COPIES * len(grouping.groups):
        yield (
            f"{grouping.copies / len(grouping.groups):.0%} of rows are the same as another. Each was held "
            "out along with its like, so that they do not flatter the accuracy."
        )
    if grouping.found_id:
        name = quote(grouping.found_id)
        yield (
            f"Rows with the same {name} lie close together, as if they were one specimen, so they were held "
            f"out together. If that column names the specimen, give id={name}."
        )
    elif grouping.repeats is not None:
        yield (
            f"Rows come in close sets of {grouping.repeats or 'several sizes'}, as if specimens were "
            "measured more than once. Each set was held out whole. If a column names the specimen, name it "
            "with id=."
        )


def on_source(column: str, evaluation: Evaluation, is_cautious: bool) -> Iterator[str]:
    name, elsewhere = quote(column), evaluation.elsewhere
    if not elsewhere:
        yield (
            f"The accuracy is for specimens with the same {name} as training rows. That for a new source "
            "could not be measured: it takes enough rows of the same classes from two sources or more."
        )
        return
    low, high = elsewhere.interval
    note = (
        f"Expect {evaluation.accuracy:.0%} right for specimens with the same {name} as training rows, and "
        f"{elsewhere.accuracy:.0%} ({low:.0%} to {high:.0%}) for those from a new source."
    )
    if elsewhere.unknown_classes >= NOTABLE_UNKNOWN:
        note += f" That counts as wrong the {elsewhere.unknown_classes:.0%} whose class no other source had."
    yield note
    if is_cautious:
        yield (
            f"A row gets the cautious probabilities of a new source unless training saw its {name}. For rows "
            "without that column, known_source=true says that it did. source=none turns this off."
        )


def on_one_group() -> Iterator[str]:
    yield (
        "All rows are of one id or group, so none could be held out. Nothing was chosen, and there is no "
        "evaluation or probability."
    )


def _on_choice(choice: Choice, dealt: int, rows: int) -> Iterator[str]:
    if dealt < rows:
        yield (
            f"Cross-validation used a stratified sample of {dealt:,} rows. The final fit used all {rows:,}."
        )
    if len(choice.best.held) < dealt:
        yield f"To save time, only some folds were held out, with {len(choice.best.held):,} rows in all."
    if choice.cut_short:
        yield (
            "With so many rows, classes or features, choosing tried a smaller grid of basis and "
            "regularization. Set them yourself to try others."
        )


def on_evaluation(evaluation: Evaluation, options: FitOptions) -> Iterator[str]:
    small = [quote(entry.label) for entry in evaluation.classes if entry.count < FEW_ROWS]
    if small:
        named = listing(small, len(small))
        yield f"Classes too small to judge, with under {FEW_ROWS} held-out rows: {named}."
    if evaluation.interval[0] <= evaluation.baseline:
        excuse = " Balanced class weights trade accuracy for the recall of rare classes."
        yield (
            f"The model is no better than the baseline, as far as these rows can show: it got "
            f"{evaluation.accuracy:.0%} right, and always naming the commonest class gets "
            f"{evaluation.baseline:.0%}.{excuse if options.class_weight == 'balanced' else ''}"
        )


def on_solution(solution: Solution) -> Iterator[str]:
    if solution.gap is not None and not solution.converged:
        yield (
            f"The solver could prove its loss only to a relative gap of {solution.gap:.1g}. "
            "Standardised columns and more regularization make the problem easier."
        )
    if solution.history[-1].total > solution.history[0].total:
        yield "Gradient descent ended with a higher loss than it began with. Lower step_size."
    elif solution.gap is None and not solution.converged:
        yield "Gradient descent had not settled when it stopped. Raise iterations, or use solver=exact."


def on_constants(measurements: Sequence[str], columns: Floats) -> Iterator[str]:
    if names := list(
        compress(measurements, np.fmin.reduce(columns, axis=1) == np.fmax.reduce(columns, axis=1))
    ):
        yield f"Features that never vary tell the model nothing: {listing(map(quote, names), len(names))}."
