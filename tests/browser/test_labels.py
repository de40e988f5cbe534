"""Labels that come in a second table, or in two columns. The wings are synthetic."""

import pandas as pd
from playwright.sync_api import expect

from tests.browser.steps import expect_version, on_both_screens, press, role_of, type_into
from tests.tps import outlines, tps_file


@on_both_screens
def test_a_tps_file_is_trained_with_its_table_of_genera_and_epithets(visit, server, model, tmp_path):
    wings, names = outlines()
    tags = [f"wing{row}" for row in range(len(wings))]
    labels = pd.DataFrame([name.split() for name in names], columns=["genus", "species"]).assign(photo=tags)
    labels[::-1].to_csv(tmp_path / "labels.csv", index=False)
    page = visit(server.url)
    press(page, "Train from a file")
    fields = [{"IMAGE": f"{tag}.jpg", "ID": at % 7} for at, tag in enumerate(tags)]
    file = tps_file(tmp_path / "wings.TPS", wings, fields)
    page.set_input_files("#draft [type=file]", file)
    with page.expect_file_chooser() as chooser:
        press(page, "Choose a table of labels")
    chooser.value.set_files(tmp_path / "labels.csv")
    expect(role_of(page, "species")).to_have_value("label")
    expect(role_of(page, "y6")).to_have_value("features")
    expect(role_of(page, "y6")).to_be_hidden()
    expect(page.locator("#first-column")).to_have_value("x1")
    expect(page.locator("#last-column")).to_have_value("y6")
    role_of(page, "genus").select_option("genus")
    type_into(page.get_by_label("Model name"), f"{model}\n")
    expect_version(page, f"{model}, version 1live")
    version = server.http.get(f"/models/{model}/versions/1").json()
    assert (version["classes"], len(version["features"])) == (sorted(set(names)), 12)
