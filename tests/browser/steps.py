"""What a person does on the page."""

import pytest
from playwright.sync_api import expect


def settle(page):
    """Until the page has its replies, one may move a button between the press and the release."""
    page.wait_for_selector("body:not(.busy), dialog[open]", state="attached")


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


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def press(page, name):
    button(page, name).wait_for()
    settle(page)
    button(page, name).click()


def type_into(field, text):
    """Key by key, over what was there."""
    expect(field).to_be_visible()  # `press` does not wait for that, and its keys would land elsewhere
    field.press("ControlOrMeta+a")
    field.press("Delete")
    field.press_sequentially(text)


def role_of(page, column):
    return page.locator("#roles").get_by_role("combobox", name=column, exact=True)


def failure(page, task):
    return page.locator(f"[data-failure={task}]")


def plotted(page, plot, expression):
    settle(page)
    page.wait_for_selector(f"#{plot} .main-svg")
    return page.locator(f"#{plot}").evaluate(f"plot => plot.{expression}")


def expect_version(page, text):
    expect(page.locator("#version-title:visible")).to_have_text(text)
    settle(page)


def tab_to(page, target):
    expect(target).to_be_visible()
    settle(page)
    for _ in range(80):
        if target.evaluate("node => node === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail("out of the keyboard's reach")
