from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.steps import settle
from tests.needs import need_program
from tests.server import Server

SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 900}},
    "phone": {"viewport": {"width": 375, "height": 700}, "has_touch": True, "is_mobile": True},
}

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    chromium = need_program("chromium")
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        launched = playwright.chromium.launch(executable_path=chromium, args=quiet)
        yield launched
        launched.close()


@pytest.fixture
def keep_running():
    """Starts a server that outlives the test's pages, which would log an error if it stopped first."""
    with ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def screen():
    """`steps.on_both_screens` overrides it."""
    return "desktop"


@pytest.fixture
def visit(browser, keep_running, screen):
    """Opens an address. The test fails on any script error, console error or request to elsewhere, and on a
    page that ends up wider than the screen."""
    context, faults = browser.new_context(**SCREENS[screen]), []
    context.set_default_timeout(20_000)

    def open_page(base, path="/", refusals=()):
        def logged(message):
            # The browser itself logs each reply that has an error status.
            expected = any(f"status of {status}" in message.text for status in refusals)
            if message.type == "error" and not expected:
                faults.append(message.text)

        def stray(route):
            faults.append(route.request.url)
            route.abort()

        page = context.new_page()
        page.on("console", logged)
        page.on("pageerror", lambda error: faults.append(error.message))
        page.route(lambda url: not url.startswith(f"{base}/"), stray)
        page.goto(base + path)
        settle(page)
        return page

    yield open_page
    with context:
        for page in context.pages:
            page.wait_for_function(
                "width => document.documentElement.scrollWidth <= width", arg=page.viewport_size["width"]
            )
    assert faults == []


@pytest.fixture
def empty(keep_running, tmp_path):
    return keep_running(Server(tmp_path / "store"))
