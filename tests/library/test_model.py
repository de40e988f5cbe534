"""`import wingspan`, in process and through the client."""

import inspect
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import wingspan
from tests.library.answers import assert_same_answers
from tests.measurements import FOLDER, need_tasks
from tests.samples import BUTTERFLY, samples, scores_of
from tests.server import clean_environment
from wingspan import arguments
from wingspan.schemas import options


def run_python(program, folder):
    environment = {name: value for name, value in clean_environment().items() if "_THREADS" not in name}
    done = subprocess.run([sys.executable, "-c", program], cwd=folder, env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


def test_importing_and_using_it_changes_nothing_and_needs_neither_pandas_nor_the_server(tmp_path):
    (tmp_path / "app.py").write_text("raise SystemExit('This is the user\\'s own app.')")
    program = f"""
import gc, logging, os, signal, sys, threading, warnings
import httpx, numpy, polars, threadpoolctl
sys.modules.update(pandas=None, pyarrow=None, fastapi=None, fcntl=None)

def state():
    return (
        dict(os.environ), gc.get_threshold(), list(warnings.filters), numpy.geterr(),
        logging.root.handlers[:], logging.getLogger("wingspan").handlers[:], signal.getsignal(signal.SIGINT),
        threadpoolctl.threadpool_info(), sys.path[:], threading.active_count(),
    )

before = state()
from wingspan import *
assert train({samples(5)}).predict({BUTTERFLY}).to_polars()["label"].to_list() == ["Butterfly"]
assert state() == before
"""
    run_python(program, tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["app.py"]


def test_the_bees_give_the_servers_own_theta_and_answers(server, client, model, tmp_path):
    task = need_tasks()["bees"]
    file, asked = FOLDER / task["file"], {"features": task["features"], "label": task["label"]}
    served = server.train(file.read_bytes(), model=model, **asked)
    # In a process of its own, which has as many threads as its libraries like.
    run_python(f"import wingspan; wingspan.train({str(file)!r}, **{asked}).save('bees.json')", tmp_path)
    local = wingspan.load(tmp_path / "bees.json")
    assert local.version.theta == served["theta"]
    assert local.version.evaluation.model_dump() == served["evaluation"]
    assert_same_answers(local.predict(file), client.predict(file, model=model))
    assert wingspan.train(pd.read_csv(file), **asked).version.theta == served["theta"]


def test_every_kind_of_data_gives_one_model_and_one_answer(frame, catch, columns, client, model, tmp_path):
    def forms(table):
        table.to_csv(tmp_path / "table.csv", index=False)
        table.to_parquet(tmp_path / "table.parquet")
        return [
            table,
            table.convert_dtypes(),
            table.astype({"sex": "category", "b": "float32", "c": object}).round({"b": 3}),
            table.set_index("tag"),
            pl.from_pandas(table),
            table.to_dict("records"),
            pl.from_pandas(table).to_dict(),
            [row for _, row in table.iterrows()],
            table.convert_dtypes().to_dict("list"),
            tmp_path / "table.csv",
            str(tmp_path / "table.parquet"),
        ]

    first, *others = (wingspan.train(data, **columns) for data in forms(frame))
    assert [other.version.theta for other in others] == [first.version.theta] * 10
    assert client.train(frame, model=model, **columns).theta == first.version.theta

    expected = first.predict(catch.round(3))
    assert expected.id.tolist() == catch["tag"].tolist()
    for data in forms(catch.round(3)):
        assert_same_answers(first.predict(data), expected, apart_from=["row"])
        assert_same_answers(client.predict(data, model=model), first.predict(data))


def test_the_arrays_are_what_the_json_says(server, client):
    rows = [*samples(3), {"wing_span": 900, "weight": 1}]
    answers, reply = client.predict(rows), server.predict(rows)
    assert answers.label.tolist() == [each["label"] for each in reply["predictions"]]
    assert list(answers.classes) == list(reply["predictions"][0]["scores"])
    np.testing.assert_array_equal(answers.scores, scores_of(reply))
    assert answers.unfamiliar.tolist() == [False] * 9 + [True]
    assert (answers.model, answers.version, len(answers)) == ("insects", 1, 10)


def test_a_row_with_no_answer_keeps_its_place_and_holds_no_numbers(frame, catch, columns):
    answers = wingspan.train(frame, **columns).predict(catch)
    assert np.flatnonzero(answers.unanswered).tolist() == [3]
    assert answers.label[3] is None and "no measurement" in answers.error[3]
    assert np.isnan([answers.scores[3], answers.probabilities[3]]).all()
    assert (answers.filled[0], answers.filled[1], answers.filled[7]) == (["a"], None, ["sex"])
    assert np.flatnonzero(answers.unfamiliar).tolist() == [5]
    table = answers.to_polars()
    assert table.row(3, named=True)["unfamiliar"] is table.row(3, named=True)["probability"] is None
    assert table["probability Long"].to_list()[:3] == answers.probabilities[:3, 0].tolist()
    assert (~answers.to_pandas()["unfamiliar"]).sum() == 10
    assert table.columns == answers.to_pandas().columns.tolist()


def test_a_frame_of_answers_lines_up_with_a_frame_that_was_shuffled(frame, columns, client, model):
    client.train(frame, model=model, **columns)
    shuffled = frame.sample(40, random_state=0)
    for answers in (
        wingspan.train(frame, **columns).predict(shuffled),
        client.predict(shuffled, model=model),
    ):
        joined = shuffled.assign(named=answers.to_pandas()["label"], answered=answers.to_pandas()["id"])
        assert joined["answered"].tolist() == joined["tag"].tolist()
        assert (joined["named"] == joined["label"]).mean() > 0.95


def test_a_dictionary_of_series_is_paired_by_its_index():
    table, model = pd.DataFrame(samples())[20:], wingspan.train(samples())
    answers = model.predict({"wing_span": table["wing_span"].sort_values(), "weight": table["weight"]})
    assert answers.to_pandas()["label"].sort_index().tolist() == model.predict(table).label.tolist()


def test_values_of_a_category_that_the_model_does_not_know_are_named(frame, columns):
    (note,) = wingspan.train(frame, **columns).predict(frame.replace({"F": "female"})).notes
    assert note == "In 'sex', 'female' counted as missing. The model knows only 'F', 'M'."


def test_trainings_in_several_threads_leave_the_limit_on_threads_as_it_was():
    with threadpool_limits(2), ThreadPoolExecutor(2) as threads:
        before = threadpool_info()
        list(threads.map(wingspan.train, [samples(10), samples(2000)]))
        assert threadpool_info() == before


def test_top_ranks_a_frames_columns(client):
    table = client.predict(BUTTERFLY, top=2).to_pandas()
    assert table["class 1"][0] == "Butterfly" and table["probability 1"][0] > table["probability 2"][0]
    assert "class 3" not in table


def test_one_sample_may_hold_any_kind_of_number():
    model = wingspan.train(samples())
    expected = model.predict({"wing_span": 0.1, "weight": 2})
    for sample in (
        {"wing_span": np.float32(0.1), "weight": np.int64(2), "at": pd.Timestamp(0), "note": pd.NA},
        {"wing_span": Decimal("0.1"), "weight": "2", "tag": 2**70},
        pd.Series({"wing_span": 0.1, "weight": 2}),
    ):
        assert_same_answers(model.predict(sample), expected)


def test_a_long_frame_is_answered_as_its_rows_are_alone():
    model, table = wingspan.train(samples()), pd.DataFrame(samples(40_000))
    table.loc[60_000, "weight"] = None
    whole = model.predict(table)
    for at in (0, 60_000, 119_999):
        np.testing.assert_array_equal(whole.probabilities[at], model.predict(table.iloc[at]).probabilities[0])
    assert np.flatnonzero(whole.filled).tolist() == [60_000]


def test_evaluating_and_adding_match_the_server(frame, columns, client, model):
    early, late = frame[:100], frame[100:]
    local = wingspan.train(early, model=model, **columns)
    client.train(early, model=model, **columns)
    assessment = local.evaluate(frame)
    assert (assessment.rows, assessment.seen) == (50, 100)
    assert assessment.model_dump() == client.evaluate(frame, model=model).model_dump()
    grown = wingspan.train(late, add_to=local).version
    assert (grown.model, grown.version, grown.parent, grown.data.rows) == (model, 2, 1, 150)
    assert grown.theta == client.train(late, model=model, add_to="live").theta


@pytest.mark.parametrize(
    ("data", "given", "kind", "code"),
    [
        (samples(), {"features": "antennae"}, wingspan.NoSuchColumn, "no_such_column"),
        (samples(), {"folds": 99}, wingspan.InvalidInput, "bad_option"),
        (samples(), {"folds": 1}, wingspan.InvalidInput, "bad_option"),
        (samples(), {"features": []}, wingspan.InvalidInput, "bad_option"),
        (samples(), {"colour": "red"}, wingspan.InvalidInput, "bad_option"),
        (samples(), {"id": ["a", "b"]}, wingspan.InvalidInput, "bad_option"),
        ([row | {"weight": "heavy"} for row in samples(1)], {}, wingspan.InvalidInput, "bad_cell"),
        ([row | {"weight": np.inf} for row in samples(1)], {}, wingspan.InvalidInput, "bad_cell"),
        ([row | {"label": "Bee"} for row in samples(1)], {}, wingspan.InvalidInput, "too_few_classes"),
        (pd.DataFrame(samples())[:0], {}, wingspan.InvalidInput, "no_usable_rows"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), {}, wingspan.InvalidInput, "ambiguous_column"),
        (np.ones((3, 2)), {}, wingspan.UnsupportedMediaType, "unsupported_format"),
    ],
)
def test_a_refusal_is_the_same_in_process_and_through_the_client(client, model, data, given, kind, code):
    found = []
    for train in (wingspan.train, client.train):
        with pytest.raises(kind) as caught:
            train(data, model=model, **given)
        error = caught.value
        found.append((type(error), error.code, str(error), getattr(error, "cells", None)))
    assert found[0] == found[1]
    assert found[0][:2] == (kind, code)


def test_a_limit_is_raised_by_the_variable_that_its_refusal_names(monkeypatch):
    monkeypatch.setenv("WINGSPAN_MAX_ROWS", "100")
    with pytest.raises(wingspan.TooLarge, match="WINGSPAN_MAX_ROWS"):
        wingspan.train(samples(30)).predict(pd.DataFrame(samples(40)))


def test_options_of_a_store_are_refused_in_process():
    with pytest.raises(wingspan.InvalidInput, match="server"):
        wingspan.train(samples(), add_to="live")
    with pytest.raises(wingspan.InvalidInput, match="server"):
        wingspan.train(samples()).count(samples(), version=1)


@pytest.mark.parametrize(
    ("kind", "typed", "method"),
    [
        (options.TrainOptions, arguments.ServerTrainArguments, wingspan.Client.train),
        (options.CountOptions, arguments.CountArguments, wingspan.Client.count),
        (options.PredictOptions, arguments.PredictArguments, wingspan.Client.predict),
        (options.EvaluateOptions, arguments.EvaluateArguments, wingspan.Client.evaluate),
        (options.FileOptions, arguments.FileArguments, wingspan.Client.columns),
    ],
)
def test_every_option_is_a_typed_argument(kind, typed, method):
    named = inspect.signature(method).parameters.keys() & kind.model_fields.keys()
    assert typed.__annotations__.keys() - {"idempotency_key", "progress"} | named == kind.model_fields.keys()


@pytest.mark.parametrize("cell", [5.0, 5, -1.0, 999.0, np.nan, np.inf, 1e300, "5"])
@pytest.mark.parametrize("name", ["wing_span [cm]", "Wing span (mm)"])
def test_the_quick_way_for_frames_gives_what_a_file_gets(cell, name, tmp_path):
    def outcome(data):
        try:
            return trained.predict(data).to_pandas().drop(columns="row")
        except wingspan.InvalidInput as error:
            return pd.DataFrame([error.code])

    trained = wingspan.train(wingspan.DEMO_CSV, basis="log", regularization=0.01)
    frame = pd.DataFrame({name: [cell, *[4.5] * 7], "weight": 0.4, "remark": "x"})
    frame.to_csv(tmp_path / "frame.csv", index=False)
    pd.testing.assert_frame_equal(outcome(frame), outcome(tmp_path / "frame.csv"))


def test_a_toss_up_gets_both_names_however_accurate_the_model():
    model = wingspan.train(wingspan.DEMO_CSV)
    answers = model.predict([{"wing_span": 5.5, "weight": 0.75}, {"wing_span": 5.1, "weight": 0.42}])
    assert model.version.evaluation.accuracy > 0.99
    assert answers.shortlist.tolist()[1] == ["Butterfly"]
    assert sorted(answers.shortlist[0]) == ["Butterfly", "Grasshopper"]
