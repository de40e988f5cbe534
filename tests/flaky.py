"""A loopback proxy in front of the tests' S3 server, which stalls or fails chosen requests."""

import http.client
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

STALL = "stall"


class _Relay(BaseHTTPRequestHandler):
    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.command, self.path))
        fault = self.server.fault(self.command, self.path)
        if fault == STALL:
            self.rfile.read(1)  # until the client gives up
        elif fault:
            status, code = fault
            content = f"<?xml version='1.0'?>\n<Error><Code>{code}</Code></Error>".encode()
            self._answer(status, [("Content-Length", len(content))], content)
        else:
            upstream = http.client.HTTPConnection(self.server.upstream)
            upstream.request(self.command, self.path, body, dict(self.headers))
            reply = upstream.getresponse()
            headers = [each for each in reply.getheaders() if each[0] != "Transfer-Encoding"]
            self._answer(reply.status, headers, reply.read())
            upstream.close()

    def _answer(self, status, headers, content):
        with suppress(ConnectionError):
            self.send_response_only(status)
            for name, value in headers:
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay


@contextmanager
def flaky_proxy(s3):
    """Set its `fault` to a function of method and path that gives None, STALL, or a status and S3's code."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Relay) as proxy:
        proxy.upstream, proxy.endpoint = (
            s3.endpoint.removeprefix("http://"),
            f"http://127.0.0.1:{proxy.server_port}",
        )
        proxy.fault, proxy.requests = lambda method, path: None, []
        threading.Thread(target=proxy.serve_forever).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
