"""Changing a collection on the page: the review, held-back versions and corrections."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.steps import (
    download,
    drop,
    expect_version,
    failure,
    on_a_phone,
    on_both_screens,
    press,
    role_of,
    rows_of,
    start_training,
    touch,
)
from tests.samples import as_csv, four_measurements, partly_mislabelled, samples, tagged


def review_addition(page, rows):
    press(page, "Add specimens")
    drop(page, "draft", "week.csv", as_csv(rows))
    press(page, "Review the file")


def moved(rows, by):
    return [row | {"weight": row["weight"] + by} for row in rows]


def numbers(server, model):
    return [each["version"] for each in server.http.get(f"/models/{model}/versions").json()["versions"]]


@on_both_screens
def test_a_week_is_reviewed_with_its_doubtful_rows_and_mended(visit, server, model):
    server.train(tagged(samples()), model=model, id="tag")
    page = visit(server.url, f"/#model={model}")
    review, week = page.locator("#review"), tagged(samples(10, seed=1), "<b>")
    slips = moved(week[10:], 50)
    review_addition(page, [*week[:10], *slips])
    expect(review).to_contain_text(re.compile("Serious.*Rows to check: 12–31.*30 added"))
    expect(review.locator(".serious").first).to_be_in_viewport()
    expect(review.locator("table:visible")).to_have_count(1)
    folded = review.locator("details", has_text="Rows to check: 12–31")
    touch(folded.locator("summary"))
    shown = folded.locator("tr:visible")
    expect(shown.first.locator("th")).to_have_text(["Row", "tag", "label", "wing_span", "weight"])
    row, tag, label, *numbers_shown = shown.nth(1).locator("td").all_inner_texts()
    assert (row, tag, label) == ("12", "<b>10", slips[0]["label"])
    assert list(map(float, numbers_shown)) == pytest.approx([slips[0]["wing_span"], slips[0]["weight"]])
    press(page, "Do not go on")
    expect(review).to_be_hidden()
    press(page, "Review the file")
    expect(review).to_be_visible()
    moths = [row | {"label": "Moth"} for row in moved(samples(4), 30)]
    drop(page, "draft", "week.csv", as_csv(tagged(moths, "m")))
    expect(review).to_be_hidden()
    press(page, "Review the file")
    expect(review).to_contain_text("New classes: Moth")
    assert numbers(server, model) == [1]
    press(page, "Add and train")
    expect_version(page, f"{model}, version 2live")
    expect(page.locator("#changes")).to_contain_text(
        re.compile("New classes: Moth.*from 90 to 102.*accuracy")
    )


@pytest.mark.parametrize(
    ("screen", "intent", "way_on", "outcome"),
    [
        ("desktop", "Add to its specimens", "Go on anyway", "live"),
        ("phone", "Add to its specimens", "Train it, but not to go live", "not live"),
        ("phone", "Replace the live version", "Go on anyway", "live"),
    ],
)
def test_a_file_with_a_slip_is_stopped_until_the_person_goes_on(
    visit, server, model, intent, way_on, outcome
):
    server.train(samples(), model=model)
    page = visit(server.url, f"/#model={model}")
    start_training(page, f"{model}.csv", as_csv(moved(samples(seed=1), 50)))
    touch(page.get_by_label(intent))
    press(page, "Review the file")
    expect(page.locator("#review .serious").first).to_contain_text("'weight'")
    assert numbers(server, model) == [1]
    press(page, way_on)
    expect_version(page, f"{model}, version 2{outcome}")
    expect(page.locator("#changes")).to_contain_text("'weight'")


@on_both_screens
def test_a_held_back_version_is_not_built_on_unasked_and_is_discarded(visit, server, model):
    server.train(samples(), model=model)
    server.train(partly_mislabelled(samples(100, seed=1)), model=model, add_to="live")
    page = visit(server.url, f"/#model={model}&version=2")
    expect(page.locator("#held-back")).to_contain_text(re.compile("clearly worse.*Version 1 still answers"))
    review_addition(page, moved(samples(3), 0.02))
    expect(page.locator("#base :checked")).to_have_text("Version 1, the live one")
    expect(page.locator("#base")).to_contain_text("Version 2, held back")
    press(page, "Add and train")
    expect_version(page, f"{model}, version 3live")
    expect(page.locator("#changes")).to_contain_text("from 90 to 99")
    press(page, "Show 2")
    for choice in ("Cancel", "Discard the version"):
        assert numbers(server, model) == [3, 2, 1]
        press(page, "Discard it")
        press(page, choice)
    expect_version(page, f"{model}, version 3live")
    assert numbers(server, model) == [3, 1]


def test_an_addition_that_the_page_did_not_know_of_is_not_left_behind_in_silence(visit, server, model):
    server.train(samples(), model=model)
    page = visit(server.url, f"/#model={model}", refusals=[409])
    server.train(partly_mislabelled(samples(100, seed=1)), model=model, add_to="live")
    review_addition(page, moved(samples(3), 0.02))
    expect(page.locator("#parents button")).to_have_text(["Add to version 1", "Add to version 2"])
    press(page, "Add to version 1")
    press(page, "Add and train")
    expect_version(page, f"{model}, version 3live")
    press(page, "Show 2")
    press(page, "Promote it anyway")
    expect_version(page, f"{model}, version 2live")

    press(page, "Add specimens")
    drop(page, "draft", "other.csv", "Wing span (cm),label\n1,Moth\n")
    expect(page.locator("#absent")).to_have_text(
        f"This file seems to lack columns that {model} needs: weight."
    )
    page.get_by_role("combobox", name="Model").select_option("insects")
    expect(page.locator("#training")).to_be_hidden()


def with_suspects():
    """The rows 42, 45 and 48 of its file are Plain. The third row is left out, so they move up by one."""
    rows = tagged(four_measurements())
    rows[1]["label"] = ""
    for at in (40, 43, 46):
        rows[at]["label"] = "Stout"
    return rows


def decide(page, row, choice):
    page.get_by_label(f"What to do with row {row}", exact=True).select_option(label=choice)


@pytest.mark.parametrize(("screen", "options"), [("desktop", {}), ("phone", {"id": "tag"})])
def test_suspects_are_corrected_and_withdrawn_in_one_version(visit, server, model, options):
    rows = with_suspects()
    server.train(as_csv(rows), model=model, features=list("abcd"), categories="sex", **options)
    page = visit(server.url, f"/#model={model}", refusals=[503])
    for row, choice in {41: "Change to Plain", 44: "Withdraw it", 47: "Change to Long"}.items():
        decide(page, row, choice)
    decide(page, 47, "Keep its label")
    page.route("**/train?*", lambda route: route.fulfill(status=503, body="away"), times=1)
    press(page, "Save 2 changes as a new version")
    expect(failure(page, "corrections")).to_contain_text("503")
    press(page, "Save 2 changes as a new version")
    expect_version(page, f"{model}, version 2live")
    expect(page.locator("#changes")).to_contain_text("Rows: 1 relabelled, 1 withdrawn.")
    expect(page.locator("#methods")).to_contain_text("after an earlier fit (n = 2)")
    expect(page.locator("#notes")).to_contain_text("Earlier specimens withdrawn")
    expect(page.locator("#notes")).not_to_contain_text("has no column")
    kept = {(row["b"], row["c"]): row["label"] for row in rows_of(download(page, "Download the specimens"))}
    assert [kept.get((str(rows[at]["b"]), str(rows[at]["c"]))) for at in (40, 43, 46)] == [
        "Plain",
        None,
        "Stout",
    ]

    press(page, "Show 1")
    decide(page, 47, "Withdraw it")
    press(page, "Save 1 change as a new version")
    expect_version(page, f"{model}, version 3not live")


@on_a_phone
def test_a_correction_that_the_review_stops_asks_first(visit, server, model):
    rows = four_measurements(300)
    for row in rows[1:60:3]:
        row["label"] = "Stout"
    suspects = server.train(as_csv(rows), model=model, features=list("abcd"))["suspects"]
    page = visit(server.url, f"/#model={model}")
    for suspect in suspects:
        decide(page, suspect["specimen_row"], "Change to Long")  # which none of them looks like
    for choice in ("Cancel", "Go on anyway"):
        press(page, f"Save {len(suspects)} changes as a new version")
        expect(page.get_by_role("dialog")).to_contain_text("all the same?")
        assert numbers(server, model) == [1]
        press(page, choice)
    expect_version(page, f"{model}, version 2live")


@on_a_phone
def test_the_roles_of_the_version_on_show_are_not_copied_unremarked(visit, server, model):
    server.train(four_measurements(), model=model, features=list("abc"), categories="sex")
    page = visit(server.url, f"/#model={model}")
    start_training(page, "other.csv", as_csv(four_measurements(seed=1)))
    expect(role_of(page, "sex")).to_have_value("categories")
    expect(page.locator("#copied")).to_contain_text(re.compile(f"{model}, version 1.*unused: d"))
