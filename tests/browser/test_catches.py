"""Naming and counting a whole file on the page. The bees are synthetic."""

import re

import pytest
from playwright.sync_api import expect

from tests.bees import FEATURES, bees, scaled
from tests.browser.steps import download, drop, failure, on_both_screens, plotted, press, rows_of
from tests.browser.test_reading import text_of_svg

CATCH = bees(120, seed=1, mix=(5, 2, 1)).drop(columns="species").assign(Trap=["north", "south", "pond"] * 40)


@pytest.fixture(scope="module")
def bumblebees(server):
    return server.train(bees(150).to_csv(index=False), model="page-catches", features=FEATURES)["model"]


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
