"""Prometheus metrics. Several workers add theirs up through the files in PROMETHEUS_MULTIPROC_DIR."""

import os
from collections.abc import Iterator
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from app.service.prediction.totals import Totals
from app.service.service import Service
from wingspan.operations.prediction import Predictor

LATENCY_BUCKETS = (0.0005, 0.002, 0.01, 0.05, 0.25, 1, 5, 30, 300)
METHODS = {"GET", "HEAD", "POST", "PUT", "DELETE"}
MAX_MODEL_LABELS, MAX_VERSION_LABELS = 200, 2000
OTHER = "(other)"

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


def _by_version(name: str, description: str) -> Counter:
    return Counter(f"wingspan_{name}", description, ("model", "version"), registry=REGISTRY)


# By the field of `Totals` that each adds up.
BY_VERSION = {
    "rows": _by_version("rows_predicted", "Rows answered."),
    "unfamiliar": _by_version("rows_unfamiliar", "Rows marked unfamiliar."),
    "typicality": _by_version("typicality", "The sum of the rows' typicalities."),
    "confidence": _by_version("confidence", "The sum of the labels' probabilities."),
    "rows_with_confidence": _by_version("rows_with_confidence", "The rows in that sum."),
}

_versions_counted: dict[str, set[int]] = {}


def count_request(route: str, method: str, status: int, seconds: float) -> None:
    _request_series(route, method if method in METHODS else "other", status).observe(seconds)


def count_rows(predictor: Predictor, totals: Totals) -> None:
    has_typicality = predictor.no_answers.typicality is not None
    for name, series in _version_series(*_labels(predictor), has_typicality).items():
        if amount := getattr(totals, name):
            series.inc(amount)


def _labels(predictor: Predictor) -> tuple[str, str]:
    """Past so many models or versions, the rest share a label."""
    if predictor.name not in _versions_counted and len(_versions_counted) >= MAX_MODEL_LABELS:
        return OTHER, OTHER
    versions = _versions_counted.setdefault(predictor.name, set())
    if predictor.version not in versions and sum(map(len, _versions_counted.values())) >= MAX_VERSION_LABELS:
        return predictor.name, OTHER
    versions.add(predictor.version)
    return predictor.name, str(predictor.version)


@cache
def _version_series(model: str, version: str, has_typicality: bool) -> dict[str, Counter]:
    """A sum of typicalities that stayed at 0 would look like a drift, so a version without them has none."""
    names = [name for name in BY_VERSION if has_typicality or name != "typicality"]
    return {name: BY_VERSION[name].labels(model, version) for name in names}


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
