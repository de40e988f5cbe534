"""A page on another origin, which here is that of a second server."""

import pytest

from tests.nginx import nginx
from tests.samples import BUTTERFLY, as_csv, samples
from tests.server import Server

POST = """async ([url, key, text]) => {
    const body = new FormData();
    body.append("file", new File([text], "insects.csv"));
    try {
        const reply = await fetch(url, { method: "POST", headers: { Authorization: `Bearer ${key}` }, body });
        return { ...(await reply.json()), header: reply.headers.get("X-Request-ID") };
    } catch {
        return "blocked";
    }
}"""


@pytest.mark.parametrize("proxied", [False, True])
def test_a_listed_origin_may_call_and_another_may_not(browser, empty, tmp_path, proxied):
    settings = {"api_key": "full", "read_key": "read", "cors_origins": f"{empty.url}/", "root_path": "/svm"}
    with (
        Server(tmp_path / "api", **settings) as api,
        nginx(api, tmp_path) as proxy,
        browser.new_page() as page,
    ):

        def post(path, key, rows):
            return page.evaluate(POST, [(proxy if proxied else api.url) + path, key, as_csv(rows)])

        page.goto(f"{empty.url}/health")
        assert post("/train", "full", samples())["version"] == 1
        assert post("/predict", "read", [BUTTERFLY])["predictions"][0]["label"] == "Butterfly"
        refusal = post("/train", "read", samples())
        assert (refusal["status"], refusal["request_id"]) == (403, refusal["header"])
        page.goto(f"{empty.url.replace('127.0.0.1', 'localhost')}/health")
        assert post("/predict", "read", [BUTTERFLY]) == "blocked"
