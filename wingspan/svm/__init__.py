"""A multiclass linear SVM on numpy alone: `train` makes a `Classifier`, whose `predict` uses it."""

from wingspan.svm.model import EVERYTHING, Asked, Classifier, Prediction
from wingspan.svm.selection.metrics import evaluate, paired_difference
from wingspan.svm.training import Training, train

__all__ = [
    "EVERYTHING",
    "Asked",
    "Classifier",
    "Prediction",
    "Training",
    "evaluate",
    "paired_difference",
    "train",
]
