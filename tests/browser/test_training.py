import re

import psutil
import xlsxwriter
from playwright.sync_api import expect

from tests.browser.steps import (
    button,
    drop,
    expect_version,
    failure,
    on_a_phone,
    on_both_screens,
    press,
    role_of,
    start_training,
    tab_to,
    touch,
    type_into,
)
from tests.browser.test_late_replies import Held
from tests.samples import as_csv, samples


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
    start_training(page, name, as_csv(rows))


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
    press(page, "Review the file")
    expect(page.locator("#review")).to_contain_text("would break the model's clients")
    press(page, "Go on anyway")
    expect_version(page, f"{model}, version 3live")
    expect(page.locator("#map .xtitle")).to_have_text("wing_span")
    expect(page.locator("#map .ytitle")).to_have_count(0)


def test_the_download_is_trained_again_with_its_options(visit, server, model):
    first = server.train(samples(), model=model, class_weight="balanced", missing="skip")
    page = visit(server.url, f"/#model={model}")
    expect_version(page, f"{model}, version 1live")
    press(page, "Train from a file")
    download = server.http.get(f"/models/{model}/versions/1/specimens").text
    drop(page, "draft", f"{model}-1-specimens.csv", download)
    expect(page.locator("#copied")).to_contain_text(f"began as those of {model}, version 1")
    page.get_by_label("Replace the live version").check()
    press(page, "Review the file")
    press(page, "Replace and train")
    expect_version(page, f"{model}, version 2live")
    assert server.http.get(f"/models/{model}/versions/2").json()["options"] == first["options"]


def test_a_replacement_is_trained_as_it_was_reviewed(visit, server, model):
    first = server.train(samples(), model=model)
    page = visit(server.url, f"/#model={model}")
    press(page, "Train from a file")
    drop(page, "draft", f"{model}.csv", as_csv([row | {"label": row["label"].upper()} for row in samples()]))
    page.get_by_label("Replace the live version").check()
    press(page, "Review the file")
    press(page, "Replace and train")
    expect_version(page, f"{model}, version 2live")
    assert server.http.get(f"/models/{model}/versions/2").json()["classes"] == first["classes"]


@on_both_screens
def test_many_columns_get_their_role_at_once_and_the_source_is_picked(visit, server, model):
    rows = [
        {f"m{at}": round(row["weight"] + (at * number % 7), 2) for at in range(20)}
        | {"Tube ID": number % 13, "label": row["label"], "remark": "dry", "who": "ABC"[number % 3]}
        | {f"m{at}": round(row["wing_span"] + (at * number % 11), 2) for at in range(20, 40)}
        for number, row in enumerate(samples())
    ]
    page = visit(server.url)
    start(page, f"{model}.csv", rows)
    press(page, "Train")
    expect(failure(page, "training")).to_contain_text("“Measurement”")
    expect(page.locator("#last-column")).to_have_value("m19")
    role_of(page, "Tube ID").select_option(label="Group")
    page.get_by_role("combobox", name="To", exact=True).select_option("m39")
    press(page, "Set their role")
    expect(failure(page, "training")).to_be_hidden()
    expect(page.locator("#many-done")).to_have_text(
        "40 columns set. Passed over: Tube ID, label, remark, who."
    )
    page.get_by_role("combobox", name="From", exact=True).select_option("m39")
    page.get_by_role("combobox", name="To", exact=True).select_option("m22")
    page.get_by_label("Each is").select_option(label="unused")
    press(page, "Set their role")
    page.get_by_role("combobox", name="Source", exact=True).select_option("who")
    press(page, "Train")
    expect_version(page, f"{model}, version 1live")
    version = server.http.get(f"/models/{model}/versions/1").json()
    assert [each["name"] for each in version["features"]] == [f"m{at}" for at in range(22)]
    assert version["source"]["name"] == "who"


