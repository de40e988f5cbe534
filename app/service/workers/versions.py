"""The versions that workers were last sent are kept, since the next job is mostly for one of them.

For a small table, pickling a version and decoding its specimens anew would take a third of the time.
"""

import pickle
from functools import lru_cache
from typing import cast

from app.service.workers.spool import IN_MEMORY_BYTES
from wingspan.operations.evaluation import Contender
from wingspan.operations.prediction import Predictor

KEPT = 2  # as many as are compared


@lru_cache(KEPT)
def pickled(predictor: Predictor) -> bytes:
    """In the server."""
    return pickle.dumps(predictor)


@lru_cache(KEPT)
def unpickled(version: bytes) -> Predictor:
    """In a worker."""
    return cast(Predictor, pickle.loads(version))


def contender(version: bytes, specimens: bytes | None) -> Contender:
    """In a worker. Many specimens would take too much memory to keep."""
    is_small = len(specimens or b"") <= IN_MEMORY_BYTES
    return (_kept_contender if is_small else Contender)(unpickled(version), specimens)


_kept_contender = lru_cache(KEPT)(Contender)
