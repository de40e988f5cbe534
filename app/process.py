"""How the server, its workers and the command line set up their own processes."""

import gc
import os

THREAD_VARIABLES = [
    "OPENBLAS_NUM_THREADS",
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "POLARS_MAX_THREADS",
]


def configure_process() -> None:
    """It holds for the libraries that are loaded afterwards, and for child processes."""
    # One thread for each process, so that workers and trainings never fight for cores and results repeat.
    for name in THREAD_VARIABLES:
        os.environ.setdefault(name, "1")
    # At its default of 700 objects, the collector takes a tenth of start-up and runs within most requests.
    gc.set_threshold(50_000)


def keep_freed_memory(size: int) -> None:
    """Having freed a block, glibc keeps twice as much for reuse. Else it returns each job's arrays to the
    kernel, and faults them in again (see M_MMAP_THRESHOLD in mallopt(3))."""
    bytes(size // 2)
