"""A real `wingspan serve` on a free loopback port, for tests and benchmarks."""

import io
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

ROOT = Path(__file__).resolve().parent.parent
WINGSPAN = [sys.executable, "-m", "app.cli"]


def clean_environment(**extra):
    """The caller's own Wingspan settings must not reach a test."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("WINGSPAN_")}
    return inherited | {"PYTHONPATH": str(ROOT)} | extra


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return result


class Server:
    """Use it as a context manager. Keywords are settings: `Server(store, workers=2, max_rows=10)`."""

    def __init__(self, store, *, environment=None, launcher=(), **settings):
        self.store = store
        self._launcher = launcher
        settings = {"store": store, "host": "127.0.0.1", "port": 0} | settings
        variables = {f"WINGSPAN_{name.upper()}": str(value) for name, value in settings.items()}
        self._environment = clean_environment(**variables, **(environment or {}))

    def __enter__(self):
        self._scratch = tempfile.TemporaryDirectory()
        self._log = Path(self._scratch.name, "log")
        try:
            return self.start()
        except BaseException:
            self._scratch.cleanup()
            raise

    def __exit__(self, *exception):
        self.stop()
        self._scratch.cleanup()

    def start(self):
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [*self._launcher, *WINGSPAN, "serve"],
                env={"TMPDIR": self._scratch.name} | self._environment,
                cwd=self._scratch.name,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

        def announced():
            assert self.process.poll() is None, self.log
            return re.search(r"serving at (\S+) ", self.log)

        self.url = wait_until(announced)[1]
        self.http = httpx.Client(base_url=self.url, timeout=120, trust_env=False)
        return self

    def stop(self):
        self.http.close()
        self.process.terminate()
        self.process.wait(30)

    def kill(self):
        """SIGKILL for the server and its serving workers at once."""
        self.http.close()
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    @property
    def log(self):
        return self._log.read_text()

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def spooled_files(self):
        """The sizes of the nameless files that the server and its workers hold."""
        sizes = {}
        for process in (self.process, *self.children()):
            with suppress(OSError):
                for descriptor in Path(f"/proc/{process.pid}/fd").iterdir():
                    with suppress(OSError):  # closed just now
                        if (name := str(descriptor.readlink())).startswith(f"{self._scratch.name}/#"):
                            sizes[name] = descriptor.stat().st_size
        return list(sizes.values())

    def post(self, path, body, headers=None, **options):
        """Text and bytes go as CSV, and anything else as JSON."""
        if isinstance(body, str | bytes):
            headers = {"Content-Type": "text/csv"} | (headers or {})
            # As a file it goes in chunks. Given bytes, httpx copies the unsent rest after every write.
            content = io.BytesIO(body.encode() if isinstance(body, str) else body)
            return self.http.post(path, content=content, headers=headers, params=options)
        return self.http.post(path, json=body, headers=headers, params=options)

    def train(self, body, **options):
        response = self.post("/train", body, **options)
        assert response.status_code == 201, response.text
        return response.json()

    def predict(self, body, **options):
        response = self.post("/predict", body, **options)
        assert response.status_code == 200, response.text
        return response.json()
