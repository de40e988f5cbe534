"""Serving speed, start-up and memory beside the peers: python -m benchmarks.serve

Needs Linux, two cores and wrk. The first run installs the peers into environments of their own.
"""

import argparse
import compileall
import json
import os
import subprocess
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import httpx
import numpy as np

from benchmarks import tables
from benchmarks.contenders import SERVER_CORE, running
from benchmarks.post_train import clusters_csv, seconds_of
from tests.problems import three_clusters
from tests.samples import samples, scores_of
from tests.server import ROOT, Server

OTHER_CORE = 1
INFER = "/v2/models/insects/infer"
VALUES = three_clusters(334, seed=1)[0][:1000].round(3)


def named(count):
    return "/predict", {"samples": [{"wing_span": a, "weight": b} for a, b in VALUES[:count].tolist()]}


def tensor(values, outputs=("label", "scores"), **extra):
    given = {"name": "x", "shape": list(values.shape), "datatype": "FP64", "data": values.ravel().tolist()}
    return INFER, {**extra, "inputs": [given], "outputs": [{"name": name} for name in outputs]}


WORK = {
    "one row": {
        "Wingspan": named(1),
        "MLServer": tensor(VALUES[:1]),
        "MLServer, batching": tensor(VALUES[:1]),
        "hand-written": named(1),
        "bare ASGI": named(1),
    },
    "1,000 rows as a tensor": dict.fromkeys(("Wingspan", "MLServer"), tensor(VALUES, id="NEW-ID")),
    "1,000 named rows": {"Wingspan": named(1000), "hand-written": named(1000)},
}


def check_reply(reply, version):
    if "predictions" in reply:
        labels, scores = [row["label"] for row in reply["predictions"]], scores_of(reply)
    else:
        labels, scores = (output["data"] for output in reply["outputs"])
    theta = np.array(version["theta"])
    expected = VALUES[: len(labels)] @ theta[:-1] + theta[-1]
    np.testing.assert_allclose(np.reshape(scores, expected.shape), expected, atol=1e-9)
    assert labels == [version["classes"][best] for best in expected.argmax(axis=1)]


def check_labels(reply, folder):
    """The bees come in the file's order, and either model names most of them right."""
    labels = [each["label"] for each in reply.get("predictions", [])] or reply["outputs"][0]["data"]
    names = json.loads((folder / "svc.json").read_text())["names"]
    assert set(labels) <= set(names)
    assert len(labels) == 1 or np.mean(np.array(labels) == np.resize(names, len(labels))) > 0.5


