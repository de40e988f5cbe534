"""Rows that sum up other rows. Only training asks: a row with measurements always gets an answer.

A summary stands at the foot, or at the end of one class's run of rows. It has a caption in place of its
label; or it has one in its first cell, and its numbers bear that out. Anywhere else the same word is data.
"""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from wingspan.arrays import Bools, Floats, Ints
from wingspan.tables.cleaning.labels import Labels, spelling_key
from wingspan.tables.columns import Column

_STATISTICS: dict[str, Callable[[Floats], Any]] = {
    r"(grand |sub-? ?)?totals?( ?\(.*\))?|sum|summe|gesamt|totale": np.sum,
    r"mean|average|avg|mittelwert|moyenne": np.mean,
    r"median": np.median,
    r"min(imum)?": np.min,
    r"max(imum)?": np.max,
    r"count": len,
    r"sd|s\.d|std|st(d\.? ?|\.)?dev": lambda values: np.std(values, ddof=1),
    r"sem?|s\.e": lambda values: np.std(values, ddof=1) / len(values) ** 0.5,
}
_WORD = "|".join(_STATISTICS)
# A bare word, or one beside the name of what it sums up, as in `Beetle total`.
_CAPTION = (
    rf"(?i)^\s*(?:(?P<before>\S.{{0,60}}?) )??(?P<word>{_WORD})"
    r"(?: (?:of |for )?(?P<after>.{1,60}?))?[\s:.]*$"
)
BARE_CAPTION = rf"(?i:^\s*({_WORD})[\s:.]*$)"
_HAS_WORD = rf"(?i)(^|\s)({_WORD})"


def summary_rows(labels: Labels, first_cells: Column | None, columns: list[Floats], kept: Bools) -> Ints:
    """Among the `kept` rows. `columns` are the measurements as typed; `first_cells` is unused."""
    keys = [spelling_key(text) for text in labels.spellings]
    class_of = {key: code for code, key in enumerate(keys)}
    captions = [code for code, text in enumerate(labels.spellings) if _is_caption(text, class_of)]
    by_label = labels.rows_with(captions) & kept
    by_first_cell = np.zeros_like(kept) if first_cells is None else first_cells.matching(_HAS_WORD) & kept
    sums = _bare_sums(labels.codes, columns, kept)
    if not by_label.any() and not by_first_cell.any():
        return np.array(sums, np.intp)

    classes = np.array([class_of[key] for key in keys])[labels.codes]
    found = [np.array(sums, np.intp)]
    if first_cells is not None and (rows := np.flatnonzero(by_first_cell & ~by_label)).size:
        borne_out = rows[_borne_out(rows, first_cells, classes, columns, kept & ~by_label)]
        ordinary = kept & ~by_label
        ordinary[borne_out] = False
        found.append(borne_out[_end_a_run(borne_out, classes, ordinary)[0]])
    ordinary = kept & ~by_label
    ordinary[np.concatenate(found)] = False
    for caption in np.unique(classes[by_label]):
        rows = np.flatnonzero(by_label & (classes == caption))
        at_an_end, run = _end_a_run(rows, classes, ordinary)
        if at_an_end.all() and len(np.unique(run)) == len(rows):  # twice under one run, it is a class
            found.append(rows)
    return np.unique(np.concatenate(found))


def _is_caption(text: str, classes: dict[str, int]) -> bool:
    found = re.match(_CAPTION, text)
    subject = found and (found["before"] or found["after"])
    return found is not None and (not subject or spelling_key(subject) in (*classes, "all", "overall"))


def _end_a_run(rows: Ints, classes: Ints, ordinary: Bools) -> tuple[Bools, Ints]:
    """Which of `rows` stand at the foot or below one class's run, and the ordinary row that each follows."""
    order = classes[ordinary]
    above = np.searchsorted(np.flatnonzero(ordinary), rows) - 1
    if len(order) < 2:
        return np.zeros(len(rows), np.bool_), above
    is_last_of_class = np.zeros(len(order), np.bool_)
    is_last_of_class[len(order) - 1 - np.unique(order[::-1], return_index=True)[1]] = True
    ends_run = np.r_[False, order[1:] == order[:-1]] & np.r_[order[:-1] != order[1:], True]
    return (above >= 0) & (ends_run | is_last_of_class)[above], above


def _borne_out(rows: Ints, first_cells: Column, classes: Ints, columns: list[Floats], kept: Bools) -> Bools:
    """Which of `rows` hold what their caption says, of all the other rows or of those of their class."""
    texts, which = first_cells.take(rows).distinct()
    words = [found["word"] if (found := re.match(_CAPTION, text)) else "" for text in texts]
    others, holds = kept.copy(), np.zeros(len(rows), np.bool_)
    others[rows[np.array(words)[which] != ""]] = False
    for pattern, statistic in _STATISTICS.items():
        said = np.array([bool(re.fullmatch(pattern, word, re.IGNORECASE)) for word in words])[which]
        scopes = [
            (said & (classes[rows] == each), classes == each) for each in np.unique(classes[rows[said]])
        ]
        for claiming, scope in [(said, kept), *scopes] if scopes else ():
            holds[claiming] |= _agree(statistic, columns, others & scope, rows[claiming])
    return holds


def _agree(statistic: Callable[[Floats], Any], columns: list[Floats], of: Bools, rows: Ints) -> Bools:
    """Whether each row holds the statistic, or a fair rounding of it, in every cell that it fills."""
    agrees, filled = np.ones(len(rows), np.bool_), np.zeros(len(rows), np.bool_)
    for column in columns:
        values, claimed = column[of & np.isfinite(column)], column[rows]
        exact = float(statistic(values)) if len(values) > 1 else np.nan
        roundings = [round(exact, digits) for digits in range(10)]
        close = [each for each in (exact, *roundings) if abs(each - exact) <= 0.05 * abs(exact)]
        agrees &= np.isclose(claimed[:, None], close, 1e-9, 0).any(axis=1) | np.isnan(claimed)
        filled |= ~np.isnan(claimed)
    return agrees & filled


def _bare_sums(codes: Ints, columns: list[Floats], kept: Bools) -> list[int]:
    """The last row, if it adds up the others under a label of its own: a total in any language."""
    count = int(np.count_nonzero(kept))
    last = len(kept) - 1 - int(kept[::-1].argmax()) if count else 0
    if count < 4 or count * len(columns) < 8 or (codes[:last] == codes[last]).any():  # else it may be chance
        return []
    with np.errstate(all="ignore"):
        for column in columns:
            above = column[:last][kept[:last]]
            if not (
                column[last] > np.fmax.reduce(above) and np.isclose(np.nansum(above), column[last], 1e-6, 0)
            ):
                return []
    return [last]
