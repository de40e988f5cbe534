"""Synthetic wings, as (rows, landmarks) of complex numbers."""

import numpy as np

from wingspan.schemas.version import Feature

OUTLINE = np.array([0, 2 + 1.1j, 5 + 1.4j, 8 + 0.9j, 9 - 0.2j, 6.5 - 1.5j, 3 - 1.2j, 4.5 + 0.1j])
NAMES = [f"{axis}{number}" for number in range(1, len(OUTLINE) + 1) for axis in "xy"]


def wings(rows=150, seed=0, classes=3, apart=0.12):
    """All lie alike. The classes differ in shape, and are the same for every seed."""
    shapes = OUTLINE + np.random.default_rng(99).normal(0, apart, (classes, len(OUTLINE), 2)) @ [1, 1j]
    labels, noise = (
        np.arange(rows) % classes,
        np.random.default_rng(seed).normal(size=(rows, len(OUTLINE), 2)),
    )
    return shapes[labels] + 0.04 * noise @ [1, 1j], labels


def photographed(points, seed, magnify=True):
    """Each is turned, moved and perhaps mirrored in its own way."""
    random, each = np.random.default_rng(seed), (len(points), 1)
    points = np.where(random.random(each) < 0.5, points, points.conj()) * np.exp(7j * random.random(each))
    return points * (random.uniform(20, 200, each) if magnify else 1) + random.normal(0, 900, (*each, 2)) @ [
        1,
        1j,
    ]


def columns(points, *others):
    """x1, y1, x2, …, and then the others."""
    return np.column_stack([np.stack([points.real, points.imag], axis=2).reshape(len(points), -1), *others])


def features(*others, unit=None):
    return [*(Feature(name, unit) for name in NAMES), *(Feature(name, None) for name in others)]
