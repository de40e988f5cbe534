"""Columns that no option names, but that may say where a row was collected or which specimen it is.

They are only candidates: training looks at the measurements to choose among them. Nothing that they hold can
get a table refused.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from wingspan.arrays import Bools, Ints
from wingspan.errors import WingspanError
from wingspan.schemas.limits import Limits
from wingspan.schemas.options import FileOptions
from wingspan.tables.cleaning.labels import Labels, looks_like_an_id, read_spellings, unfit_spellings
from wingspan.tables.cleaning.names import header_key, name_words, split_unit
from wingspan.tables.table import Table

# How such names end, once they are in small letters with single spaces. Darwin Core's terms are among them.
_SUFFIX = r"s?( ?(id|code|name|no|nr|number))?$"
_SOURCE = re.compile(
    r"(^| )(site|localit(y|ie)|location|station|population|colon(y|ie)|plot|transect|countr(y|ie)|collector"
    r"|contributor|observer|measurer|digiti[sz]er|museum|institution|collection code|lab|laboratory|source"
    rf"|(recorded|collected|measured|measurement determined) by){_SUFFIX}"
)
_SPECIMEN = re.compile(
    rf"(^| )(id|uuid|specimen|individual|ind|animal|sample|voucher|tag|ring|barcode|qr|catalog(ue)?){_SUFFIX}"
)
_TAXON = re.compile(rf"(species|(^| )spp?|subsp|genus|tax(on|a)|scientific|epithet|family|tribe){_SUFFIX}")
_FRACTION = re.compile(r"\s*-?\d*[.,]\d*[1-9]\d*\s*")

MOST_SOURCE_COLUMNS = 8
SOURCES_PER_CLASS_LIMIT = 10  # so many times max_classes values, past which a version would grow too large
MOST_ROWS_FOR_IDS = 30_000  # as for other repeats: among more, the sample for choosing seldom holds two
MOST_CELLS_FOR_IDS = 1_000_000
MOST_ROWS_OF_A_SPECIMEN = 12
FEWEST_REPEATS = 5
NEARLY_ALL = 0.9


@dataclass(frozen=True)
class OptionalColumns:
    table: Table
    kept: Bools  # the rows that will be trained on
    options: FileOptions
    limits: Limits

    def read(self, index: int) -> Labels:
        """A cell that could be no label is a gap here."""
        spelled = read_spellings(self.table, index, self.options, self.kept)
        spelled.missing += unfit_spellings(spelled, self.limits)
        return spelled

    def possible_sources(self, taken: Collection[int]) -> Iterator[tuple[int, Labels]]:
        indices = [index for index, words in self._free_columns(taken).items() if _SOURCE.search(words)]
        for index in indices[:MOST_SOURCE_COLUMNS]:
            with suppress(WingspanError):  # as from a Parquet column that is damaged
                spelled = self.read(index)
                codes = spelled.codes[self.kept & ~spelled.gaps]
                values = int(np.count_nonzero(np.bincount(codes)))
                is_too_fine = looks_like_an_id("", values, len(codes))
                if 0 < values <= SOURCES_PER_CLASS_LIMIT * self.limits.max_classes and not is_too_fine:
                    yield index, spelled

    def possible_ids(self, taken: Collection[int], labels: Labels) -> Iterator[tuple[int, Labels]]:
        """Columns in which small sets of rows of one class share a value."""
        if len(self.kept) > MOST_ROWS_FOR_IDS:
            return
        free = self._free_columns(taken)
        indices = [
            index for index, words in free.items() if not (_TAXON.search(words) or _SOURCE.search(words))
        ]
        named_so = {index for index in indices if _SPECIMEN.search(free[index])}
        indices.sort(key=lambda index: index not in named_so)
        for index in indices[: MOST_CELLS_FOR_IDS // max(len(self.kept), 1)]:
            with suppress(WingspanError):
                # A quick look first, which rules out most columns.
                texts, codes = self.table.column(index).distinct()
                if FEWEST_REPEATS <= len(texts) < len(codes) and not any(map(_FRACTION.fullmatch, texts)):
                    spelled = self.read(index)
                    rows = self.kept & ~spelled.gaps
                    is_filled = rows.sum() >= self.kept.sum() / 2
                    if is_filled and _could_name_specimens(
                        spelled.codes[rows], labels.codes[rows], index in named_so
                    ):
                        yield index, spelled

    def _free_columns(self, taken: Collection[int]) -> dict[int, str]:
        """The `name_words` of those that state no unit, and that a later table could be searched for."""
        counts = Counter(map(header_key, self.table.header))
        return {
            index: name_words(name)
            for index, name in enumerate(self.table.header)
            if index not in taken
            and index not in self.table.unnamed
            and counts[header_key(name)] == 1
            and not split_unit(name).unit
        }


def _could_name_specimens(codes: Ints, classes: Ints, is_named_so: bool) -> bool:
    """Under a name like an id's, numbers may start again with each class. Under any other, they may not."""
    pairs, sizes = np.unique(np.column_stack([codes, classes]), axis=0, return_counts=True)
    if np.count_nonzero(sizes > 1) < FEWEST_REPEATS:
        return False
    is_small = sizes[sizes <= MOST_ROWS_OF_A_SPECIMEN].sum() >= NEARLY_ALL * len(codes)
    keeps_to_one_class = len(np.unique(pairs[:, 0])) >= NEARLY_ALL * len(pairs)
    return bool(is_small and (is_named_so or keeps_to_one_class))
