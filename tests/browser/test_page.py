import csv
import io
import re

import numpy as np
import pytest
import xlsxwriter
from playwright.sync_api import expect

from tests.samples import as_csv, samples
from tests.server import Server

MARKUP = '<a href="//x">a</a><img src=x onerror=alert(1)>&lt;'


def drop(page, text, name, content):
    transfer = page.evaluate_handle(
        """([name, content]) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([content], name));
            return transfer;
        }""",
        [name, content],
    )
    page.get_by_text(text).dispatch_event("drop", {"dataTransfer": transfer})


def plotted(page, plot, expression):
    page.wait_for_selector(f"#{plot} .main-svg")
    return page.locator(f"#{plot}").evaluate(f"plot => plot.{expression}")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_the_six_steps(visit, empty):
    page = visit(empty.url)
    rows = [
        {"Tag": tag, "Wing (mm)": row["wing_span"], "Mass [g]": row["weight"], "Kind": row["label"]}
        for tag, row in enumerate(samples(60))
    ]
    expect(page.get_by_text("There is no model here yet")).to_be_visible()
    drop(page, "Drop labelled specimens", "Field Notes.csv", as_csv(rows))
    page.get_by_label("Label column").select_option("Kind")
    page.get_by_role("checkbox", name="Wing (mm)").check()
    page.get_by_role("checkbox", name="Mass [g]").check()
    (worker,) = empty.children()
    empty.train(samples(), model="warm-up")
    (trainer,) = set(empty.children()) - {worker}
    trainer.suspend()
    press(page, "Train")
    expect(page.get_by_role("progressbar")).to_be_visible()
    trainer.resume()
    expect(page.locator("#version-title")).to_have_text("field_notes, version 1live")

    version = empty.http.get("/models/field_notes/versions/1").json()
    expect(page.locator("#map .trace").first.locator(".point")).to_have_count(180)
    expect(page.locator("#map .xtitle")).to_have_text("Wing (mm)")
    expect(page.locator("#map .ytitle")).to_have_text("Mass (g)")
    expect(page.locator("#legend button")).to_contain_text(version["classes"])

    history = empty.http.get("/loss?model=field_notes").json()["history"]
    assert plotted(page, "loss", "data[0].y") == [entry["loss"] for entry in history]
    shown = [[int(count or 0) for count in row] for row in plotted(page, "confusion", "data[0].text")]
    assert shown == version["evaluation"]["confusion"]
    expect(page.locator("#accuracy")).to_contain_text(f"{version['evaluation']['accuracy']:.1%}")
    expect(page.locator("#accuracy")).to_contain_text("commonest class33.3%")
    expect(page.locator("#classes tr")).to_have_count(3)

    page.get_by_role("spinbutton", name="Wing (mm)").fill("3")
    page.get_by_role("spinbutton", name="Mass (g)").fill("-3")
    page.keyboard.press("Enter")
    expect(page.locator("#answer")).to_have_text(re.compile(r"^GrasshopperGrasshopper\d+\.\d%"))
    page.locator("#map .annotation", has_text="Beetle").hover(force=True)
    expect(page.locator("#map .hovertext")).to_contain_text("Beetle")
    page.locator("#map .annotation", has_text="Beetle").click(force=True)
    expect(page.locator(".verdict")).to_have_text("Beetle")
    page.get_by_role("spinbutton", name="Wing (mm)").fill("300")
    press(page, "Name it")
    expect(page.locator("#answer")).to_contain_text("Unfamiliar")

    with page.expect_download() as started:
        drop(page, "Drop specimens here", "new.csv", "Tag,wing (cm),mass\nx,0.3,-3\ny,0.2,2\n")
    answers = csv.DictReader(io.StringIO(started.value.path().read_text("utf-8-sig")))
    assert started.value.suggested_filename == "new-answers.csv"
    assert [(row["Tag"], row["label"]) for row in answers] == [("x", "Grasshopper"), ("y", "Beetle")]

    empty.train(as_csv(rows[:90]), model="field_notes", features=["Wing", "Mass"], label="Kind")
    page.get_by_role("combobox", name="Model").select_option("warm-up")
    expect(page.locator("#version-title")).to_contain_text("warm-up")
    page.get_by_role("combobox", name="Model").select_option("field_notes")
    expect(page.locator("#versions tr")).to_contain_text(["90", "180"])
    press(page, "Show 1")
    expect(page.locator("#version-title")).to_have_text("field_notes, version 1not live")
    for button, live in (("Roll back to 1", 1), ("Promote 2", 2)):
        press(page, button)
        expect(page.locator("#version-title")).to_have_text(f"field_notes, version {live}live")
        assert empty.http.get("/models/field_notes/live").json()["version"] == live


