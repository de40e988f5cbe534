"""Four public files of real measurements, which are read where they lie and are not part of the project."""

import csv
from pathlib import Path

import numpy as np

# name: file, label column, feature columns with the wing first
FILES = {
    "bees": ("carpenter_bees.csv", "Species", ["Costal Vein Length (mm)", "Dry Mass without pin (mg)"]),
    "dragonflies": ("dragonflies.csv", "species", ["R", "m"]),
    "pollinators": ("pollinators.csv", "Family", ["IT", "Spec.wgt"]),
    "penguins": ("penguins.csv", "Species", ["Flipper Length (mm)", "Body Mass (g)"]),
}


def read(folder, name, label=None):
    """The values and class names of the rows that lack neither."""
    file, usual_label, features = FILES[name]
    with Path(folder, file).open(encoding="utf-8-sig", errors="replace", newline="") as text:
        rows = [[row[column] for column in (*features, label or usual_label)] for row in csv.DictReader(text)]
    cells = np.array([row for row in rows if not {"", "NA"} & set(row)])
    return cells[:, :-1].astype(float), cells[:, -1]


def folds(rows):
    """Masks of the training and held-out rows: row i is held out in fold i % 5."""
    return [(np.arange(rows) % 5 != fold, np.arange(rows) % 5 == fold) for fold in range(5)]
