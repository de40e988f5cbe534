"""Using a version on the page: its plots and its answers."""

import re
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.steps import (
    click_on_the_plot,
    download,
    drop,
    failure,
    name_specimen,
    on_a_phone,
    on_both_screens,
    plotted,
    press,
    settle,
    touch,
    type_into,
)
from tests.library.test_sources import FEATURES, TABLE
from tests.samples import as_csv, four_measurements, samples

MARKUP = '<a href="//x">a</a><img src=x onerror=alert(1)>&lt;'


def text_of_svg(page, figure):
    svg = ElementTree.parse(download(page, f"Download as SVG: {figure}").path()).getroot()
    assert svg.tag.endswith("svg") and not svg.findall(".//{*}a")
    return " ".join(svg.itertext())


def test_the_figures_are_the_versions(visit, server, model):
    version = server.train(samples(60), model=model)
    page = visit(server.url, f"/#model={model}")
    expect(page.locator("#map .point")).to_have_count(180)
    expect(page.locator("#legend button")).to_contain_text(version["classes"])
    history = server.http.get(f"/loss?model={model}").json()["history"]
    assert plotted(page, "loss", "data[0].y") == [entry["loss"] for entry in history]
    shown = [[int(count or 0) for count in row] for row in plotted(page, "confusion", "data[0].text")]
    assert shown == version["evaluation"]["confusion"]
    expect(page.locator("#accuracy")).to_contain_text(f"{version['evaluation']['accuracy']:.1%}")
    expect(page.locator("#accuracy")).to_contain_text("commonest class33.3%")


@pytest.mark.parametrize(("screen", "decades"), [("desktop", 1.5), ("phone", 2.9), ("desktop", 9)])
def test_the_labels_of_a_steep_loss_do_not_overlap(visit, server, decades):
    page = visit(server.url, "/#model=absent")
    history = [{"iteration": at, "loss": 10 ** (-decades * at / 20)} for at in range(21)]
    page.route("**/loss?*", lambda route: route.fulfill(json={"history": history}))
    page.get_by_role("combobox", name="Model").select_option("insects")
    assert plotted(page, "loss", "layout.yaxis.type") == "log"
    labels = page.locator("#loss .ytick text")
    boxes = labels.evaluate_all("all => all.map(each => each.getBoundingClientRect().toJSON())")
    boxes.sort(key=lambda box: box["top"])
    assert len(boxes) > 2 and all(upper["bottom"] <= lower["top"] for upper, lower in pairwise(boxes))


@on_both_screens
def test_a_specimen_is_named_as_it_is_typed(visit, server, model):
    server.train(four_measurements(), model=model, features=list("abcd"), categories="sex")
    page = visit(server.url, f"/#model={model}")
    fields, answer = page.locator("#measurements input"), page.locator("#answer")
    page.get_by_role("combobox", name="sex").select_option("M")
    for at, text in ((1, "7,4"), (2, "8.6"), (3, "7,3\n")):
        type_into(fields.nth(at), text)
    (expected,) = server.predict({"a": None, "b": 7.4, "c": 8.6, "d": 7.3, "sex": "M"}, model=model)[
        "predictions"
    ]
    shares = sorted(expected["probabilities"].items(), key=lambda pair: -pair[1])
    expect(answer.locator(".share")).to_have_text([f"{name}{share:.1%}" for name, share in shares])
    expect(answer).to_contain_text("Estimated from the rest: a.")
    fields.nth(0).press("7")
    expect(answer).to_be_empty()
    type_into(fields.nth(0), "700\n")
    expect(answer).to_contain_text("Unfamiliar")
    expect(answer.locator(".share")).to_have_count(0)
    for text, complaint in (("3,750", "could be 3750 or 3.75"), ("7 mm", "type a number")):
        name_specimen(page, text, "7.4", "", "")
        expect(failure(page, "specimen")).to_contain_text(complaint)
    with page.expect_request("**/predict?*") as asked:
        name_specimen(page, "5,234", "0,390", "", "")
    assert (asked.value.post_data_json[0]["a"], asked.value.post_data_json[0]["b"]) == (5.234, 0.39)
    name_specimen(page, 9999, "", "", "")
    expect(answer.locator(".verdict")).to_have_text("Unfamiliar")


