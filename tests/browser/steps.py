"""What a person does on the page."""

import pytest
from playwright.sync_api import expect


def drop(page, place, name, content):
    transfer = page.evaluate_handle(
        """([name, content]) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([content], name));
            return transfer;
        }""",
        [name, content],
    )
    zone = page.locator(f"#{place} .drop")
    expect(zone).to_be_visible()
    zone.dispatch_event("drop", {"dataTransfer": transfer})


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def type_into(field, text):
    """Key by key, over what was there."""
    field.press("ControlOrMeta+a")
    field.press("Delete")
    field.press_sequentially(text)


def role_of(page, column):
    return page.locator("#roles").get_by_role("combobox", name=column, exact=True)


def failure(page, task):
    return page.locator(f"[data-failure={task}]")


def plotted(page, plot, expression):
    page.wait_for_selector(f"#{plot} .main-svg")
    return page.locator(f"#{plot}").evaluate(f"plot => plot.{expression}")


def expect_version(page, text):
    expect(page.locator("#version-title")).to_have_text(text)
    expect(page.locator("#version-title")).to_be_visible()


def tab_to(page, target):
    expect(target).to_be_visible()
    for _ in range(80):
        if target.evaluate("node => node === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail("out of the keyboard's reach")
