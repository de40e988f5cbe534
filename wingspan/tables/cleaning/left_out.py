"""The rows of a table that cannot be used, and why."""

import numpy as np

from wingspan.arrays import Bools, Ints
from wingspan.errors import InvalidInput, listing

_MAX_NOTES = 10


class LeftOut:
    def __init__(self, row_numbers: Ints) -> None:
        self._row_numbers = row_numbers
        self.kept: Bools = np.ones(len(row_numbers), np.bool_)
        self.specimens = self.kept.copy()  # A bad cell in one of these is refused, whether it is kept or not.
        self.by_reason: dict[str, Ints] = {}

    def add(self, reason: str, rows: Ints | Bools, *, no_specimens: bool = False) -> None:
        """A row stays under the first reason that it is given."""
        chosen = np.flatnonzero(rows) if rows.dtype == np.bool_ else rows.astype(np.intp)
        if no_specimens:
            self.specimens[chosen] = False
        if len(chosen := chosen[self.kept[chosen]]):
            self.kept[chosen] = False
            earlier = self.by_reason.get(reason)
            self.by_reason[reason] = chosen if earlier is None else np.union1d(earlier, chosen)

    def keep_after_all(self, rows: Bools) -> None:
        self.kept |= rows
        left = {reason: chosen[~rows[chosen]] for reason, chosen in self.by_reason.items()}
        self.by_reason = {reason: chosen for reason, chosen in left.items() if len(chosen)}

    def require_some(self) -> None:
        if not self.kept.any():
            why = " ".join(self.notes()[:3]) or "There are no rows below the header."
            raise InvalidInput(
                f"No row is usable. {why} Send rows that have every needed value.", code="no_usable_rows"
            )

    def notes(self) -> list[str]:
        notes = [
            f"Row {self._row_numbers[rows[0]]} was left out: {reason}."
            if len(rows) == 1
            else f"Rows {listing(self._row_numbers[rows], len(rows))} were left out, each because {reason}."
            for reason, rows in list(self.by_reason.items())[:_MAX_NOTES]
        ]
        others = sum(map(len, list(self.by_reason.values())[_MAX_NOTES:]))
        return [*notes, f"Other incomplete rows left out: {others:,}."] if others else notes


def naming_rows(numbers: Ints) -> str:
    return f"row{'s' * (len(numbers) > 1)} {listing(numbers, len(numbers))}"
