"""Naming and counting a whole file on the page. The bees are synthetic."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.bees import FEATURES, bees, scaled
from tests.browser.steps import (
    download,
    drop,
    failure,
    name_specimen,
    on_a_phone,
    on_both_screens,
    plotted,
    press,
    rows_of,
)
from tests.browser.test_reading import text_of_svg
from tests.samples import as_csv

CATCH = bees(120, seed=1, mix=(5, 2, 1)).drop(columns="species").assign(Trap=["north", "south", "pond"] * 40)


@pytest.fixture(scope="module")
def bumblebees(server):
    return server.train(bees(150).to_csv(index=False), model="page-catches", features=FEATURES)["model"]


@on_a_phone
def test_a_file_is_named_and_the_advice_names_none_of_its_own_columns(visit, server):
    page = visit(server.url, refusals=[422])
    drop(page, "batch", "wrong.csv", "length,weight\n1,2\n")
    expect(failure(page, "batch")).to_contain_text("wing_span")
    drop(page, "batch", "new.csv", "error,wing span,weight\nx,3,-3\ny,,\nz,500,2\n")
    file = download(page, "Download the answers")
    assert file.suggested_filename == "new-answers.csv"
    assert [row["label"] for row in rows_of(file)][:2] == ["Grasshopper", ""]
    result = page.locator("#batch-result")
    expect(result).to_contain_text(re.compile("1 row is unfam.*1 row got no.*2 rows named"))
    expect(result).not_to_contain_text("error")


@on_both_screens
def test_a_catch_is_counted_by_trap_and_as_a_whole(visit, server, bumblebees):
    table = CATCH.to_csv(index=False)
    expected = server.post("/count", table, model=bumblebees, by="Trap").json()
    page = visit(server.url, f"/#model={bumblebees}")
    drop(page, "batch", "may.csv", table)
    press(page, "Count the catch")
    expect(page.locator("#count-title")).to_have_text("A catch of 120 specimens, by Trap")
    expect(page.locator("#count-title")).to_be_in_viewport()
    assert plotted(page, "count-chart", "data[0].x") == [
        each["classes"][0]["count"] for each in expected["groups"]
    ]
    assert "pond" in text_of_svg(page, "counts")
    assert {row["Trap"] for row in rows_of(download(page, "Download the counts"))} == set(CATCH["Trap"])

    page.get_by_label("Count by").select_option(label="The whole catch")
    bars, commonest = plotted(page, "count-chart", "data[0]"), expected["classes"][0]
    ends = bars["x"][0] - bars["error_x"]["arrayminus"][0], bars["x"][0] + bars["error_x"]["array"][0]
    assert list(ends) == pytest.approx(commonest["interval"])
    expect(page.locator("#counts tbody tr").first).to_contain_text(
        f"{commonest['label']}{commonest['count']:.1f}"
    )


@on_both_screens
def test_a_shift_is_said_first_and_goes_with_the_mended_file(visit, server, bumblebees):
    page = visit(server.url, f"/#model={bumblebees}")
    drop(page, "batch", "may.csv", scaled(CATCH, wing=1.15).to_csv(index=False))
    first = page.locator("#batch-result > :first-child")
    expect(first).to_contain_text(re.compile("measured differently.*wing"))
    expect(first).to_be_in_viewport()
    press(page, "Count the catch")
    expect(page.locator("#count-shift")).to_contain_text("measured differently")
    drop(page, "batch", "may.csv", CATCH.to_csv(index=False))
    expect(page.locator("#batch-result")).to_contain_text("120 rows named")
    expect(page.locator("#count")).to_be_hidden()
    expect(page.locator("#batch-result")).not_to_contain_text("measured differently")
    drop(page, "trial", "june.csv", scaled(bees(60, seed=2), wing=1.15).to_csv(index=False))
    expect(page.locator("#verdict > :first-child")).to_contain_text("measured differently")


@pytest.mark.parametrize(("screen", "kinds"), [("phone", 3), ("desktop", 12)])
def test_a_class_has_one_colour_in_every_figure(visit, server, model, kinds):
    def on_the_map():
        dots = plotted(page, "map", "data[1]")
        marks = zip(dots["marker"]["color"], dots["marker"]["symbol"], strict=True)
        return dict(zip(dots["text"], marks, strict=True))

    random = np.random.default_rng(0)
    rows = [
        dict(zip("abc", random.normal(centre, 0.1).tolist(), strict=True)) | {"label": f"Kind {kind}"}
        for kind, centre in enumerate(random.uniform(5, 15, (kinds, 3)))
        for _ in range(10)
    ]
    server.train(rows, model=model, features=list("abc"), basis="linear", regularization=0.001)
    page = visit(server.url, f"/#model={model}")
    marks = on_the_map()
    page.get_by_label("View").select_option("features")
    expect(page.locator("#map .xtitle")).to_have_text("a")
    assert on_the_map() == marks

    name_specimen(page, *(rows[-1][name] for name in "abc"))
    red, green, blue = bytes.fromhex(marks[rows[-1]["label"]][0][1:])
    expect(page.locator("#answer .track div").first).to_have_css(
        "background-color", f"rgb({red}, {green}, {blue})"
    )

    catch = [row | {"trap": "AB"[at % 2]} for at, row in enumerate(rows[-24:])]  # in another order of size
    drop(page, "batch", "may.csv", as_csv(catch))
    press(page, "Count the catch")
    traces = plotted(page, "count-chart", "data")
    counted = {each["name"]: (each["marker"]["color"], each["marker"]["symbol"]) for each in traces}
    assert len(counted) > 2 and counted.items() <= marks.items()
    page.get_by_label("Count by").select_option(label="The whole catch")
    bars = plotted(page, "count-chart", "data[0]")
    assert bars["marker"]["color"] == [marks[text.split(":")[0]][0] for text in bars["hovertext"]]
