"""How finely a column was written down, so that two tables' rows can be compared within rounding."""

import numpy as np

from wingspan.arrays import Floats

JUDGED_VALUES = 2_000
MOST_DECIMALS = 10

Precision = tuple[float, float]


@np.errstate(all="ignore")
def at_common_precision(
    first: Floats, second: Floats, of_first: Precision, of_second: Precision
) -> tuple[Floats, Floats]:
    """Two tables' columns, both rounded as the coarser is: to so many decimals, or significant digits.

    Rounding leaves the scatter of a column. A difference that is as large as that of `second` is real.
    """
    if of_first == of_second:
        return first, second
    decimals, digits = map(min, of_first, of_second)
    some = _finite_sample(second)
    scatter = some.std() if len(some) else 0

    def rounded(values: Floats) -> Floats:
        step = np.fmax(10.0**-decimals, _magnitudes(values) * 10.0**-digits)
        steps = np.copysign(np.floor(np.abs(values) / step + 0.5 + 1e-6), values)  # a half goes up
        return np.where((step > 0) & (step < scatter), steps * step, values)

    return rounded(first), rounded(second)


@np.errstate(all="ignore")
def precision(values: Floats) -> Precision:
    """The decimals of a column, and those of its values' significant digits."""
    some = _finite_sample(values)
    some = some[some != 0]
    return _decimals(some), _decimals(some / _magnitudes(some))


def _finite_sample(values: Floats) -> Floats:
    some = values[:: len(values) // JUDGED_VALUES + 1]
    return np.asarray(some[np.isfinite(some)])


def _magnitudes(values: Floats) -> Floats:
    return np.asarray(10.0 ** np.floor(np.log10(np.abs(values))))


def _decimals(values: Floats) -> float:
    """The fewest that write them all. Infinite if there is no such number."""
    scaled = values * 10.0 ** np.arange(MOST_DECIMALS + 1)[:, None]
    are_whole = (np.abs(scaled - scaled.round()) <= 1e-13 * np.abs(scaled)).all(axis=1)
    return float(are_whole.argmax()) if len(values) and are_whole.any() else np.inf
