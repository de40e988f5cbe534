import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import expect

from tests.browser.steps import on_a_phone, touch
from tests.samples import as_csv, samples
from tests.server import Server


def try_out(page, operation):
    block = page.locator(f".opblock[id$='-{operation}']")
    touch(block.locator(".opblock-summary-control"))
    touch(block.get_by_role("button", name="Try it out"))
    return block


def execute(block, status):
    touch(block.get_by_role("button", name="Execute"))
    reply = block.locator(".live-responses-table tbody")
    expect(reply.locator(".response-col_status")).to_contain_text(str(status))
    return reply


def test_try_it_out_with_an_example_and_with_a_file(visit, empty, tmp_path):
    page = visit(empty.url, "/docs", refusals=[409])
    train = try_out(page, "train")
    execute(train, 201)
    expect(execute(try_out(page, "predict"), 200)).to_contain_text('"label": "Butterfly"')

    (tmp_path / "insects.csv").write_text(as_csv(samples()))
    train.get_by_label("Request content type").select_option("multipart/form-data")
    train.locator("input[type=file]").first.set_input_files(tmp_path / "insects.csv")
    expect(execute(train, 201)).to_contain_text('"rows": 90')

    train.get_by_label("Request content type").select_option("application/json")
    expect(execute(train, 409)).to_contain_text("wing_span [cm]")  # the example's column, and not the file's


def test_the_map_call_is_shown_without_a_node_for_each_number(visit, empty):
    empty.train(samples())
    call = try_out(visit(empty.url, "/docs"), "read_map")
    reply = execute(call, 200)
    expect(reply).to_contain_text('"regions"')
    assert reply.locator("*").count() < 1000


@on_a_phone
def test_a_call_that_changes_a_model_needs_its_name_typed(visit, server):
    page = visit(server.url, "/docs")
    expect(execute(try_out(page, "read_live"), 200)).to_contain_text('"model": "insects"')
    for operation in ("promote", "delete_version", "delete_model", "import_version"):
        expect(try_out(page, operation).get_by_placeholder("name", exact=True)).to_have_value("")


@contextmanager
def proxy_that_strips(prefix, server):
    class Proxy(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = {name: value for name, value in self.headers.items() if name != "Host"}
            reply = server.http.request(self.command, self.path[len(prefix) :], content=body, headers=headers)
            self.send_response_only(reply.status_code)
            for name, value in reply.headers.items():
                if name != "transfer-encoding":
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.content)

        do_GET = do_POST = relay

    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_port}{prefix}"
        finally:
            proxy.shutdown()


def test_both_pages_with_a_key_behind_a_proxy(visit, keep_running, tmp_path):
    server = keep_running(Server(tmp_path, root_path="/svm", api_key="made-up"))
    url = keep_running(proxy_that_strips("/svm", server))
    page = visit(url, "/docs")
    page.locator(".auth-wrapper").get_by_role("button", name="Authorize").click()
    page.locator(".auth-container input").fill("made-up")
    page.keyboard.press("Enter")
    page.locator(".btn-done").click()
    expect(execute(try_out(page, "train"), 201)).to_contain_text("/svm/models/insects/versions/1")

    page = visit(url, refusals=[401])
    page.get_by_label("Key", exact=True).fill("made-up")
    page.keyboard.press("Enter")
    expect(page.locator("#map .point")).to_have_count(15)
