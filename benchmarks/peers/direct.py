"""Wingspan's jobs, written directly with pandas and scikit-learn.

As a script it is the peer of the command line: direct.py read|predict|evaluate FOLDER FILE [TOP]
"""

import io
import json
import pickle
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.kernel_approximation import Nystroem
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler
from sklearn.svm import LinearSVC

SEARCHED_ROWS = 6000
READERS = {
    ".csv": pd.read_csv,
    ".json": lambda file: pd.DataFrame(json.load(file)),  # quicker than read_json
    ".jsonl": partial(pd.read_json, lines=True),
    ".parquet": pd.read_parquet,
    ".xlsx": partial(pd.read_excel, engine="calamine"),
}


def read(body, suffix):
    return READERS[suffix](io.BytesIO(body))


def train(frame, like, folder):
    """Chooses C by five folds of a sample, fits all rows, and stores both. `like` is Wingspan's version."""
    features, categories = ([each["name"] for each in like[kind]] for kind in ("features", "categories"))
    steps = [StandardScaler()]
    if categories:
        columns = (make_pipeline(SimpleImputer(), *steps), features), (OneHotEncoder(), categories)
        steps = [make_column_transformer(*columns)]
    if landmarks := like["transform"].get("landmarks"):
        steps.append(Nystroem(n_components=len(landmarks), random_state=0))
    elif "quadratic" in like["options"]["basis"]:
        steps.append(PolynomialFeatures(include_bias=False))
    model, values, labels = make_pipeline(*steps, LinearSVC()), frame[features + categories], frame["label"]
    search = GridSearchCV(model, {"linearsvc__C": [0.1, 1, 10]}, cv=KFold(5), refit=False)
    search.fit(values[:SEARCHED_ROWS], labels[:SEARCHED_ROWS])
    model.set_params(**search.best_params_).fit(values, labels)
    folder.mkdir(exist_ok=True)
    (folder / "model.pickle").write_bytes(pickle.dumps(model))
    frame.to_parquet(folder / "rows.parquet")
    return model


def add(frame, like, parent, folder):
    return train(
        pd.concat([pd.read_parquet(parent / "rows.parquet"), frame], ignore_index=True), like, folder
    )


def predict(model, frame, as_csv, top):
    """The JSON is flat, which pandas writes far quicker than Wingspan's nested objects."""
    scores, classes = model.decision_function(frame[model.feature_names_in_]), model.classes_
    probabilities = softmax(scores, axis=1)
    parts = [pd.DataFrame({"predicted": classes[scores.argmax(axis=1)]})]
    if top:
        best = np.argpartition(-scores, top, axis=1)[:, :top]
        best = np.take_along_axis(best, np.argsort(-np.take_along_axis(scores, best, 1), axis=1), 1)
        ranked = {"score": np.take_along_axis(scores, best, 1), "class": classes[best]}
        ranked["probability"] = np.take_along_axis(probabilities, best, 1)
        parts += [pd.DataFrame(values).add_prefix(f"{name} ") for name, values in ranked.items()]
    else:
        kept = probabilities.max(axis=1) if as_csv else probabilities
        parts += [pd.DataFrame(kept).add_prefix("probability "), pd.DataFrame(scores).add_prefix("score ")]
    if as_csv:
        return pd.concat([frame, *parts], axis=1).to_csv(index=False).encode()
    return pd.concat(parts, axis=1).to_json(orient="records", double_precision=15).encode()


def infer(model, body):
    request = json.loads(body)
    measured, *texts = request["inputs"]
    values = np.array(measured["data"], float).reshape(measured["shape"])
    frame = pd.DataFrame(values, columns=model.feature_names_in_[: values.shape[1]])
    scores = model.decision_function(frame.assign(**{each["name"]: each["data"] for each in texts}))
    outputs = {"label": model.classes_[scores.argmax(axis=1)]}
    if len(request["outputs"]) > 1:
        outputs |= {"scores": scores, "probabilities": softmax(scores, axis=1)}
    tensors = [
        {"name": name, "shape": each.shape, "data": each.ravel().tolist()} for name, each in outputs.items()
    ]
    return json.dumps({"outputs": tensors}).encode()


def evaluate(model, frame, folder):
    """The confusion matrix and mean confidence of the rows that were not trained on."""
    seen = pd.util.hash_pandas_object(pd.read_parquet(folder / "rows.parquet"), index=False)
    fresh = frame[~pd.util.hash_pandas_object(frame, index=False).isin(seen)]
    scores = model.decision_function(fresh[model.feature_names_in_])
    truth = pd.Index(model.classes_).get_indexer(fresh["label"])
    confusion = confusion_matrix(truth, scores.argmax(axis=1), labels=np.arange(len(model.classes_)))
    confidence = softmax(scores, axis=1).max(axis=1).mean()
    return json.dumps({"confusion": confusion.tolist(), "mean_confidence": confidence})


if __name__ == "__main__":
    job, folder, file, *top = sys.argv[1:]
    frame, model = pd.read_csv(file), pickle.loads(Path(folder, "model.pickle").read_bytes())
    if job == "predict":
        sys.stdout.buffer.write(predict(model, frame, True, int(*top)))
    elif job == "evaluate":
        print(evaluate(model, frame, Path(folder)))
