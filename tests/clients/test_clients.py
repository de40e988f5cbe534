"""Each client trains, predicts and gets a refusal of a large upload, directly and through nginx."""

import json
import subprocess
import urllib.error
import urllib.request
from itertools import chain
from pathlib import Path

import pytest

from tests.needs import need_program
from tests.nginx import nginx
from tests.samples import BUTTERFLY, as_csv, samples
from tests.server import Server

KEY = "made-up-key"


@pytest.fixture(scope="module")
def addresses(tmp_path_factory):
    with (
        Server(tmp_path_factory.mktemp("store"), api_key=KEY, root_path="/svm") as server,
        nginx(server, tmp_path_factory.mktemp("nginx")) as proxied,
    ):
        yield {"directly": server.url, "through nginx": proxied}


def program(name, source):
    def post(calls):
        need_program({"java": "javac"}.get(name, name))  # a source file needs the compiler
        command = [need_program(name), Path(__file__).with_name(source), KEY, *chain(*calls)]
        return subprocess.check_output(command, timeout=120).splitlines()

    return post


def curl(*flags):
    def post(calls):
        common = ["curl", "-sS", "--noproxy", "*", "-H", f"Authorization: Bearer {KEY}"]
        return [
            subprocess.check_output([*common, *(flag.format(file) for flag in flags), url], timeout=120)
            for url, file in calls
        ]

    return post


def with_urllib(calls):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    headers = {"Content-Type": "text/csv", "Authorization": f"Bearer {KEY}"}
    for url, file in calls:
        try:
            reply = opener.open(urllib.request.Request(url, file.read_bytes(), headers))
        except urllib.error.HTTPError as refusal:
            reply = refusal
        with reply:
            yield reply.read()


CLIENTS = {
    "java": program("java", "Post.java"),
    "node": program("node", "post.mjs"),
    "urllib": with_urllib,
    "curl --http2": curl("--http2", "-H", "Content-Type: text/csv", "--data-binary", "@{}"),
    "curl -F": curl("-F", "file=@{}"),
}


@pytest.mark.parametrize("way", ["directly", "through nginx"])
@pytest.mark.parametrize("client", CLIENTS)
def test_a_session(addresses, way, client, model, tmp_path):
    bodies = as_csv(samples()), as_csv([BUTTERFLY]), as_csv(samples(100)) * 1000
    paths = f"train?model={model}", f"predict?model={model}", "predict?model=absent"
    files = [tmp_path / f"{number}.csv" for number in range(3)]
    for file, body in zip(files, bodies, strict=True):
        file.write_text(body)
    calls = [(f"{addresses[way]}/{path}", file) for path, file in zip(paths, files, strict=True)]
    version, answers, refusal = map(json.loads, CLIENTS[client](calls))
    assert version["data"]["rows"] == 90
    assert answers["predictions"][0]["label"] == "Butterfly"
    assert refusal["status"] == 404
