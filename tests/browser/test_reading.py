"""Using a version on the page: its plots, its answers and its suspects."""

import csv
import io
import re

import numpy as np
from playwright.sync_api import expect

from tests.browser.steps import drop, expect_version, failure, plotted, press, role_of, type_into
from tests.samples import as_csv, four_measurements, samples

MARKUP = '<a href="//x">a</a><img src=x onerror=alert(1)>&lt;'


def downloaded(started):
    return list(csv.DictReader(io.StringIO(started.value.path().read_text("utf-8-sig"))))


def click_on_the_plot(page, target, hint):
    """Plotly takes a click to be on what it last saw the pointer over."""
    target.hover(force=True)
    expect(page.locator("#map .hovertext")).to_contain_text(hint)
    page.mouse.down()
    page.mouse.up()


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
        type_into(fields.nth(0), f"{text}\n")
        expect(failure(page, "specimen")).to_contain_text(complaint)


def test_the_plot_agrees_with_the_model_on_four_measurements(visit, server, model):
    table = four_measurements()
    server.train(table, model=model, features=list("abcd"), categories="sex")
    page = visit(server.url, f"/#model={model}")
    expect(page.locator("#map .xtitle")).to_have_text("Best separating direction")
    expect(page.locator("#map-caption")).to_contain_text(re.compile(r"(9[6-9]|100)% of the dots"))
    for name in ("Long", "Plain", "Stout"):
        click_on_the_plot(page, page.locator("#map .annotation", has_text=name), name)
        expect(page.locator("#answer .verdict")).to_have_text(name)

    page.get_by_label("View").select_option("features")
    page.get_by_role("combobox", name="Up").select_option("d")
    expect(page.locator("#map .ytitle")).to_have_text("d")
    furthest = max(range(1, len(table)), key=lambda at: table[at]["d"])  # so no other dot covers it
    click_on_the_plot(page, page.locator("#map .point").nth(furthest), "A specimen of")
    expect(page.locator("#answer .share").first).to_contain_text(table[furthest]["label"])
    typed = page.locator("#measurements :is(input, select)").evaluate_all(
        "all => all.map(each => each.value)"
    )
    assert typed == [str(table[furthest][name]) for name in [*"abcd", "sex"]]


def test_a_file_is_named_with_its_counts(visit, server, model):
    server.train(samples(), model=model)
    page = visit(server.url, f"/#model={model}", refusals=[422])
    drop(page, "batch", "wrong.csv", "length,weight\n1,2\n")
    expect(failure(page, "batch")).to_contain_text("wing_span")
    with page.expect_download() as started:
        drop(page, "batch", "new.csv", "Tag,wing span,weight\nx,3,-3\ny,,\nz,500,2\n")
    assert started.value.suggested_filename == "new-answers.csv"
    assert [row["label"] for row in downloaded(started)][:2] == ["Grasshopper", ""]
    expect(page.locator("#batch-result")).to_contain_text(
        re.compile("2 rows named.*1 row got no.*1 row is unfam")
    )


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


def test_a_suspect_is_found_in_the_download_and_mended(visit, server, model):
    rows = four_measurements()
    rows[1]["label"], rows[40]["label"] = "", "Stout"
    server.train(as_csv(rows), model=model, features=list("abcd"), categories="sex")
    page = visit(server.url, f"/#model={model}")
    expect(page.locator("#suspects tbody tr").first).to_contain_text("4241StoutPlain")
    with page.expect_download() as started:
        press(page, "Download the specimens")
    kept = downloaded(started)
    assert (kept[41 - 2]["b"], kept[41 - 2]["label"]) == (str(rows[40]["b"]), "Stout")
    kept[41 - 2]["label"] = "Plain"
    press(page, "Train from a file")
    drop(page, "draft", started.value.suggested_filename, as_csv(kept))
    expect(role_of(page, "sex")).to_have_value("categories")
    page.get_by_label("Replace the live version").check()
    press(page, "Train")
    expect_version(page, f"{model}, version 2live")
    expect(page.locator("#suspects")).not_to_contain_text("41StoutPlain")


def test_one_class_is_found_among_many_with_long_names(visit, server, model):
    random = np.random.default_rng(0)
    rows = [
        dict(zip("abc", np.exp(centre + random.normal(0, 0.1, 3)).tolist(), strict=True))
        | {"label": f"{'AB'[kind % 2]}canthomyrmex near {kind} of the eastern lowland forest"}
        for kind, centre in enumerate(random.normal(0, 1, (120, 3)))
        for _ in range(4)
    ]
    server.train(rows, model=model, features=list("abc"), basis="log", regularization=0.001, folds=2)
    page = visit(server.url, f"/#model={model}")
    page.set_viewport_size({"width": 390, "height": 800})
    expect(page.locator("#legend button")).to_have_count(120)
    marker = plotted(page, "map", "data[1].marker")
    assert len(set(zip(marker["color"], marker["symbol"], strict=True))) > 100
    assert len(set(plotted(page, "confusion", "layout.yaxis.ticktext"))) == 15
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
    expect(page.locator("#classes tr")).to_have_count(1)
    assert "117" in plotted(page, "confusion", "layout.yaxis.ticktext")[0]
    page.get_by_label("Show every class").check()
    assert len(plotted(page, "confusion", "data[0].z")) == 120
    page.wait_for_function("() => document.documentElement.scrollWidth <= 390")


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
    press(page, "Train from a file")
    drop(page, "draft", f"{MARKUP}.csv", as_csv(rows))
    expect(page.locator("#first-rows")).to_contain_text("</b>%{x}")
    expect(page.locator("main img, main b, .plot a")).to_have_count(0)
    assert "default-src 'self'" in server.http.get("/").headers["content-security-policy"]
