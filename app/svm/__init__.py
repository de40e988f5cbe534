"""A multiclass linear SVM on numpy alone: `train` makes a `Model`, and `Model.predict` uses it."""

from app.svm.model import Model, Prediction
from app.svm.training import Training, train

__all__ = ["Model", "Prediction", "Training", "train"]
