"""A model whose wings are aligned: its plot, and a wing over its class's mean. The wings are synthetic."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.steps import click_on_the_plot, drop, name_specimen, on_both_screens, plotted, touch
from tests.browser.test_reading import text_of_svg
from tests.wings import NAMES, columns, photographed, wings


def train(server, model, unit=""):
    points, labels = wings(90)
    names = [name + unit for name in NAMES]
    table = dict(zip(names, columns(photographed(points, 0, magnify=False)).T.tolist(), strict=True))
    server.train(table | {"label": [f"Kind {at}" for at in labels]}, model=model, features=names)
    return points


@pytest.mark.parametrize(("screen", "unit"), [("desktop", ""), ("phone", " [mm]")])
def test_a_region_asks_about_its_class_and_a_typed_wing_is_marked_on_its_dot(visit, server, model, unit):
    points = train(server, model, unit)
    page = visit(server.url, f"/#model={model}")
    expect(page.locator("#map .point")).to_have_count(90)
    for name in ("Kind 0", "Kind 1", "Kind 2"):
        click_on_the_plot(page, page.locator("#map .annotation", has_text=name))
        expect(page.locator("#answer .verdict")).to_have_text(name)
        expect(page.locator("#specimen-wing")).to_contain_text(f"Mean of {name}")
    click_on_the_plot(page, page.locator("#map .point").first)
    expect(page.locator("#specimen-wing")).to_be_visible()
    expect(page.locator("#answer")).not_to_contain_text("No specimen lies here")
    area = page.locator("#map .nsewdrag")
    area.click(position={"x": 3, "y": 3}, force=True)
    expect(page.locator("#answer")).to_contain_text("No specimen lies here")
    touch(page.get_by_text("Type the coordinates"))
    name_specimen(page, *columns(photographed(points[:1], 7, magnify=False))[0])
    mark, dot = plotted(page, "map", "layout.annotations.at(-1)"), plotted(page, "map", "data[1]")
    np.testing.assert_allclose([mark["x"], mark["y"]], [dot["x"][0], dot["y"][0]], atol=0.01)


@on_both_screens
def test_the_oddest_wing_of_a_file_is_drawn_with_the_landmark_that_differs(visit, server, model):
    train(server, model)
    points, _ = wings(30, seed=5)
    points[4, 2] += 0.6j
    table = pd.DataFrame(columns(photographed(points, 1)), columns=NAMES)
    table["photo id"] = [f"p{at}" for at in range(30)]
    page = visit(server.url, f"/#model={model}")
    drop(page, "batch", "wings.csv", table.to_csv(index=False))
    expect(page.locator("#which-wing :checked")).to_have_text("p4: unfamiliar, nearest to Kind 1")
    expect(page.locator("#file-wing p")).to_contain_text("landmarks 3 (")
    for row in (0, 1, 3, 5, 2):  # of both sides
        page.locator("#which-wing").select_option(f"p{row}: Kind {row % 3}")
        drawn = plotted(page, "file-wing", "querySelector('.plot').data.at(-1)")
        given = table.loc[row, NAMES].to_numpy(float).reshape(-1, 2)
        given, drawn = (each - each.mean(axis=0) for each in (given, np.transpose([drawn["x"], drawn["y"]])))
        np.testing.assert_allclose(drawn / np.linalg.norm(drawn), given / np.linalg.norm(given), atol=1e-6)
    assert "Mean of Kind 2" in text_of_svg(page, "wing of the file")


def test_a_class_that_stands_apart_is_named_though_it_has_no_region(visit, server, model):
    train(server, model)
    page = visit(server.url, "/#model=absent")
    map_ = server.http.get(f"/models/{model}/versions/1/map?separating=true").json()
    map_["borne_out"] = (np.array(map_["borne_out"]) & (np.array(map_["regions"]) != 1)).tolist()
    page.route("**/map?*", lambda route: route.fulfill(json=map_))
    page.get_by_role("combobox", name="Model").select_option(model)
    names = {each["text"]: each for each in plotted(page, "map", "layout.annotations")}
    assert sorted(names) == ["Kind 0", "Kind 1", "Kind 2"]
    dots, name = plotted(page, "map", "data[1]"), names["Kind 1"]
    nearest = np.hypot(np.subtract(dots["x"], name["x"]), np.subtract(dots["y"], name["y"])).argmin()
    assert (dots["text"][nearest], dots["marker"]["color"][nearest]) == ("Kind 1", name["bordercolor"])
