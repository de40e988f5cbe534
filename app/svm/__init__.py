"""A multiclass linear SVM on numpy alone: `train` makes a `Model`, and `Model.predict` uses it."""

from app.svm.model import Model, Prediction
from app.svm.options import Options
from app.svm.training import Training, train

__all__ = ["Model", "Options", "Prediction", "Training", "train"]