@on_both_screens
def test_doubt_comes_before_the_name_and_a_new_source_has_its_own_figures(visit, server, model):
    evaluation = server.train(TABLE.to_csv(index=False), model=model, features=FEATURES)["evaluation"]
    page = visit(server.url, f"/#model={model}")
    heading, answer = page.locator("#version-accuracy"), page.locator("#answer")
    expect(heading).to_contain_text(f"{evaluation['accuracy']:.1%} right on specimens like its own")
    expect(heading).to_contain_text(
        f"{evaluation['elsewhere']['accuracy']:.1%} right on those from a new “Site”"
    )
    expect(heading).to_be_in_viewport(ratio=1)

    rows = TABLE[FEATURES].to_dict("records")
    new, known = (
        server.predict(rows, model=model, known_source=each)["predictions"] for each in (False, True)
    )
    lengths = [
        (len(one["shortlist"]), len(other["shortlist"])) for one, other in zip(new, known, strict=True)
    ]
    chances = [max(each["probabilities"].values()) for each in known]
    unsure = next(at for at, pair in enumerate(lengths) if pair == (2, 1) and chances[at] > 0.7)
    name_specimen(page, *rows[unsure].values())
    expect(answer.locator(".verdict")).to_have_text(" or ".join(new[unsure]["shortlist"]))
    expect(answer).to_contain_text("from a new source")
    touch(page.locator("#specimen-source"))
    expect(answer.locator(".verdict")).to_have_text(known[unsure]["label"])
    expect(answer).not_to_contain_text("from a new source")

    doubtful = next(
        at
        for at, each in enumerate(known)
        if lengths[at][1] == 1 and chances[at] < 0.7 and not each["unfamiliar"]
    )
    name_specimen(page, *rows[doubtful].values())
    expect(answer.locator(".verdict")).to_have_text(f"Perhaps {known[doubtful]['label']}")

    odd = next(at for at, each in enumerate(known) if each["typicality"] < 0.05 and not each["unfamiliar"])
    name_specimen(page, *rows[odd].values())
    expect(answer.locator("> :first-child")).to_contain_text("Atypical")


@on_a_phone
def test_a_tap_asks_once_about_its_own_point_and_the_plot_stays(visit, server):
    page, asked = visit(server.url), []
    name_specimen(page, 3, -3)
    page.on("request", lambda request: "/predict" in request.url and asked.append(request.post_data_json))
    area = page.locator("#map .nsewdrag")
    area.scroll_into_view_if_needed()
    box, ranges = area.bounding_box(), [plotted(page, "map", f"layout.{axis}axis.range") for axis in "xy"]
    for taps, (across, up) in enumerate([(0.98, 0.98), (0.02, 0.02), (0.98, 0.98)], 1):
        page.touchscreen.tap(box["x"] + across * box["width"], box["y"] + (1 - up) * box["height"])
        settle(page)
        expect(page.locator("#map-answer")).to_contain_text(page.locator("#answer .verdict").inner_text())
        expect(page.locator("#map .hovertext")).to_have_count(0)
        assert len(asked) == taps and abs(area.bounding_box()["y"] - box["y"]) < 1
        wanted = [np.interp(share, [0, 1], ends) for share, ends in zip((across, up), ranges, strict=True)]
        np.testing.assert_allclose(list(asked[-1][0].values()), wanted, atol=0.1)


@on_both_screens
def test_the_model_its_figures_and_its_methods_are_downloaded(visit, server, model):
    version = server.train(TABLE.to_csv(index=False), model=model, features=FEATURES)
    page, evaluation = visit(server.url, f"/#model={model}"), version["evaluation"]
    export = server.http.get(f"/models/{model}/versions/1/export").content
    assert download(page, "Download the model").path().read_bytes() == export
    methods = download(page, "Download this paragraph").path().read_text()
    for fact in (
        "3 classes (label) from a, b, c and d",
        f"fitted to {len(TABLE)} specimens",
        f"accuracy was {evaluation['accuracy']:.1%}",
        f"), against {evaluation['baseline']:.1%} for always",
        f"(Site, n = 15) held out, accuracy was {evaluation['elsewhere']['accuracy']:.1%}",
    ):
        assert fact in methods
    for figure, word in {
        "decision regions": "K2",
        "loss": "Iteration",
        "confusion matrix": "Named as",
    }.items():
        assert word in text_of_svg(page, figure)


def test_the_plot_agrees_with_the_model_on_four_measurements(visit, server, model):
    table = four_measurements()
    server.train(table, model=model, features=list("abcd"), categories="sex")
    page = visit(server.url, f"/#model={model}")
    expect(page.locator("#map .xtitle")).to_have_text("Best separating direction")
    expect(page.locator("#map-caption")).not_to_contain_text("only a part")
    for name in ("Long", "Plain", "Stout"):
        click_on_the_plot(page, page.locator("#map .annotation", has_text=name))
        expect(page.locator("#answer .verdict")).to_have_text(name)

    page.get_by_label("View").select_option("features")
    expect(page.locator("#map-caption")).to_contain_text("Two axes show only a part of this model")
    regions = plotted(page, "map", "data[0]")
    borne_out = server.http.get(f"/models/{model}/versions/1/map").json()["borne_out"]
    assert (np.array(regions["z"]) != regions["zmax"]).tolist() == borne_out and regions["colorscale"][-1][
        1
    ] == "white"
    page.get_by_role("combobox", name="Up").select_option("d")
    expect(page.locator("#map .ytitle")).to_have_text("d")
    furthest = max(range(1, len(table)), key=lambda at: table[at]["d"])  # so no other dot covers it
    click_on_the_plot(page, page.locator("#map .point").nth(furthest))
    expect(page.locator("#answer .share").first).to_contain_text(table[furthest]["label"])
    typed = page.locator("#measurements :is(input, select)").evaluate_all(
        "all => all.map(each => each.value)"
    )
    assert typed == [str(table[furthest][name]) for name in [*"abcd", "sex"]]