@on_both_screens
def test_a_filled_form_outlasts_stray_presses_and_another_header_row(visit, server, model):
    page = visit(server.url)
    start(page, "notes.csv", field_notes())
    role_of(page, "Kind").select_option(label="Label")
    type_into(page.get_by_label("Model name"), model)
    for _ in range(3):
        role_of(page, "Sex").press("ArrowDown")  # through Label and Measurement
    for name in ("Train from a file", "Close", "Train from a file"):
        press(page, name)
    header_row = page.locator("#draft").get_by_label("Header row")
    type_into(header_row, "one\n")
    expect(failure(page, "draft")).to_have_text("“Header row” takes a whole number from 1 to 10000.")
    type_into(header_row, "3\n")
    expect(page.locator("#file-summary")).to_contain_text("header in row 3")
    type_into(header_row, "1\n")
    expect(role_of(page, "Kind")).to_have_value("label")
    expect(role_of(page, "Sex")).to_have_value("categories")
    expect(page.get_by_label("Model name")).to_have_value(model)

    role_of(page, "Site").select_option(label="Label")
    press(page, "Train")
    expect(failure(page, "training")).to_have_text("Only one column can have the role “Label”: Site or Kind.")
    role_of(page, "Site").select_option(label="Unused")
    expect(failure(page, "training")).to_be_hidden()
    press(page, "Clear the form")
    press(page, "Clear it")
    expect(page.locator("#training-form")).to_be_hidden()


@on_a_phone
def test_a_bad_option_is_refused_in_the_pages_words_with_the_servers_limits(visit, server, model):
    parameters = server.http.get("/openapi.json").json()["paths"]["/train"]["post"]["parameters"]
    schemas = {each["name"]: each["schema"].get("anyOf", [each["schema"]])[0] for each in parameters}
    page = visit(server.url)
    start(page, f"{model}.csv", samples())
    touch(page.get_by_text("Further options"))
    page.get_by_label("Comment").fill("x" * (schemas["comment"]["maxLength"] + 1))
    press(page, "Train")
    expect(failure(page, "training")).to_contain_text(f"takes up to {schemas['comment']['maxLength']} char")
    page.get_by_label("Comment").clear()
    for name in ("folds", "tolerance", "regularization"):
        type_into(page.locator(f"[name={name}]"), "-1")
        press(page, "Train")
        expect(failure(page, "training")).to_contain_text(f"“{name.title()}” takes a")
        limits = re.search(r"from (\S+) to (\S+)\.", failure(page, "training").inner_text()).groups()
        assert list(map(float, limits)) == [schemas[name]["minimum"], schemas[name]["maximum"]]
        type_into(page.locator(f"[name={name}]"), "2" if name == "folds" else "0,01")
    press(page, "Train")
    expect_version(page, f"{model}, version 1live")
    assert server.http.get(f"/models/{model}/versions/1").json()["options"]["regularization"] == 0.01


@on_both_screens
def test_a_cancelled_training_says_so(visit, server, model):
    page = visit(server.url)
    start(page, f"{model}.csv", samples())
    training = Held(page, "**/train?*")
    press(page, "Train")
    training.wait()
    touch(button(page, "Cancel"))
    expect(page.locator("#cancelled")).to_contain_text("was cancelled")
    press(page, "Train")
    expect_version(page, f"{model}, version 1live")


@on_both_screens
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
    touch(page.locator("#draft summary"))
    type_into(page.locator("#draft").get_by_label("Cells that mean missing"), "unknown; label=lost")
    expect(failure(page, "training")).to_be_hidden()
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


@on_a_phone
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
    page.locator("#batch").get_by_label("Sheet").select_option("May")
    expect(page.locator("#batch-result")).to_contain_text("30 rows named")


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


def test_the_kernel_is_never_called_landmarks(visit, server, model):
    page = visit(server.url)
    start(page, f"{model}.csv", samples())
    touch(page.get_by_text("Further options"))
    page.get_by_label("Basis").select_option(label="RBF kernel")
    press(page, "Train")
    expect_version(page, f"{model}, version 1live")
    assert server.http.get(f"/models/{model}/versions/1").json()["options"]["basis"] == "landmarks"
    expect(page.locator("#version-facts")).to_contain_text("RBF kernel SVM")
    expect(page.locator("#methods")).to_contain_text("(RBF) kernel")
    assert "landmark" not in page.locator("main").inner_text().lower()
