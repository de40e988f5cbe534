"""A real S3 server for tests: SeaweedFS, on loopback alone."""

import json
import os
import secrets
import socket
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import pytest
from obstore.exceptions import BaseError
from obstore.store import S3Store

from tests.needs import need_program

ACCESS_KEY, READ_ONLY_KEY, SECRET_KEY = "synthetic-writer", "synthetic-reader", "synthetic-secret"
BUCKET = "models"
PORT_FLAGS = [f"-{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]


class S3Server:
    """It can be stopped and started again, on the same port and with the same data."""

    def __init__(self, folder: Path) -> None:
        self.program = need_program("weed")
        self.folder = folder
        self.ports = dict(zip(PORT_FLAGS, _free_ports(len(PORT_FLAGS)), strict=True))
        self.endpoint = f"http://127.0.0.1:{self.ports['-s3.port']}"
        # With static keys and an endpoint, a client looks for no credentials and no other address.
        self.environment = {
            "AWS_ENDPOINT_URL_S3": self.endpoint,
            "AWS_ALLOW_HTTP": "true",
            "AWS_ACCESS_KEY_ID": ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
            "AWS_REGION": "us-east-1",
            "NO_PROXY": "127.0.0.1",
        }
        self.process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def new_location(self) -> str:
        return f"s3://{BUCKET}/{secrets.token_hex(6)}/store"

    def use(self, monkeypatch: pytest.MonkeyPatch) -> None:
        """Point this process and its children at the server, and hide any real AWS settings."""
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            monkeypatch.delenv(name)
        for name, value in self.environment.items():
            monkeypatch.setenv(name, value)

    def start(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        identities = [
            {"name": key, "credentials": [{"accessKey": key, "secretKey": SECRET_KEY}], "actions": actions}
            for key, actions in [(ACCESS_KEY, ["Admin"]), (READ_ONLY_KEY, ["Read", "List"])]
        ]
        (self.folder / "keys.json").write_text(json.dumps({"identities": identities}))
        options = """
            -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.peers=none
            -master.volumeSizeLimitMB=64 -volume.max=64 -volume.minFreeSpace=0 -volume.preStopSeconds=0
            -filer -filer.localSocket=filer.sock
            -s3 -s3.config=keys.json -s3.port.iceberg=0 -s3.localSocket=s3.sock
        """.split()  # noqa: SIM905
        ports = [f"{flag}={port}" for flag, port in self.ports.items()]
        with (self.folder / "weed.log").open("ab") as log:
            self.process = subprocess.Popen(
                [self.program, "server", *options, *ports], cwd=self.folder, stdout=log, stderr=log, env={}
            )
        try:
            self._wait_until_it_stores()
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None
            for flag, port in self.ports.items():  # SeaweedFS has no option to put these elsewhere
                Path(f"/tmp/seaweedfs-{flag[1:].partition('.')[0]}-grpc-{port}.sock").unlink(missing_ok=True)

    def _wait_until_it_stores(self) -> None:
        with pytest.MonkeyPatch.context() as monkeypatch:
            self.use(monkeypatch)
            client = S3Store(BUCKET, retry_config={"max_retries": 0})
        deadline = time.monotonic() + 90
        while self.process and self.process.poll() is None and time.monotonic() < deadline:
            try:
                client.put("ready", b"ready")  # SeaweedFS makes the bucket on an administrator's first put
                client.get("ready").bytes()
                return
            except (BaseError, OSError):
                time.sleep(0.1)
        raise RuntimeError("SeaweedFS did not start:\n" + (self.folder / "weed.log").read_text()[-2000:])


def _free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]
