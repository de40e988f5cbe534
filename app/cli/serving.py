"""The commands that work on the store itself: `serve` and `check`.

They import the server's parts as they run, so that the other commands start without those.
"""

import os
import socket
import sys
import tempfile
import threading
import time
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated

import typer
from pydantic import ValidationError

from wingspan.errors import Damaged, InvalidInput, Unavailable

if TYPE_CHECKING:
    from app.settings import Settings

# How long requests under way may go on after a stop signal. Docker kills after 10 s.
GRACE_SECONDS = 5
SHARED_MEMORY = "/dev/shm"
OPEN_FILES = 10_240  # the most that macOS allows; shells often start with 256 or 1,024

Store = Annotated[str | None, typer.Option(help="A folder, or s3://bucket/prefix. [default: ./model_store]")]


def serve(
    host: Annotated[str | None, typer.Option(help="The address to listen on. [default: 127.0.0.1]")] = None,
    port: Annotated[int | None, typer.Option(help="0 picks a free one. [default: 8000]")] = None,
    store: Store = None,
    workers: Annotated[int | None, typer.Option(help="Serving processes. [default: 1]")] = None,
    demo: Annotated[bool | None, typer.Option(help="Train 'insects' on synthetic data, if absent.")] = None,
    root_path: Annotated[str | None, typer.Option(help="The prefix that a proxy strips.")] = None,
) -> None:
    """Start the service. Every flag is also a WINGSPAN_* environment variable."""
    if sys.platform == "win32":
        raise Unavailable(
            "The server needs Linux or macOS. Run it in WSL or with `docker compose up`; "
            "the other commands can then reach it from here."
        )
    import uvicorn

    from app.api.access import HOW_TO_OPEN, Access, is_loopback
    from app.cli.supervisor import Supervisor
    from app.store import open_store

    settings = _settings(host=host, port=port, store=store, workers=workers, demo=demo, root_path=root_path)
    if Access(settings).local_only and not is_loopback(settings.host):
        raise InvalidInput(f"Will not listen on {settings.host} with no key set. {HOW_TO_OPEN}")
    open_store(settings.store).close()  # a bad store fails here in one line, and not once in each worker

    _allow_open_files()
    config = uvicorn.Config(
        "app.main:app",
        host=settings.host,
        port=settings.port,
        workers=settings.workers,
        root_path=settings.root_path,
        lifespan="on",
        ws="none",
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=False,  # nothing depends on a forwarded address
        timeout_graceful_shutdown=GRACE_SECONDS,
        timeout_keep_alive=settings.keep_alive_seconds,
        http="app.connections:Connection",
    )
    with ExitStack() as stack:
        listener = stack.enter_context(_bound(settings.host, settings.port))
        threading.Thread(target=_announce, args=(listener.getsockname(), settings), daemon=True).start()
        if settings.workers > 1:
            # The metrics are mapped files, and on a full disk a write to one would kill its process.
            folder = SHARED_MEMORY if os.access(SHARED_MEMORY, os.W_OK) else None
            shared = stack.enter_context(tempfile.TemporaryDirectory(prefix="wingspan-metrics-", dir=folder))
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = shared
            supervisor = Supervisor(config, sockets=[listener])
            supervisor.run()
            if supervisor.failed:
                raise Unavailable("No serving process could start. The cause is in the lines above.")
        else:
            uvicorn.Server(config).run(sockets=[listener])


def check(store: Store = None) -> None:
    """Verify every version in a store, and name what is damaged. Changes nothing."""
    from app.store import check_store

    report = check_store(_settings(store=store).store)
    for line in (*report.problems, *report.notes):
        print(line)
    if report.problems:
        raise Damaged(f"Checked {report.versions} versions and found {len(report.problems)} problems.")
    print(f"Checked {report.versions} versions: the store is sound.")


def _settings(**flags: object) -> "Settings":
    """Flags go through the environment, which is how they reach every worker."""
    from app.settings import Settings

    for name, flag in flags.items():
        if flag is not None:
            os.environ[f"WINGSPAN_{name.upper()}"] = str(flag)
    try:
        return Settings()
    except ValidationError as error:
        first = error.errors()[0]
        raise InvalidInput(f"WINGSPAN_{str(first['loc'][0]).upper()}: {first['msg']}.") from None


def _allow_open_files() -> None:
    import resource  # which Windows lacks

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    most = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, most), hard))


def _bound(host: str, port: int) -> socket.socket:
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise Unavailable(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Try another --port."
        ) from None
    return listener


def _announce(address: tuple[str, int], settings: "Settings") -> None:
    """Prints where to go, once the server takes connections."""
    host, port = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address[0], address[0]), address[1]
    while True:
        try:
            socket.create_connection((host, port)).close()
            break
        except OSError:
            time.sleep(0.02)
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    lines = [f"Wingspan is serving at {url} (API docs: {url}/docs)"]
    if settings.demo:
        key = "WINGSPAN_API_KEY" if settings.api_key else "WINGSPAN_READ_KEY" if settings.read_key else None
        authorization = f' -H "Authorization: Bearer ${key}"' if key else ""
        sample = """-H 'Content-Type: application/json' -d '{"wing_span": 5.1, "weight": 0.42}'"""
        lines.append(f"Try: curl {url}/predict{authorization} {sample}")
    print("\n".join(lines), flush=True)
