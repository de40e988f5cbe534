"""Replies that arrive after the person has gone on to something else."""

import pytest
from playwright.sync_api import expect

from tests.browser.steps import button, drop, expect_version, failure, press, settle, type_into
from tests.samples import as_csv, samples
from tests.server import Server


class Held:
    """Holds back the page's next request that matches."""

    def __init__(self, page, pattern):
        self._page, self._route = page, None
        page.route(pattern, self._hold)

    def _hold(self, route):
        if self._route:
            route.fallback()
        else:
            self._route = route
            self._page.evaluate("window.isHeld = true")

    def wait(self):
        self._page.wait_for_function("() => window.isHeld")

    def release(self):
        self.wait()
        self._route.continue_()


@pytest.fixture
def locked(keep_running, tmp_path):
    server = keep_running(Server(tmp_path, api_key="made-up-api", read_key="made-up-read"))
    server.train(samples(), headers={"Authorization": "Bearer made-up-api"})
    return server


def give_key(page, key):
    type_into(page.get_by_label("Key", exact=True), f"{key}\n")


def test_a_forgotten_key_stays_forgotten(visit, locked):
    page = visit(locked.url, refusals=[401])
    # Like a reload that is slow to begin, a 204 leaves the old page running.
    page.route(f"{locked.url}/", lambda route: route.fulfill(status=204))
    the_map = Held(page, "**/map?*")
    give_key(page, "made-up-read")
    the_map.wait()
    with page.expect_response(f"{locked.url}/"):
        button(page, "Forget the key").click()
    the_map.release()
    expect(page.locator("#map .point")).to_have_count(90)
    assert page.evaluate("sessionStorage.length") == 0


def test_a_refusal_of_an_older_key_does_not_ask_again(visit, locked):
    locked.train(samples(), headers={"Authorization": "Bearer made-up-api"})
    page = visit(locked.url, refusals=[401, 403])
    give_key(page, "made-up-read")
    training = Held(page, "**/train?*")
    press(page, "Train from a file")
    drop(page, "draft", "moths.csv", as_csv(samples()))
    press(page, "Train")
    training.wait()
    button(page, "Roll back to 1").click()
    give_key(page, "made-up-api")
    expect(page.locator("#version-title")).to_have_text("insects, version 1live")
    training.release()
    expect_version(page, "moths, version 1live")


def test_a_deletion_does_not_take_the_person_back(visit, server, model):
    for _ in range(2):
        server.train(samples(), model=model)
    page = visit(server.url, f"/#model={model}")
    deletion = Held(page, f"**/{model}/versions/1?")
    press(page, "Delete 1")
    press(page, "Delete the version")
    deletion.wait()
    page.get_by_role("combobox", name="Model").select_option("insects")
    expect_version(page, "insects, version 1live")
    with page.expect_response("**/models?"):
        deletion.release()
    settle(page)
    expect_version(page, "insects, version 1live")


def test_a_question_does_not_replace_one_that_is_open(visit, server, model):
    for options in ({}, {"features": ["weight"], "promote": False}):
        server.train(samples(), model=model, **options)
    page = visit(server.url, f"/#model={model}")
    promotion = Held(page, "**/models?")
    press(page, "Promote 2")
    button(page, "Delete this model").click()
    # The promotion's question is due once the page has read both versions.
    with page.expect_response("**/versions?limit=1&before=2"):
        promotion.release()
    for question in (f"Delete the model {model}?", "Make version 2 live?"):
        expect(page.get_by_role("dialog")).to_contain_text(question)
        press(page, "Cancel")
    settle(page)
    assert server.http.get(f"/models/{model}/live").json()["version"] == 1


def test_a_version_that_loads_neither_moves_buttons_nor_takes_the_focus(visit, server, model):
    for _ in range(2):
        server.train(samples(), model=model)
    page = visit(server.url, f"/#model={model}")
    loss = Held(page, "**/loss?*")
    press(page, "Show 1")
    loss.wait()
    expect(page.locator("#history")).to_be_hidden()
    button(page, "Train from a file").click()
    loss.release()
    expect_version(page, f"{model}, version 1not live")
    expect(page.locator("#training-title")).to_be_focused()


def test_what_is_typed_while_a_file_is_read_stays(visit, server):
    page = visit(server.url)
    press(page, "Train from a file")
    header_row = page.locator("#draft").get_by_label("Header row")
    reading = Held(page, "**/columns?*")
    drop(page, "draft", "moths.csv", as_csv(samples()))
    type_into(header_row, "2")
    reading.release()
    expect(page.locator("#file-summary")).to_contain_text("90 rows")
    expect(header_row).to_have_value("2")


def test_the_first_training_stays_in_sight_when_another_model_appears(visit, empty):
    page = visit(empty.url)
    drop(page, "draft", "insects.csv", as_csv(samples()))
    empty.train(samples())
    press(page, "Train")
    expect(failure(page, "training")).to_contain_text("Choose what to do")
    expect(failure(page, "training")).to_be_visible()
