"""The usual hand-written service: FastAPI, pydantic and scikit-learn, with named rows."""

import json
from pathlib import Path

import numpy as np
from fastapi import FastAPI
from pydantic import BaseModel
from sklearn.svm import LinearSVC

version = json.loads(Path("version.json").read_text())
classes, theta = version["classes"], np.array(version["theta"])
classifier = LinearSVC()
classifier.classes_, classifier.coef_, classifier.intercept_ = np.array(classes), theta[:-1].T, theta[-1]

app = FastAPI()


class Sample(BaseModel):
    wing_span: float
    weight: float


class Samples(BaseModel):
    samples: list[Sample]


@app.post("/predict")
def predict(body: Samples):
    scores = classifier.decision_function([[sample.wing_span, sample.weight] for sample in body.samples])
    return {
        "predictions": [
            {"label": classes[best], "scores": dict(zip(classes, row, strict=True))}
            for best, row in zip(scores.argmax(axis=1), scores.tolist(), strict=True)
        ]
    }
