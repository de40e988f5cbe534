"""The plot of a model whose wings are aligned."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_reading import click_on_the_plot
from tests.wings import NAMES, columns, photographed, wings


@pytest.mark.parametrize("unit", ["", " [mm]"])
def test_a_click_on_a_region_asks_about_a_wing_of_that_class(visit, server, model, unit):
    points, labels = wings(90)
    names = [name + unit for name in NAMES]
    table = dict(zip(names, columns(photographed(points, 0, magnify=False)).T.tolist(), strict=True))
    server.train(table | {"label": [f"Kind {at}" for at in labels]}, model=model, features=names)
    page = visit(server.url, f"/#model={model}")
    expect(page.locator("#map .point")).to_have_count(90)
    for name in ("Kind 0", "Kind 1", "Kind 2"):
        click_on_the_plot(page, page.locator("#map .annotation", has_text=name), name)
        expect(page.locator("#answer .verdict")).to_have_text(name)
