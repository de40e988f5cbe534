"""Synthetic butterflies, beetles and grasshoppers, of plausible size.

`demo.csv` has 300 of each. Their sizes are lognormal, and within a kind mass grows as the square of length.
"""

import hashlib
from functools import cache

import numpy as np
from numpy.typing import NDArray

from wingspan.files import DEMO_CSV

_EXAMPLE_CM_AND_G = {
    "Butterfly": [(5.1, 0.42), (5.8, 0.47), (4.7, 0.31), (6.2, 0.55), (5.4, 0.36)],
    "Beetle": [(2.9, 0.95), (2.5, 0.74), (3.3, 1.21), (2.7, 0.88), (3.1, 0.99)],
    "Grasshopper": [(5.6, 1.45), (6.3, 1.92), (5.0, 1.18), (5.9, 1.51), (5.3, 1.37)],
}
# For /docs, in the demo's units.
EXAMPLE = [
    {"wing_span [cm]": wing_span, "weight [g]": weight, "label": label}
    for label, specimens in _EXAMPLE_CM_AND_G.items()
    for wing_span, weight in specimens
]


def is_made_up(sha256: str, values: NDArray[np.float64]) -> bool:
    """Whether a body is the demo's file, or holds the rows of the example."""
    example = np.concatenate(list(_EXAMPLE_CM_AND_G.values()))
    return sha256 == hashlib.sha256(demo_csv()).hexdigest() or np.array_equal(values, example)


@cache
def demo_csv() -> bytes:
    return DEMO_CSV.read_bytes()
