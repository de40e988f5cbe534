"""Which rows of a table are specimens that a version has already. Evaluating and reviewing both ask."""

from wingspan.tables.matching.keys import NONE
from wingspan.tables.matching.specimens import Matches, match, recognise

__all__ = ["NONE", "Matches", "match", "recognise"]
