"""Wingspan: a REST service that tells insects apart by their measurements."""

import gc
import os

__version__ = "0.1.0"

# One thread for each process, so that workers and trainings never fight for cores and results repeat.
# The libraries read these as they load, which is why this comes before any other import.
for _library in ("OPENBLAS_NUM", "OMP_NUM", "MKL_NUM", "VECLIB_MAXIMUM", "POLARS_MAX"):
    os.environ.setdefault(f"{_library}_THREADS", "1")

# At its default of 700 new objects, the collector takes a tenth of start-up and runs within most requests.
gc.set_threshold(50_000)
