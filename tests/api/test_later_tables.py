"""What a version asks of the tables that come after it."""

from tests.samples import as_csv, samples


def test_what_meant_missing_in_training_does_so_through_every_way_in(server, model):
    server.train(samples(), model=model, na="7")
    gap, marked = [{"wing_span": -1.0, "weight": None}], [{"wing_span": -1.0, "weight": 7}]
    (expected,) = server.predict(gap, model=model)["predictions"]
    for body in (marked, as_csv(marked)):
        (answer,) = server.predict(body, model=model)["predictions"]
        assert (answer["scores"], answer["filled"]) == (expected["scores"], ["weight"])
    tensor = {"name": "input", "datatype": "FP64", "shape": [1, 2], "data": [-1.0, 7]}
    reply = server.post(f"/v2/models/{model}/infer", {"inputs": [tensor], "outputs": [{"name": "scores"}]})
    assert reply.json()["outputs"][0]["data"] == list(expected["scores"].values())


def test_it_holds_for_a_count_s_groups_too(server, model):
    server.train(samples(), model=model, na="lost")
    catch = [row | {"trap": "lost" if at % 2 else "north"} for at, row in enumerate(samples(seed=1))]
    groups = server.post("/count", catch, model=model, by="trap").json()["groups"]
    assert [group["value"] for group in groups] == ["north", None]


def test_a_value_that_training_took_literally_is_no_gap_later(server, model):
    rows = [row | {"region": "NA" if row["label"] == "Beetle" else "EU"} for row in samples()]
    server.train(rows, model=model, categories="region", literal_labels=True)
    beetle = next(row for row in rows if row["region"] == "NA")
    (answer,) = server.predict(as_csv([beetle]), model=model)["predictions"]
    assert "filled" not in answer


def test_a_call_s_own_option_overrules_the_training_s(server, model):
    server.train(samples(), model=model, literal_numbers=True, missing="skip")
    fresh = samples(seed=1)
    rows = as_csv([*fresh, fresh[0] | {"weight": -999}])
    for times in (1, 2):  # a repeated option goes through the router
        inherited, overruled = (
            server.post("/evaluate", rows, model=[model] * times, **own).json()["rows"]
            for own in ({}, {"literal_numbers": False})
        )
        assert (inherited, overruled) == (len(fresh) + 1, len(fresh))


def test_a_promoted_replacement_says_which_classes_it_spells_anew(server, model):
    server.train(samples(), model=model)
    upper = [row | {"label": row["label"].upper()} for row in samples()]
    assert "'Beetle' as 'BEETLE'" in server.train(upper, model=model, promote=True)["notes"][0]


def test_a_very_long_collection_is_replaced_unmatched_but_a_slip_is_still_stopped(server, model):
    rows = samples(84_000)
    server.train(as_csv(rows), model=model, folds=0)
    review = server.post("/train", as_csv(rows), model=model, dry_run=True).json()["review"]
    assert review["added"] == review["withdrawn"] == len(rows)
    assert not any(each["stops"] or each["kind"] == "fewer_specimens" for each in review["findings"])
    slipped = as_csv([row | {"weight": 10 * row["weight"]} for row in rows])
    assert server.post("/train", slipped, model=model).json()["code"] == "doubtful_table"
