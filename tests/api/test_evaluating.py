import numpy as np
import pytest
from scipy.stats import binomtest

from tests.samples import as_csv, refusal, samples, tagged


def evaluate(server, body, **options):
    return server.post("/evaluate", body, **options).raise_for_status().json()


def test_the_figures_are_those_of_predict_on_the_rows_that_are_new(server, model):
    server.train(samples(), model=model)
    fresh = samples(40, seed=1) + [{"wing_span": at, "weight": 1, "label": "Moth"} for at in range(3)]
    typed = [row | {"label": row["label"].lower()} for row in samples()[:4] + fresh]
    found = evaluate(server, as_csv(typed), model=model)
    answers = server.predict(fresh, model=model)["predictions"]
    right = sum(answer["label"] == row["label"] for answer, row in zip(answers, fresh, strict=True))

    assert (found["rows"], found["seen"], found["unknown_classes"]) == (123, 4, {"moth": 3})
    (figures,) = found["versions"]
    assert figures["accuracy"] == right / 123 and found["comparison"] is None
    assert figures["interval"] == pytest.approx(list(binomtest(right, 123).proportion_ci(method="wilson")))
    confidence = np.mean([max(answer["probabilities"].values()) for answer in answers])
    assert figures["mean_confidence"] == pytest.approx(confidence)
    assert "new to the model" in refusal(server.post("/evaluate", samples(), model=model), 422)


def test_a_better_version_is_named_only_where_the_rows_show_it(server, model):
    server.train(samples(), model=model, features="weight")
    for _ in range(2):
        server.train(samples(seed=1), model=model, promote=True)
    rows = samples(150, seed=2) + samples(seed=1)[:5]
    found = evaluate(server, rows, model=model, version=[1, 2])
    first, second = (each["accuracy"] for each in found["versions"])
    comparison = found["comparison"]
    assert (comparison["better"], found["seen"]) == (2, 5)
    assert 0 < comparison["interval"][0] < comparison["difference"] == pytest.approx(second - first)
    assert evaluate(server, rows, model=model, version=[2, 1])["comparison"]["better"] == 2
    assert evaluate(server, rows, model=model, version=[2, 3])["comparison"]["better"] is None


def test_a_specimen_that_was_measured_again_is_known_by_its_id(server, model):
    server.train(tagged(samples()), model=model, id="tag")
    errors = np.random.default_rng(0).normal(0, 0.03, (90, 2)).tolist()
    again = [
        row | {"wing_span": row["wing_span"] + first, "weight": row["weight"] + second}
        for row, (first, second) in zip(samples(), errors, strict=True)
    ]
    assert evaluate(server, tagged(again + samples(10, seed=1)), model=model)["seen"] == 90
    assert evaluate(server, tagged(samples(40, seed=1)), model=model)["seen"] == 0  # the ids start again
    assert evaluate(server, samples()[:7] + samples(seed=1), model=model)["seen"] == 7


def test_a_version_that_kept_no_rows_says_that_it_cannot_tell(server, model):
    server.train(samples(), model=model, keep_specimens=False, folds=0)
    found = evaluate(server, samples(), model=model)
    assert "kept no rows" in found["notes"][0] and found["versions"][0]["mean_confidence"] is None


def test_a_worker_never_takes_one_version_s_specimens_for_another_s(server, model):
    first, second = samples(seed=3), samples(seed=4)
    rows = first[:5] + second[:8] + samples(seed=5)
    server.train(first, model=model)
    assert [evaluate(server, rows, model=model)["seen"] for _ in range(2)] == [5, 5]
    server.http.delete(f"/models/{model}").raise_for_status()
    server.train(second, model=model)
    assert [evaluate(server, rows, model=model)["seen"] for _ in range(2)] == [8, 8]
