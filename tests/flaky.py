"""A loopback proxy in front of the tests' S3 server, which throttles, stalls or fails chosen requests."""

import http.client
import io
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

STALL = "stall"


class _Relay(BaseHTTPRequestHandler):
    def relay(self):
        body = b"".join(map(self.rfile.read, self._paced(int(self.headers.get("Content-Length", 0)))))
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
            stream = io.BytesIO(content)
            for size in self._paced(len(content)):
                self.wfile.write(stream.read(size))

    def _paced(self, length):
        """The sizes of a body's pieces, a tenth of a second apart if the proxy is throttled."""
        step = self.server.bytes_per_second // 10 or length or 1
        for start in range(0, length, step):
            time.sleep(0.1 if start else 0)
            yield min(step, length - start)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay


@contextmanager
def flaky_proxy(s3):
    """Set its `fault` to a function of method and path that gives None, STALL, or a status and S3's code."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Relay) as proxy:
        proxy.upstream, proxy.endpoint = (
            s3.endpoint.removeprefix("http://"),
            f"http://127.0.0.1:{proxy.server_port}",
        )
        proxy.fault, proxy.requests, proxy.bytes_per_second = lambda method, path: None, [], 0
        threading.Thread(target=proxy.serve_forever).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
