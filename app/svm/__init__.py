"""A multiclass linear SVM on numpy alone: `train` makes a `Model`, and `Model.predict` uses it."""

from app.svm.evaluation import accuracy_over, evaluate, paired_difference
from app.svm.model import Model, Prediction
from app.svm.training import Labelled, Training, train

__all__ = [
    "Labelled",
    "Model",
    "Prediction",
    "Training",
    "accuracy_over",
    "evaluate",
    "paired_difference",
    "train",
]
