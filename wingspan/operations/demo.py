"""Synthetic butterflies, beetles and grasshoppers, of plausible size."""

import hashlib
from functools import cache

import numpy as np
from numpy.typing import NDArray

ROWS_PER_CLASS = 300
TYPICAL_CM_AND_G = {"Butterfly": (5.4, 0.40), "Beetle": (2.9, 0.95), "Grasshopper": (5.6, 1.45)}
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
    random = np.random.default_rng(0)
    lines = ["wing_span [cm],weight [g],label"]
    for label, (typical_span, typical_weight) in TYPICAL_CM_AND_G.items():
        size = random.lognormal(0, 0.14, ROWS_PER_CLASS)
        spans = typical_span * size
        # Within a kind, mass grows as a power of length.
        weights = typical_weight * size**2 * random.lognormal(0, 0.24, ROWS_PER_CLASS)
        lines += [f"{span:.2f},{weight:.3f},{label}" for span, weight in zip(spans, weights, strict=True)]
    return "\n".join([*lines, ""]).encode()
