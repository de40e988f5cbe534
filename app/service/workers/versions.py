"""The versions that workers were last sent are kept, since the next job is mostly for one of them.

For a small table, pickling a version and decoding its specimens anew would take a third of the time.
"""

import pickle
from functools import lru_cache
from typing import cast

from wingspan.operations.evaluation import Contender
from wingspan.operations.prediction import Predictor

KEPT = 2  # enough for a comparison of two


@lru_cache(KEPT)
def pickled(predictor: Predictor) -> bytes:
    """In the server."""
    return pickle.dumps(predictor)


@lru_cache(KEPT)
def unpickled(version: bytes) -> Predictor:
    """In a worker."""
    return cast(Predictor, pickle.loads(version))


def contender(version: bytes, specimens: bytes | None, are_few: bool) -> Contender:
    """In a worker. Many specimens would take too much memory to keep."""
    return (_kept_contender if are_few else Contender)(unpickled(version), specimens)


_kept_contender = lru_cache(KEPT)(Contender)