def load(name, url, request, folder, seconds, core=OTHER_CORE):
    """Requests a second, and the 99th percentile in ms. Every reply must end as a checked one does."""
    path, body = request
    reply = httpx.post(url + path, json=body, trust_env=False).raise_for_status()
    if (folder / "svc.json").exists():
        check_labels(reply.json(), folder)
    elif name != "bare ASGI":
        check_reply(reply.json(), json.loads((folder / "version.json").read_text()))
    (folder / "body").write_text(json.dumps(body))
    # A batch rounds the last digit differently from a single row.
    (folder / "ending").write_bytes(reply.content[-4 if "batching" in name else -60 :])
    wrk = [
        "wrk",
        "-t1",
        "-c32",
        f"-d{seconds}s",
        "--timeout",
        "10s",
        "-s",
        Path(__file__).with_name("wrk.lua"),
    ]
    command = ["taskset", "-c", str(core), *wrk, url + path, "--", folder / "body", folder / "ending"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    rate, p99, failed = map(float, printed.splitlines()[-1].split())
    assert not failed, f"{name}: {failed:.0f} wrong or failed replies"
    return rate, p99


def compare_speed(works, folder, rounds, seconds, peers):
    for work, everyone in works.items():
        requests = {
            name: sent for name, sent in everyone.items() if name in ["Wingspan", *(peers or everyone)]
        }
        with ExitStack() as stack:
            urls = {
                name: stack.enter_context(running(name, folder, *requests[name])).url for name in requests
            }
            results = defaultdict(list)
            for duration in (1, *[seconds] * rounds):
                for name, request in requests.items():
                    results[name].append(load(name, urls[name], request, folder, duration))
        medians = {name: np.median(measured[1:], axis=0) for name, measured in results.items()}
        # A shared machine's speed drifts, so ratios are taken within each round.
        rates = {name: np.array(measured)[1:, 0] for name, measured in results.items()}
        print(f"\n{work:24} requests/s   p99 ms   Wingspan's ratio")
        for name, (rate, p99) in medians.items():
            print(f"{name:24} {rate:10,.0f} {p99:8.1f} {median(rates['Wingspan'] / rates[name]):10.2f}")


def compare_on_bees(data, folder, rounds, seconds):
    """Wingspan's default model, against the SVC that a grid search picks."""
    folder.mkdir()
    task, (values, names, _) = tables.tasks(data)["bees"], tables.read(data, "bees")
    with Server(folder / "store") as server:
        version = server.train(
            (data / task["file"]).read_bytes(), features=task["features"], label=task["label"]
        )
    print(f"\nthe bees: {version['options']['basis']} basis, {len(version['terms'])} terms")
    tuned = {
        "values": values.tolist(),
        "names": names.tolist(),
        "parameters": tables.rbf_parameters(values, names),
    }
    (folder / "svc.json").write_text(json.dumps(tuned))
    one = "/predict", {"samples": [dict(zip(task["features"], values[0].tolist(), strict=True))]}
    many = tensor(np.resize(values, (1000, 2)), ["label"], id="NEW-ID")
    works = {
        "one bee": {"Wingspan": one, "MLServer, SVC": tensor(values[:1], ["label"])},
        "1,000 bees as a tensor": dict.fromkeys(("Wingspan", "MLServer, SVC"), many),
    }
    compare_speed(works, folder, rounds, seconds, None)


def compare_start(folder, rounds):
    results = defaultdict(list)
    for _ in range(rounds):
        for name in ("Wingspan", "MLServer"):
            request = WORK["one row"][name]
            with running(name, folder, *request) as server:
                load(name, server.url, request, folder, 1)
                family = [server.process, *server.process.children(recursive=True)]
                memory = sum(process.memory_info().rss for process in family) / 1e6
                results[name].append((server.seconds_to_first_answer, memory))
    ours, theirs = (np.median(measured, axis=0) for measured in results.values())
    print(f"\nto first prediction: {ours[0]:.2f} s, MLServer {theirs[0]:.2f} s ({ours[0] / theirs[0]:.2f})")
    print(f"memory: {ours[1]:.0f} MB, MLServer {theirs[1]:.0f} MB ({ours[1] / theirs[1]:.2f})")


def compare_while_training(folder, rounds, seconds):
    """The server and wrk share one core, so that the other is the training's alone."""
    table, request = clusters_csv(1_000_000), named(1)
    with running("Wingspan", folder, *request) as server, ThreadPoolExecutor(1) as thread:

        def train():
            upload = {"content": table, "headers": {"Content-Type": "text/csv"}, "trust_env": False}
            httpx.post(f"{server.url}/train?model=large", timeout=120, **upload).raise_for_status()

        def predict():
            return load("Wingspan", server.url, request, folder, seconds, SERVER_CORE)[1]

        train()
        for worker in server.process.children():
            for task in worker.threads():
                os.sched_setaffinity(task.id, {OTHER_CORE})
        idle, busy, trainings = [], [], []
        for _ in range(rounds):
            idle.append(predict())
            predicting = thread.submit(predict)
            while not predicting.done():
                took = seconds_of(train)
                if not predicting.done():
                    trainings.append(took)
            busy.append(predicting.result())
        unhindered = seconds_of(train)
    alone, beside = median(idle), median(busy)
    print(
        f"\np99 alone {alone:.1f} ms, beside 1,000,000-row trainings {beside:.1f} ms ({beside / alone:.2f})"
    )
    print(f"a training takes {unhindered:.2f} s alone, and {median(trainings):.2f} s beside the predictions")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--seconds", type=int, default=3)
    parser.add_argument("--only", choices=["speed", "bees", "start", "training"])
    parser.add_argument("--peers", nargs="+", help="compare speed with only these, such as MLServer")
    parser.add_argument("--data", type=Path, help="the folder of real tables, for the bees")
    arguments = parser.parse_args()
    for package in ("app", "wingspan"):
        compileall.compile_dir(ROOT / package, quiet=1)  # as installing it does, and did for the peers
    os.sched_setaffinity(0, {OTHER_CORE})
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with Server(folder / "store") as server:
            (folder / "version.json").write_text(json.dumps(server.train(samples(300))))
        if arguments.only in (None, "speed"):
            compare_speed(WORK, folder, arguments.rounds, arguments.seconds, arguments.peers)
        if arguments.only in (None, "bees") and arguments.data:
            compare_on_bees(arguments.data, folder / "bees", arguments.rounds, arguments.seconds)
        if arguments.only in (None, "start"):
            compare_start(folder, arguments.rounds)
        if arguments.only in (None, "training"):
            compare_while_training(folder, arguments.rounds, arguments.seconds)


if __name__ == "__main__":
    main()
