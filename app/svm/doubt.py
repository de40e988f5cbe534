"""How sure a model may be, of whole rows and of rows with gaps, going by held-out ones."""

import numpy as np

from app.options import FitOptions
from app.svm.calibration import fit_doubt, fit_temperature
from app.svm.rows import Bools, Floats
from app.svm.validation import Trial

INSISTENCE = 40  # on a mean confidence that matches the accuracy
FEWEST_WHOLE_ROWS = 50
MADE_UP_ROWS = 1_500
MADE_UP_WEIGHT = 80  # rows for each column: real rows with gaps, where there are many, have the say


def calibrate(trial: Trial, options: FitOptions) -> tuple[float, Floats | None]:
    """The temperature, and how gaps raise it."""
    table = trial.models[0].fold.table
    truth, gaps = table.labels[trial.held], np.isnan(table.columns[:, trial.held])
    # A row whose class its fold lacks counts here, since new specimens will be of new classes as often.
    row_weights = table.weights(options.class_weight)[truth]
    row_weights /= row_weights.mean()
    gappy = gaps.any(axis=0)
    whole = ~gappy if np.count_nonzero(~gappy) >= FEWEST_WHOLE_ROWS else np.ones_like(gappy)
    weights = row_weights[whole] / row_weights[whole].sum()
    temperature = fit_temperature(trial.scores[:, whole], truth[whole], weights, options.delta, INSISTENCE)
    if options.missing == "skip" or len(gaps) == 1:
        return temperature, None

    # A table may have few gaps or none, and later rows many. So some held-out values are hidden as well.
    random = np.random.default_rng(options.seed)
    count = int(np.clip(2e9 / len(gaps) ** 3, 100, MADE_UP_ROWS)) // len(trial.models)
    share = min(1.0, MADE_UP_WEIGHT * len(gaps) / (count * len(trial.models)))
    parts, start = [(trial.scores[:, gappy], truth[gappy], gaps[:, gappy], row_weights[gappy])], 0
    for model in trial.models:
        fold = model.fold
        rows = start + random.permutation(max(count, len(fold.held)))[:count] % len(fold.held)
        hidden = gaps[:, rows] | _some_of_each(len(gaps), count, random)
        usable = ~hidden[: fold.inputs.features].all(axis=0)
        rows, hidden = rows[usable], hidden[:, usable]
        columns = fold.inputs.complete(np.where(hidden, np.nan, table.columns[:, trial.held[rows]]))
        parts.append(
            (model.scores(model.basis.terms(columns)), truth[rows], hidden, share * row_weights[rows])
        )
        start += len(fold.held)
    scores, labels, all_gaps, weights = (np.concatenate(part, axis=-1) for part in zip(*parts, strict=True))
    return temperature, fit_doubt(scores, labels, all_gaps, weights, temperature) if len(labels) else None


def _some_of_each(columns: int, rows: int, random: np.random.Generator) -> Bools:
    """Half the rows lose one column, and the others any number but all."""
    lost = np.where(random.random(rows) < 0.5, 1, random.integers(1, columns, rows))
    return np.asarray(random.random((columns, rows)).argsort(axis=0) < lost)
