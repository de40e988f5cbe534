import re

import psutil
import pytest
import xlsxwriter
from playwright.sync_api import expect

from tests.browser.steps import button, drop, expect_version, failure, press, role_of, tab_to, type_into
from tests.samples import as_csv, partly_mislabelled, samples


def field_notes():
    return [
        {"No": 1001 + at, "Tag": f"t{at}", "Wing (mm)": row["wing_span"], "Mass [g]": row["weight"]}
        | {
            "Rare": 1.5 * at if at < 4 else "",
            "Sex": "FM"[at % 2],
            "Site": f"s{at % 9}",
            "Kind": row["label"],
        }
        for at, row in enumerate(samples())
    ]


def start(page, name, rows):
    press(page, "Train from a file")
    drop(page, "draft", name, as_csv(rows))


def test_a_file_is_previewed_and_its_columns_get_their_roles(visit, empty):
    page = visit(empty.url)
    expect(page.get_by_text("There is no model here yet")).to_be_visible()
    drop(page, "draft", "Field Notes.csv", "Survey\n" + as_csv(field_notes()))
    expect(page.locator("#file-summary")).to_contain_text("90 rows, below the header in row 2")
    expect(page.locator("#first-rows tr").nth(1)).to_contain_text("31001t0")
    for row, count in (("3", 89), ("2", 90)):
        type_into(page.get_by_label("Header row").first, f"{row}\n")
        expect(page.locator("#file-summary")).to_contain_text(f"{count} rows, below the header in row {row}")
    assert page.locator("#roles select").evaluate_all("all => all.map(each => each.value)") == [
        *("", "", "features", "features", "", "", "", "")
    ]
    press(page, "Train")
    expect(failure(page, "training")).to_contain_text("“Label”")

    for column, role, objection in (
        ("No", "Measurement", "only numbers the rows"),
        ("No", "Label", "looks like an id"),
        ("Rare", "Measurement", "mostly empty"),
        ("Sex", "Measurement", "make it a category"),
    ):
        role_of(page, column).select_option(label=role)
        expect(page.locator("#roles .warning:visible")).to_contain_text([objection])
        role_of(page, column).select_option(label="Unused")
    expect(page.locator(".role", has_text="Rare")).to_contain_text("95% empty")
    for column, role in {"Kind": "Label", "Sex": "Category", "Tag": "Id", "Site": "Group"}.items():
        role_of(page, column).select_option(label=role)
    expect(page.get_by_label("Comment")).to_be_hidden()
    page.get_by_text("Further options").click()
    type_into(page.get_by_label("Comment"), "spring")
    page.get_by_label("Count rare classes").check()
    press(page, "Train")
    expect_version(page, "field_notes, version 1live")
    version = empty.http.get("/models/field_notes/versions/1").json()
    assert [each["name"] for each in version["features"] + version["categories"]] == ["Wing", "Mass", "Sex"]
    assert [version[name] for name in ("label", "id", "group", "comment")] == [
        "Kind",
        "Tag",
        "Site",
        "spring",
    ]
    assert version["options"]["class_weight"] == "balanced"


def test_a_row_number_is_not_taken_for_one_of_two_measurements(visit, server):
    page = visit(server.url)
    start(
        page,
        "x.csv",
        [{"No": at, "Species": row["label"], "wing": row["weight"]} for at, row in enumerate(samples(), 1)],
    )
    expect(role_of(page, "wing")).to_have_value("features")
    expect(role_of(page, "No")).to_have_value("")