@on_a_phone
def test_two_versions_are_compared(visit, server, model):
    rows = samples(100)
    server.train(rows[:90], model=model)
    server.train(rows[:90], model=model, features=["wing_span"], promote=False)
    page = visit(server.url, f"/#model={model}&version=2")
    drop(page, "trial", "new.csv", as_csv(rows[80:]))
    expect(page.locator("#verdict")).to_contain_text(
        re.compile("^Version 1 is better.*210 specimens.*trained on: 10")
    )
    drop(page, "trial", "few.csv", as_csv(rows[90:94]))
    expect(page.locator("#verdict")).to_contain_text("cannot tell the two apart")
    page.get_by_label("First version").select_option(label="None")
    expect(page.locator("#verdict")).to_contain_text("Version 2 names")


@on_a_phone
def test_one_class_is_found_among_many_with_long_names(visit, server, model):
    random = np.random.default_rng(0)
    rows = [
        dict(zip("abc", np.exp(centre + random.normal(0, 0.1, 3)).tolist(), strict=True))
        | {"label": f"{'AB'[kind % 2]}canthomyrmex near {kind} of the eastern lowland forest"}
        for kind, centre in enumerate(random.normal(0, 1, (120, 3)))
        for _ in range(4)
    ]
    version = server.train(
        rows, model=model, features=list("abc"), basis="log", regularization=0.001, folds=2
    )
    page = visit(server.url, f"/#model={model}")
    expect(page.locator("#legend button")).to_have_count(120)
    marker = plotted(page, "map", "data[1].marker")
    assert len(set(zip(marker["color"], marker["symbol"], strict=True))) > 100
    assert len(set(plotted(page, "confusion", "layout.yaxis.ticktext"))) == 16
    confusion = np.array(version["evaluation"]["confusion"]) * (1 - np.eye(120, dtype=int))
    true, named = (version["classes"][at] for at in np.unravel_index(confusion.argmax(), confusion.shape))
    expect(page.locator("#mix-ups tbody tr").first).to_have_text(f"{true}{named}{confusion.max()} of 4")
    for table in ("mix-ups", "classes"):
        assert page.locator(f"#{table}").evaluate(
            "table => table.scrollWidth <= table.parentNode.clientWidth"
        )
    page.get_by_label("View").select_option("features")
    expect(page.locator("#map .xtitle")).to_have_text("a")
    assert plotted(page, "map", "layout.xaxis.type") == "log"

    page.get_by_label("Find a class").first.focus()
    for key in ("Tab", "ArrowRight", "Enter", "Tab"):
        page.keyboard.press(key)
    expect(page.locator("#legend button").nth(1)).to_have_attribute("aria-pressed", "true")
    expect(page.locator("#batch [type=file]")).to_be_focused()

    type_into(page.get_by_label("Find a class").first, "NEAR 117")
    expect(page.locator("#legend button:visible")).to_have_attribute("aria-pressed", "true")
    expect(page.locator("#classes tbody tr")).to_have_count(1)
    assert "117" in plotted(page, "confusion", "layout.yaxis.ticktext")[0]


def test_users_text_stays_text(visit, server, model):
    rows = [
        {MARKUP: row["wing_span"], "weight": row["weight"], "label": f"<b>{row['label']}</b>%{{x}}"}
        for row in samples()
    ]
    rows[0][MARKUP] = None
    server.train(rows, model=model, features=[MARKUP, "weight"], comment=MARKUP)
    page = visit(server.url, f"/#model={model}")
    expect(page.locator("#map .annotation", has_text="<b>Beetle</b>%{x}")).to_be_visible()
    expect(page.locator("#map .xtitle")).to_contain_text('<a href="//x">')
    expect(page.locator("#confusion .ytick", has_text="<b>Beetle</b>%{x}")).to_be_visible()
    expect(page.locator("#notes")).to_contain_text("<img src=x")
    page.locator("#map .annotation", has_text="Beetle").hover(force=True)
    expect(page.locator("#map .hovertext")).to_contain_text("<b>Beetle</b>%{x}")
    assert "<b>Beetle</b>%{x}" in text_of_svg(page, "decision regions")
    drop(
        page,
        "batch",
        "catch.csv",
        as_csv([row | {MARKUP: 1, "trap": f"<b>{at % 2}"} for at, row in enumerate(rows)]),
    )
    press(page, "Count the catch")
    assert {"<b>1", "<b>Beetle</b>%{x}"} <= set(text_of_svg(page, "counts").split())
    press(page, "Train from a file")
    drop(page, "draft", f"{MARKUP}.csv", as_csv(rows))
    expect(page.locator("#first-rows")).to_contain_text("</b>%{x}")
    expect(page.locator("main img, main b, .plot a")).to_have_count(0)
    assert "default-src 'self'" in server.http.get("/").headers["content-security-policy"]
