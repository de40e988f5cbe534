from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.samples import BUTTERFLY, samples
from tests.server import Server, wait_until


def scrape(http):
    families = text_string_to_metric_families(http.get("/metrics").text)
    return [sample for family in families for sample in family.samples]


def total(scraped, name, **labels):
    return sum(one.value for one in scraped if one.name == name and one.labels.items() >= labels.items())


def test_every_scrape_counts_all_workers(tmp_path):
    with (
        Server(tmp_path, workers=3) as server,
        httpx.Client(base_url=server.url, headers={"Connection": "close"}, timeout=60) as http,
    ):
        server.train(samples())
        server.post("/train", [])
        rows = [BUTTERFLY, {"wing_span": 900, "weight": 1}, dict.fromkeys(BUTTERFLY)]
        with ThreadPoolExecutor(10) as threads:
            replies = list(threads.map(lambda _: http.post("/predict", json=rows), range(30)))
        answered = replies[0].json()["predictions"][:2]
        typicality = sum(each["typicality"] for each in answered)
        confidence = sum(max(each["probabilities"].values()) for each in answered)
        # A request is counted just after its reply has left.
        wait_until(lambda: total(scrape(http), "wingspan_request_seconds_count", route="/predict") >= 30)
        for _ in range(10):
            scraped = scrape(http)
            assert total(scraped, "wingspan_request_seconds_count", route="/predict", status="200") == 30
            assert total(scraped, "wingspan_request_seconds_sum", route="/predict") > 0
            assert total(scraped, "wingspan_rows_predicted_total", model="insects") == 60
            assert total(scraped, "wingspan_rows_unfamiliar_total", model="insects") == 30
            sums = [
                total(scraped, f"wingspan_{name}_total", model="insects", version="1")
                for name in ("typicality", "confidence", "rows_with_confidence")
            ]
            assert sums == pytest.approx([30 * typicality, 30 * confidence, 60])
            assert total(scraped, "wingspan_trainings_total", outcome="stored") == 1
            assert total(scraped, "wingspan_trainings_total", outcome="failed") == 1
            assert total(scraped, "wingspan_live_version", model="insects") == 1


def test_callers_cannot_mint_label_values(server):
    server.http.get("/minted")
    server.http.get("/models/minted/versions")
    server.http.get("/v2/models/minted")
    server.http.request("PURGE", "/predict")
    server.post("/predict", BUTTERFLY, model="minted")
    values = {value for sample in scrape(server.http) for value in sample.labels.values()}
    assert {"/models/{name}/versions", "/v2/models/{name}"} <= values
    assert not [value for value in values if "minted" in value or value == "PURGE"]
