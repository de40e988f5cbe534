"""Prometheus metrics. Several workers add theirs up through the files in PROMETHEUS_MULTIPROC_DIR."""

import os
from collections.abc import Iterator
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from app.service.prediction.codec import RowCounts
from app.service.service import Service

LATENCY_BUCKETS = (0.0005, 0.002, 0.01, 0.05, 0.25, 1, 5, 30, 300)
METHODS = {"GET", "HEAD", "POST", "PUT", "DELETE"}
MAX_MODEL_LABELS = 200

REGISTRY = CollectorRegistry()
BY_ROUTE = ("route", "method", "status")
LATENCY = Histogram(
    "wingspan_request_seconds",
    "Requests, by the time to answer.",
    BY_ROUTE,
    buckets=LATENCY_BUCKETS,
    registry=REGISTRY,
)
TRAININGS = Counter("wingspan_trainings", "Trainings that were admitted.", ("outcome",), registry=REGISTRY)
ROWS = Counter("wingspan_rows_predicted", "Rows answered.", ("model",), registry=REGISTRY)
UNFAMILIAR = Counter("wingspan_rows_unfamiliar", "Rows marked unfamiliar.", ("model",), registry=REGISTRY)

_model_series: dict[str, tuple[Counter, Counter]] = {}


def count_request(route: str, method: str, status: int, seconds: float) -> None:
    _request_series(route, method if method in METHODS else "other", status).observe(seconds)


def count_rows(model: str, counts: RowCounts) -> None:
    if model not in _model_series:
        model = model if len(_model_series) < MAX_MODEL_LABELS else "(other)"
        _model_series[model] = ROWS.labels(model), UNFAMILIAR.labels(model)
    rows, unfamiliar = _model_series[model]
    rows.inc(counts.rows)
    if counts.unfamiliar:
        unfamiliar.inc(counts.unfamiliar)


def exposition(service: Service) -> bytes:
    counts: Collector = REGISTRY
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        counts = MultiProcessCollector(None)  # type: ignore[no-untyped-call]
    return generate_latest(counts) + generate_latest(_StoreGauges(service))


@cache
def _request_series(route: str, method: str, status: int) -> Histogram:
    """Cached, since finding a series by its labels costs more than counting in it."""
    return LATENCY.labels(route, method, status)


class _StoreGauges(Collector):
    """Read from the store at each scrape, so that it does not matter which worker made a change."""

    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[Metric]:
        live = GaugeMetricFamily("wingspan_live_version", "The live version, or 0.", labels=["model"])
        for name, version in list(self._service.registry.live_numbers().items())[:MAX_MODEL_LABELS]:
            live.add_metric([name], version or 0)
        yield live
        reachable = self._service.store.reachable
        yield GaugeMetricFamily("wingspan_store_reachable", "0 while the bucket is away.", int(reachable))
