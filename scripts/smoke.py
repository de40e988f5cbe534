"""Helps the packaging checks, with only Python itself.

smoke.py port           print a free port
smoke.py train PORT     wait for the server there, train on synthetic rows, and predict
smoke.py predict PORT   wait for it, and predict with the model that it already has
"""

import json
import socket
import sys
import time
import urllib.request

SAMPLES = [
    {"wing_span": span + step / 10, "weight": weight + step / 100, "label": label}
    for label, span, weight in [("Beetle", 2, 1.5), ("Butterfly", 6, 0.3)]
    for step in range(10)
]


def call(port: str, path: str, body: object = None) -> bytes:
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(
        f"http://127.0.0.1:{port}{path}", data, {"Content-Type": "application/json"}
    )
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=120) as reply:
        return reply.read()


def wait_for(port: str) -> None:
    for _ in range(300):
        try:
            call(port, "/ready")
            return
        except OSError:
            time.sleep(0.2)
    sys.exit("The server did not become ready.")


def main(action: str, port: str = "") -> None:
    if action == "port":
        with socket.create_server(("127.0.0.1", 0)) as free:
            print(free.getsockname()[1])
        return
    wait_for(port)
    if action == "train":
        call(port, "/train", SAMPLES)
    reply = json.loads(call(port, "/predict", {"wing_span": 6.2, "weight": 0.3}))
    if (reply["version"], reply["predictions"][0]["label"]) != (1, "Butterfly"):
        sys.exit(f"Expected a Butterfly from version 1, and got {reply}")
    for page in ("/", "/docs"):  # these need files that are not Python
        call(port, page)


if __name__ == "__main__":
    main(*sys.argv[1:])
