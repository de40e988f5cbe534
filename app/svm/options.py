"""What a caller may ask of a training."""

from dataclasses import dataclass

DEFAULT_BASIS = "linear"
DEFAULT_REGULARIZATION = 0.001


@dataclass(frozen=True)
class Options:
    solver: str = "exact"
    basis: str | None = None  # None: choose
    regularization: float | None = None  # None: choose
    standardize: bool = True
    delta: float = 1.0
    step_size: float = 0.1
    iterations: int = 500
    seed: int = 0
    folds: int = 5
    class_weight: str = "none"
