"""The public tables through the product's own reader, and the peers that they are put to."""

from pathlib import Path

import numpy as np
from scipy.linalg import orthogonal_procrustes
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from tests.measurements import tasks
from wingspan.schemas.limits import Limits
from wingspan.schemas.options import FileOptions, FitOptions, TrainOptions
from wingspan.svm.pipeline import prepare
from wingspan.svm.rows import Rows
from wingspan.tables import ColumnSpec, Upload, read_collection, to_dataset

LARGE = 300  # rows, below which a few specimens decide a percentage
RAW_WINGS = {
    "Orthetrum fore wings": ("orthetrum_forewing.tps", "orthetrum_specimen.csv"),
    "Orthetrum hind wings": ("orthetrum_hindwing.tps", "orthetrum_specimen.csv"),
    "bees": ("bee_wings.TPS", "bee_metadata.csv"),
    "blowflies": ("blowflies.TPS", "blowflies_specimens.csv"),
}


def read(folder, name, whole=False, label=None):
    """Values, class names and the categories' sizes: of complete rows and measurements, or of the `whole`."""
    task = tasks(folder)[name]
    asked = {"categories": task["categories"]} if whole else {"missing": "skip"}
    options = TrainOptions(features=task["features"], label=label or task["label"], **asked)
    missing = FileOptions(na=list(map(str, task["read"].get("na_values", []))))
    upload, limits = Upload(Path(folder, task["file"]).read_bytes(), "text/csv", missing), Limits()
    table = to_dataset(
        read_collection(upload, ColumnSpec.from_options(options, limits), limits), missing, limits
    )
    return (
        table.values,
        np.array(table.classes)[table.labels],
        table.category_sizes,
    )


def read_wings(folder, name):
    """Values, class names and features of the labelled wings that lack no landmark."""
    wings, labels = (Path(folder, file).read_bytes() for file in RAW_WINGS[name])
    options, limits = TrainOptions(), Limits()
    upload = Upload(wings, "text/x-tps", options, Upload(labels, "text/csv", options))
    table = to_dataset(
        read_collection(upload, ColumnSpec.from_options(options, limits), limits), options, limits
    )
    whole = ~np.isnan(table.values[:, [each.name != "SCALE" for each in table.features]]).any(axis=1)
    return table.values[whole], np.array(table.classes)[table.labels[whole]], table.features


def folds(rows, dealing=0):
    """Masks of the training and held-out rows: row i is held out in fold i % 5, or by another `dealing`."""
    dealt = np.random.default_rng(dealing).permutation(rows) % 5 if dealing else np.arange(rows) % 5
    return [(dealt != fold, dealt == fold) for fold in range(5)]


@np.errstate(all="ignore")
def for_peers(values, names, sizes, inside, filled):
    """Categories as 0 and 1. If `filled`, gaps as Wingspan fills them, and logs of the positive columns."""
    rows = Rows.sort(values[inside], np.unique(names[inside], return_inverse=True)[1])[0]
    pipeline = prepare(rows, sizes, FitOptions(missing="fill" if filled else "skip")).pipeline
    columns = pipeline.inputs(values.T).copy()
    if filled:
        for column in columns[: values.shape[1] - len(sizes)]:
            column[:] = np.log(column) if (column > 0).all() else column
    return columns.T


def lda(values, names):
    return LinearDiscriminantAnalysis().fit(values, names).predict


def procrustes_lda(values, names):
    """The field's own method, with none of Wingspan's code. It leaves out a last column of SCALE."""

    def aligned(rows, reference):
        wings = rows[:, : rows.shape[1] // 2 * 2].reshape(len(rows), -1, 2)
        wings = wings - wings.mean(axis=1, keepdims=True)
        wings /= np.linalg.norm(wings, axis=(1, 2), keepdims=True)
        reference = wings[0] if reference is None else reference.reshape(-1, 2)
        return np.array([(wing @ orthogonal_procrustes(wing, reference)[0]).ravel() for wing in wings])

    mean = None
    for _ in range(5):
        mean = aligned(values, mean).mean(axis=0)
    components = PCA(len(mean) - 4).fit(aligned(values, mean))
    predict = lda(components.transform(aligned(values, mean)), names)
    return lambda others: predict(components.transform(aligned(others, mean)))


def forest(values, names):
    return RandomForestClassifier(random_state=0).fit(values, names).predict


def rbf_parameters(values, names):
    scale = StandardScaler().fit(values).transform
    some = np.random.default_rng(0).permutation(len(names))[:2000]
    grid = {"C": [1, 10, 100], "gamma": np.array([0.06, 0.6, 2, 6]) / values.shape[1]}
    search = GridSearchCV(SVC(), grid, cv=KFold(5), refit=False).fit(scale(values[some]), names[some])
    return search.best_params_


def rbf_search(values, names):
    scale = StandardScaler().fit(values).transform
    best = SVC(**rbf_parameters(values, names)).fit(scale(values), names)
    return lambda others: best.predict(scale(others))


PEERS = {"LDA": lda, "forest": forest, "RBF": rbf_search}


def show(title, cells):
    print(
        f"{title:26}" + "".join(f"{c:>12.1f}" if isinstance(c, float) else f"{c:>12}" for c in cells),
        flush=True,
    )
