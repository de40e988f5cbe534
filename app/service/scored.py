"""One request's rows of a prediction that may cover several requests."""

from collections.abc import Callable
from typing import Any, TypeVar

from app.svm import Prediction

T = TypeVar("T")


class Scored:
    __slots__ = "_converted", "_rows", "_whole"

    def __init__(self, whole: Prediction, rows: slice, converted: dict[object, list[Any]]) -> None:
        """Requests that share `whole` share `converted` too."""
        self._whole, self._rows, self._converted = whole, rows, converted

    @classmethod
    def alone(cls, prediction: Prediction) -> "Scored":
        return cls(prediction, slice(None), {})

    @property
    def prediction(self) -> Prediction:
        return _take(self._whole, self._rows)

    def part(self, start: int, stop: int) -> "Scored":
        return Scored.alone(_take(self.prediction, slice(start, stop)))

    @property
    def unfamiliar(self) -> bytes:
        """A 1 or a 0 for each row."""
        return self._whole.unfamiliar[self._rows].tobytes()

    def by_row(self, convert: Callable[[Prediction], list[T]]) -> list[T]:
        """These rows' items of `convert(whole)`, which is worked out once for all who share it."""
        if convert not in self._converted:
            self._converted[convert] = convert(self._whole)
        return self._converted[convert][self._rows]


def _take(prediction: Prediction, rows: slice) -> Prediction:
    labels, scores, probabilities, unfamiliar = prediction
    probabilities = None if probabilities is None else probabilities[rows]
    return Prediction(labels[rows], scores[rows], probabilities, unfamiliar[rows])