def test_a_live_model_is_never_replaced_unasked(visit, server, model):
    def live():
        return server.http.get(f"/models/{model}/live").json()["version"]

    page = visit(server.url)
    start(page, "昆虫.csv", samples())
    name = page.get_by_label("Model name")
    expect(name).to_be_visible()
    expect(name).to_have_value("")
    type_into(name, model)
    server.train(samples(), model=model)  # by someone else, meanwhile
    press(page, "Train")
    expect(failure(page, "training")).to_contain_text("Choose what to do")
    page.get_by_label("Replace the live version").check()
    name.press_sequentially("x")
    expect(page.locator("#intent")).to_be_hidden()
    name.press("Backspace")
    expect(page.locator("#intent :checked")).to_have_count(0)
    page.get_by_label("Make a version beside").check()
    press(page, "Train")
    expect_version(page, f"{model}, version 2not live")
    assert live() == 1

    start(page, f"{model}.csv", samples())
    role_of(page, "weight").select_option(label="Unused")
    page.get_by_label("Replace the live version").check()
    press(page, "Train")
    expect_version(page, f"{model}, version 3live")
    expect(page.locator("#map .xtitle")).to_have_text("wing_span")
    expect(page.locator("#map .ytitle")).to_have_count(0)


@pytest.mark.parametrize("intent", ["Add to its specimens", "Replace the live version"])
def test_a_file_with_a_slip_is_stopped_until_the_person_goes_on(visit, server, model, intent):
    server.train(samples(), model=model)
    page = visit(server.url, f"/#model={model}")
    start(page, f"{model}.csv", [row | {"weight": row["weight"] + 50} for row in samples(seed=1)])
    page.get_by_label(intent).check()
    press(page, "Add and train" if intent.startswith("Add") else "Train")
    expect(failure(page, "training")).to_contain_text("'weight'")
    assert len(server.http.get(f"/models/{model}/versions").json()["versions"]) == 1
    press(page, "Go on anyway")
    expect_version(page, f"{model}, version 2live")


def test_the_download_is_trained_again_with_its_options(visit, server, model):
    first = server.train(samples(), model=model, class_weight="balanced", missing="skip")
    page = visit(server.url, f"/#model={model}")
    expect_version(page, f"{model}, version 1live")
    press(page, "Train from a file")
    download = server.http.get(f"/models/{model}/versions/1/specimens").text
    drop(page, "draft", f"{model}-1-specimens.csv", download)
    page.get_by_label("Replace the live version").check()
    press(page, "Train")
    expect_version(page, f"{model}, version 2live")
    assert server.http.get(f"/models/{model}/versions/2").json()["options"] == first["options"]


def test_a_week_is_added_and_a_spoiled_one_is_held_back(visit, server, model):
    def add(rows):
        press(page, "Add specimens")
        drop(page, "draft", "week.csv", as_csv(rows))
        press(page, "Add and train")

    def moved(rows, by):
        return [row | {"weight": row["weight"] + by} for row in rows]

    server.train(samples(), model=model)
    page = visit(server.url, f"/#model={model}")
    add([row | {"label": "Moth"} for row in moved(samples(4), 30)])
    expect_version(page, f"{model}, version 2live")
    expect(page.locator("#changes")).to_contain_text(
        re.compile("from 90 to 102.*New classes: Moth.*accuracy")
    )

    add(partly_mislabelled(samples(100, seed=1)))
    expect_version(page, f"{model}, version 3not live")
    expect(page.locator("#held-back")).to_contain_text(re.compile("clearly worse.*Version 2 still answers"))

    add(moved(samples(3), 0.02))
    expect(failure(page, "training")).to_contain_text("“Add to version 2” to leave them out")
    page.get_by_label("Replace the live version").check()
    expect(page.get_by_role("button", name="Add to version 2")).to_have_count(0)
    page.get_by_label("Add to its specimens").check()
    press(page, "Add and train")
    press(page, "Add to version 2")
    expect_version(page, f"{model}, version 4live")
    press(page, "Show 3")
    press(page, "Promote it anyway")
    expect_version(page, f"{model}, version 3live")

    press(page, "Add specimens")
    drop(page, "draft", "other.csv", "Wing span (cm),label\n1,Moth\n")
    expect(page.locator("#absent")).to_have_text(
        f"This file seems to lack columns that {model} needs: weight."
    )
    page.get_by_role("combobox", name="Model").select_option("insects")
    expect(page.locator("#training")).to_be_hidden()


