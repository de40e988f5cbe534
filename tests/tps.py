"""Synthetic wings, and TPS files of them."""

import numpy as np

CORNERS = np.array([[0, 0], [300, 40], [620, 30], [700, 180], [420, 260], [120, 170]], float)


def outlines(each=10, seed=0):
    """(wings, landmarks, 2) of three species, which differ in one landmark each, and their names."""
    rng = np.random.default_rng(seed)
    species = np.arange(3 * each) % 3
    wings = (
        CORNERS
        + rng.normal(0, 2, (len(species), *CORNERS.shape))
        + rng.uniform(200, 400, (len(species), 1, 2))
    )
    wings[np.arange(len(species)), species + 1] += 50
    return wings.round(2), [["Apis cerana", "Apis dorsata", "Apis florea"][at] for at in species]


def record(points, **fields):
    lines = [f"LM={len(points)}", *(f"{x:.5f} {y:.5f}" for x, y in points)]
    return "\n".join([*lines, *(f"{name}={value}" for name, value in fields.items())]) + "\n"


def tps_file(path, wings, fields=None):
    path.write_text(
        "".join(record(wing, **each) for wing, each in zip(wings, fields or [{}] * len(wings), strict=True))
    )
    return path
