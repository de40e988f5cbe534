"""Installing and starting Wingspan and its peers, each on one core and on loopback."""

import json
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import httpx
import psutil

from tests.server import ROOT, clean_environment

SERVER_CORE = 0
PEERS = Path(__file__).with_name("peers")
REQUIREMENTS = {
    "mlserver": ["mlserver==1.7.1", "uvloop==0.21.0", "httptools", "orjson", "scikit-learn"],
    "handwritten": ["fastapi", "uvicorn[standard]", "scikit-learn"],
}
NO_TELEMETRY = {"OTEL_SDK_DISABLED": "true", "DO_NOT_TRACK": "1"}


class Running(NamedTuple):
    url: str
    process: psutil.Process
    seconds_to_first_answer: float


def peer_programs(name):
    folder = ROOT / f".venv-{name}"
    installed, wanted = folder / "installed", " ".join(REQUIREMENTS[name])
    if not installed.exists() or installed.read_text() != wanted:
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", "uv"], check=True)
        # Older pips give up on MLServer's dependencies.
        install = [folder / "bin/uv", "pip", "install", "--quiet", "--compile-bytecode", "--python", folder]
        subprocess.run([*install, *REQUIREMENTS[name]], check=True)
        installed.write_text(wanted)
    return folder / "bin"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def command_for(name, folder, port):
    """`folder` holds Wingspan's store, and the peers' model as version.json or svc.json."""
    address = ["--host", "127.0.0.1", "--port", str(port)]
    quiet = ["--app-dir", PEERS, "--no-access-log", "--no-server-header", "--log-level", "warning"]
    if name == "Wingspan":
        # Like the peers, from an environment that holds only what it needs.
        subprocess.run([sys.executable, ROOT / "scripts/environment.py", "serve"], check=True)
        return [ROOT / ".venv-serve/bin/wingspan", "serve", "--store", folder / "store", *address]
    if name == "bare ASGI":
        return [sys.executable, "-m", "uvicorn", "bare:app", "--lifespan", "off", *quiet, *address]
    if name == "hand-written":
        return [peer_programs("handwritten") / "uvicorn", "handwritten:app", *quiet, *address]

    settings = {"host": "127.0.0.1", "http_port": port, "grpc_port": free_port(), "parallel_workers": 0}
    settings |= {"debug": False, "metrics_endpoint": None, "gzip_enabled": False}
    model = {"name": "insects", "implementation": "runtime.Runtime"}
    if name == "MLServer, batching":
        model |= {"max_batch_size": 32, "max_batch_time": 0.005}
    repository = folder / f"mlserver-{port}"
    repository.mkdir()
    shutil.copy(PEERS / ("svc.py" if name == "MLServer, SVC" else "runtime.py"), repository / "runtime.py")
    (repository / "settings.json").write_text(json.dumps(settings))
    (repository / "model-settings.json").write_text(json.dumps(model))
    return [peer_programs("mlserver") / "mlserver", "start", repository]


@contextmanager
def running(name, folder, path, body):
    """Starts a contender, and waits for its first answer to `body` at `path`."""
    port = free_port()
    command = ["taskset", "-c", str(SERVER_CORE), *command_for(name, folder, port)]
    url, log = f"http://127.0.0.1:{port}", folder / f"{port}.log"
    with httpx.Client(base_url=url, trust_env=False) as http, log.open("wb") as output:
        started = time.perf_counter()
        environment = clean_environment(**NO_TELEMETRY)
        process = psutil.Popen(command, cwd=folder, env=environment, stdout=output, stderr=output)
        try:
            while not _answers(http, path, body):
                assert process.poll() is None and time.perf_counter() < started + 60, log.read_text()
                time.sleep(0.01)
            yield Running(url, process, time.perf_counter() - started)
        finally:
            process.terminate()
            process.wait(30)


def _answers(http, path, body):
    with suppress(httpx.TransportError):
        return http.post(path, json=body).status_code == 200
    return False