def test_the_demo_from_the_keyboard_at_phone_width(visit, empty):
    def tab_to(target):
        expect(target).to_be_visible()
        for _ in range(30):
            page.keyboard.press("Tab")
            if target.evaluate("node => node === document.activeElement"):
                return
        pytest.fail("out of the keyboard's reach")

    page = visit(empty.url)
    page.set_viewport_size({"width": 360, "height": 700})
    tab_to(page.get_by_role("button", name="Try the demo data"))
    page.keyboard.press("Enter")
    expect(page.locator("#version-title")).to_contain_text("synthetic data")
    tab_to(page.get_by_role("spinbutton").first)
    for key in (*"5.1", "Tab", *"0.42", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".verdict")).to_have_text("Butterfly")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_users_text_stays_text(visit, server, model):
    rows = [
        {MARKUP: row["wing_span"], "weight": row["weight"], "label": f"<b>{row['label']}</b>%{{x}}"}
        for row in samples()
    ]
    rows[0][MARKUP] = None
    server.train(rows, model=model, features=[MARKUP, "weight"])
    page = visit(server.url, f"/#model={model}")
    expect(page.locator("#map .annotation", has_text="<b>Beetle</b>%{x}")).to_be_visible()
    expect(page.locator("#map .xtitle")).to_contain_text('<a href="//x">')
    expect(page.locator("#confusion .ytick", has_text="<b>Beetle</b>%{x}")).to_be_visible()
    expect(page.locator("#notes")).to_contain_text("<img src=x")
    page.locator("#map .annotation", has_text="Beetle").hover(force=True)
    expect(page.locator("#map .hovertext")).to_contain_text("<b>Beetle</b>%{x}")
    drop(page, "Drop specimens here", f"{MARKUP}.pdf", "")
    expect(page.locator("#batch-error")).to_contain_text(f"{MARKUP}.pdf")
    expect(page.locator("main img, main b, .plot a")).to_have_count(0)
    assert "default-src 'self'" in server.http.get("/").headers["content-security-policy"]


def test_errors_stand_beside_their_cause(visit, server, model):
    server.train(samples(), model=model)
    page = visit(server.url, f"/#model={model}", refusals=[422])
    page.wait_for_selector("#map .point")
    drop(page, "Drop specimens here", "wrong.csv", "length,weight\n1,2\n")
    expect(page.locator("#batch-error")).to_contain_text("wing_span")

    press(page, "Train from a file")
    rows = samples()
    drop(page, "Drop labelled", f"{model}.csv", as_csv([*rows, rows[0] | {"weight": "heavy"}]))
    page.get_by_label("Model name").fill(model)
    press(page, "Train")
    expect(page.locator("#training-error")).to_contain_text(re.compile(r"92.*heavy"))
    page.get_by_role("checkbox", name="weight").uncheck()
    press(page, "Train")
    expect(page.locator("#training-error")).to_contain_text("another model name")
    press(page, "Train and replace the live version")
    expect(page.locator("#version-title")).to_contain_text("version 2")
    expect(page.locator("#map .xtitle")).to_have_text("wing_span")
    expect(page.locator("#map .ytitle")).to_have_count(0)


def test_a_workbook_of_several_sheets(visit, server, model, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        for name, rows in (("May", samples(10)), ("June", samples(20))):
            sheet = book.add_worksheet(name)
            for number, cells in enumerate([rows[0], *(row.values() for row in rows)]):
                sheet.write_row(number, 0, cells)
    page = visit(server.url, refusals=[422])
    press(page, "Train from a file")
    page.set_input_files("#training-file", tmp_path / "book.xlsx")
    page.locator("#sheet").select_option("June")
    expect(page.locator("#file-summary")).to_contain_text("60 rows")
    page.get_by_label("Model name").fill(model)
    press(page, "Train")
    expect(page.locator("#version-facts")).to_contain_text("60 specimens")
    page.set_input_files("#batch-file", tmp_path / "book.xlsx")
    with page.expect_download() as started:
        page.locator("#batch-sheet").select_option("May")
    assert len(started.value.path().read_text().splitlines()) == 31


def test_many_classes_and_features_on_logarithmic_axes(visit, server, model):
    random = np.random.default_rng(0)
    centres = random.normal(0, 1, (120, 3))
    rows = [
        dict(zip("abc", np.exp(centre + random.normal(0, 0.1, 3)).tolist(), strict=True))
        | {"label": f"K{kind}"}
        for kind, centre in enumerate(centres)
        for _ in range(4)
    ]
    server.train(rows, model=model, features=list("abc"), basis="log", regularization=0.001, folds=2)
    page = visit(server.url, f"/#model={model}")
    expect(page.locator("#legend button")).to_have_count(120)
    assert plotted(page, "map", "layout.xaxis.type") == "log"
    marker = plotted(page, "map", "data[1].marker")
    assert len(set(zip(marker["color"], marker["symbol"], strict=True))) > 100
    page.get_by_role("combobox", name="Up").select_option("c")
    expect(page.locator("#map .ytitle")).to_have_text("c")
    assert sorted(plotted(page, "map", "data[1].y")) == sorted(row["c"] for row in rows)
    assert len(plotted(page, "confusion", "data[0].z")) == 15
    page.get_by_label("Show every class").check()
    assert len(plotted(page, "confusion", "data[0].z")) == 120


def test_it_asks_for_the_key(visit, tmp_path):
    with Server(tmp_path, api_key="made-up-api", read_key="made-up-read") as server:
        page = visit(server.url, refusals=[401, 403])

        def answer(question, key):
            expect(page.get_by_role("dialog")).to_contain_text(question)
            page.get_by_label("Key", exact=True).fill(key)
            page.keyboard.press("Enter")

        answer("Ask whoever runs it", "wrong")
        answer("wrong", "made-up-read")
        press(page, "Try the demo data")
        answer("may not make changes", "made-up-api")
        expect(page.locator("#version-title")).to_contain_text("insects, version 1")


def test_a_specimen_with_a_category_and_a_gap_is_named(visit, empty):
    empty.train([row | {"site": f"by {row['label']}"} for row in samples()], categories="site")
    page = visit(empty.url)
    page.get_by_label("site").select_option("by Beetle")
    page.locator("#measurements input").first.fill("0")
    page.keyboard.press("Enter")
    expect(page.locator("#answer .verdict")).to_have_text("Beetle")