def test_advice_names_the_pages_controls_and_can_be_followed(visit, server, model):
    page, rows = visit(server.url, refusals=[415]), samples()
    press(page, "Train from a file")
    drop(page, "draft", "notes.pdf", "x")
    expect(failure(page, "draft")).to_contain_text("notes.pdf")
    expect(failure(page, "draft")).not_to_contain_text("Content-Type")
    drop(page, "draft", f"{model}.csv", as_csv([*rows, rows[0] | {"weight": "label=lost"}]))
    press(page, "Train")
    expect(failure(page, "training")).to_contain_text(
        re.compile("92.*'label=lost'.*“Cells that mean missing”")
    )
    page.locator("#draft summary").click()
    type_into(page.locator("#draft").get_by_label("Cells that mean missing"), "unknown; label=lost\n")
    press(page, "Train")
    expect_version(page, f"{model}, version 1live")
    expect(page.locator("#notes")).to_contain_text("“Leave out rows with gaps”")


def test_a_training_is_not_lost_in_silence(visit, empty):
    empty.train(samples(), model="first")
    (trainer,) = empty.children()
    page, questions = visit(empty.url), []
    page.on("dialog", lambda dialog: (questions.append(dialog.type), dialog.dismiss()))
    start(page, "second.csv", samples())
    trainer.suspend()
    try:
        button(page, "Train").dblclick()
        expect(page.get_by_role("progressbar")).to_be_in_viewport()
        drop(page, "draft", "third.csv", as_csv(samples(5)))
        button(page, "Train from a file").click()
        with page.expect_event("dialog"):
            page.evaluate("setTimeout(() => location.reload())")
    finally:
        if trainer.status() == psutil.STATUS_STOPPED:
            trainer.resume()
    expect_version(page, "second, version 1live")
    assert questions == ["beforeunload"]
    assert [each["rows"] for each in empty.http.get("/models/second/versions").json()["versions"]] == [90]


def test_a_workbook_of_several_sheets(visit, server, model, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        for name, rows in (("May", samples(10)), ("June", samples(20))):
            sheet = book.add_worksheet(name)
            for number, cells in enumerate([rows[0], *(row.values() for row in rows)]):
                sheet.write_row(number, 0, cells)
    page = visit(server.url, refusals=[422])
    press(page, "Train from a file")
    page.set_input_files("#draft [type=file]", tmp_path / "book.xlsx")
    page.locator("#draft").get_by_label("Sheet").select_option("June")
    expect(page.locator("#file-summary")).to_contain_text("60 rows")
    type_into(page.get_by_label("Model name"), f"{model}\n")
    expect_version(page, f"{model}, version 1live")
    expect(page.locator("#version-facts")).to_contain_text("60 specimens")
    page.set_input_files("#batch [type=file]", tmp_path / "book.xlsx")
    expect(failure(page, "batch")).to_contain_text("Choose one: “Sheet: 'May'”")
    with page.expect_download() as started:
        page.locator("#batch").get_by_label("Sheet").select_option("May")
    assert len(started.value.path().read_text().splitlines()) == 31


def test_training_and_naming_from_the_keyboard_at_phone_width(visit, empty, tmp_path):
    page = visit(empty.url)
    page.set_viewport_size({"width": 360, "height": 640})
    tab_to(page, page.get_by_role("button", name="Try the demo data"))
    page.keyboard.press("Enter")
    expect(page.locator("#version-title")).to_contain_text("synthetic data")
    tab_to(page, page.locator("#measurements input").first)
    page.keyboard.type("5,1")
    page.keyboard.press("Tab")
    page.keyboard.type("0,42\n")
    expect(page.locator("#answer .verdict")).to_have_text("Butterfly")
    expect(page.locator("#answer .verdict")).to_be_in_viewport()

    (tmp_path / "notes.csv").write_text(as_csv(field_notes()))
    tab_to(page, page.get_by_role("button", name="Train from a file"))
    page.keyboard.press("Enter")
    tab_to(page, page.locator("#draft [type=file]"))
    page.set_input_files("#draft [type=file]", tmp_path / "notes.csv")
    tab_to(page, role_of(page, "Kind"))
    page.keyboard.type("L")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    tab_to(page, button(page, "Train"))
    page.keyboard.press("Enter")
    expect_version(page, "notes, version 1live")
    expect(page.locator("#version-title")).to_be_focused()
