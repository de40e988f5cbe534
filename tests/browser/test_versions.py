"""Moving between models and versions on the page, changing them, and the key."""

from playwright.sync_api import expect

from tests.browser.steps import button, expect_version, failure, on_a_phone, on_both_screens, press, type_into
from tests.samples import samples
from tests.server import Server


def test_the_address_names_the_version_and_back_goes_back(visit, server, model):
    server.train(samples(), model=model)
    page = visit(server.url, f"/#model={model}")
    expect_version(page, f"{model}, version 1live")
    server.train(samples(), model=model)
    page.reload()
    expect_version(page, f"{model}, version 1not live")
    press(page, "Show 2")
    expect_version(page, f"{model}, version 2live")
    page.goto(f"{server.url}/#model=absent")
    expect(failure(page, "page")).to_contain_text("no model 'absent'")
    expect(page.locator("#version, #history").locator("visible=true")).to_have_count(0)
    for title in ("version 2live", "version 1not live"):
        page.go_back()
        expect_version(page, f"{model}, {title}")


def test_nothing_stale_stays_while_the_server_is_away(visit, empty):
    for name in ("first", "second"):
        empty.train(samples(), model=name)
    page = visit(empty.url, refusals=[503])
    page.wait_for_selector("#map .point")
    for pattern, task, choice in (("**/models?", "page", "second"), ("**/map?*", "map", "first")):
        page.route(pattern, lambda route: route.fulfill(status=503, body="away"))
        page.get_by_role("combobox", name="Model").select_option(choice)
        expect(failure(page, task)).to_contain_text("503")
        expect(page.locator("#map .point, #legend button")).to_have_count(0)
        expect(page.locator("#history")).to_be_visible(visible=task == "map")
        page.unroute(pattern)
        press(page, "Try again")
        expect_version(page, f"{choice}, version 1live")
        expect(page.locator("#map .point")).to_have_count(90)


@on_both_screens
def test_the_table_tells_a_roll_back_from_a_promotion_and_warns_of_a_doubtful_version(visit, server, model):
    for options in ({}, {"features": ["weight"], "promote": False}, {}):
        server.train(samples(), model=model, **options)
    page = visit(server.url, f"/#model={model}")
    table = page.locator("#versions tbody")
    expect(table.locator("td:nth-child(2)")).to_have_text(["live", "Promote 2", "Roll back to 1"])
    expect(table.locator("[data-title=Remarks]")).to_have_text(["", "1 serious finding in its review", ""])
    press(page, "Roll back to 1")
    expect_version(page, f"{model}, version 1live")
    for choice, live in (("Cancel", 1), ("Make it live", 2)):
        press(page, "Promote 2")
        expect(page.get_by_role("dialog")).to_contain_text("from wing_span, weight. Version 2")
        expect(page.get_by_role("dialog")).to_contain_text("had 1 serious finding")
        press(page, choice)
        expect_version(page, f"{model}, version {live}live")
        assert server.http.get(f"/models/{model}/live").json()["version"] == live


@on_a_phone
def test_deleting_needs_a_confirmation(visit, empty):
    for _ in range(2):
        empty.train(samples())
    page = visit(empty.url, "/#model=insects&version=1")
    assert page.locator("#history .scroll").evaluate("box => box.scrollWidth <= box.clientWidth")
    for name in ("Delete 1", "Delete this model"):
        press(page, name)
        expect(button(page, "Cancel")).to_be_focused()
        page.keyboard.press("Enter")
    assert len(empty.http.get("/models/insects/versions").json()["versions"]) == 2
    press(page, "Delete 1")
    press(page, "Delete the version")
    expect_version(page, "insects, version 2live")
    expect(page.locator("#versions tbody tr")).to_have_count(1)
    press(page, "Delete this model")
    press(page, "Delete the model")
    expect(page.get_by_text("There is no model here yet")).to_be_visible()
    assert empty.http.get("/models").json() == {"models": []}


@on_both_screens
def test_the_shown_and_the_live_version_stay_in_a_long_list(visit, server, model):
    server.train(samples(5), model=model, folds=0)
    file = server.http.get(f"/models/{model}/versions/1/export").json()
    for _ in range(23):
        server.post(f"/models/{model}/versions", file, promote=False).raise_for_status()
    page = visit(server.url, f"/#model={model}&version=3")
    shown = page.locator("#versions tbody td:first-child")
    expect(shown).to_have_text([f"Show {number}" for number in (*range(24, 4, -1), 3, 1)])
    expect(page.locator("#versions [aria-current=true]")).to_contain_text("Show 3")
    assert page.locator("#history .scroll").evaluate("box => box.scrollWidth <= box.clientWidth")
    press(page, "Show older versions")
    expect(shown).to_have_text([f"Show {number}" for number in range(24, 0, -1)])


@on_a_phone
def test_the_key_can_be_declined_mistyped_and_forgotten(visit, keep_running, tmp_path):
    def answer(question, key):
        expect(page.get_by_role("dialog")).to_contain_text(question)
        type_into(page.get_by_label("Key", exact=True), f"{key}\n")

    server = keep_running(Server(tmp_path, api_key="made-up-api", read_key="made-up-read"))
    page = visit(server.url, refusals=[401, 403])
    press(page, "Cancel")
    press(page, "Try again")
    answer("Ask whoever runs it", "wrong")
    answer("wrong", "made-up-read")
    press(page, "Try the demo data")
    answer("may only read", "mistyped")
    expect(page.get_by_role("dialog")).to_contain_text("wrong")
    page.keyboard.press("Escape")
    expect(failure(page, "training")).to_contain_text("needs a key")
    page.reload()
    press(page, "Try the demo data")
    answer("may only read", "made-up-api")
    expect(page.locator("#version-title")).to_contain_text("insects, version 1")
    press(page, "Forget the key")
    expect(page.get_by_role("dialog")).to_contain_text("Ask whoever runs it")
    expect(page.locator("#version")).to_be_hidden()
