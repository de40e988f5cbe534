"""Synthetic butterflies, beetles and grasshoppers, of plausible size."""

from functools import cache

import numpy as np

ROWS_PER_CLASS = 300
TYPICAL_CM_AND_G = {"Butterfly": (5.4, 0.40), "Beetle": (2.9, 0.95), "Grasshopper": (5.6, 1.45)}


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
