"""What a person does on the page."""

import csv
import io

import pytest
from playwright.sync_api import expect

on_both_screens = pytest.mark.parametrize("screen", ["desktop", "phone"])
on_a_phone = pytest.mark.parametrize("screen", ["phone"])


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


def touch(target, **where):
    """With a finger, if the screen takes one."""
    (target.tap if target.page.evaluate("navigator.maxTouchPoints") else target.click)(**where)


def press(page, name):
    button(page, name).wait_for()
    settle(page)
    touch(button(page, name))


def download(page, name):
    with page.expect_download() as started:
        press(page, name)
    return started.value


def rows_of(file):
    return list(csv.DictReader(io.StringIO(file.path().read_text("utf-8-sig"))))


def start_training(page, name, content):
    press(page, "Train from a file")
    drop(page, "draft", name, content)


def click_on_the_plot(page, target):
    """At the middle of something that is drawn there."""
    settle(page)
    touch(target, force=True)
    settle(page)


def name_specimen(page, *texts):
    for field, text in zip(page.locator("#measurements input").all(), texts, strict=True):
        field.fill(str(text))
    press(page, "Name it")
    settle(page)


def type_into(field, text):
    """Key by key, over what was there."""
    expect(field).to_be_visible()  # `press` does not wait for that, and its keys would land elsewhere
    field.press("ControlOrMeta+a")
    field.press("Delete")
    field.press_sequentially(text)


def role_of(page, column):
    return page.locator(".roles").get_by_role("combobox", name=column, exact=True, include_hidden=True)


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
