import subprocess

from tests.samples import samples
from tests.server import Server


def test_the_demo_is_marked_trained_once_and_gives_way(tmp_path):
    with Server(tmp_path, demo=True, workers=2) as server:
        curl = server.log.partition("Try: ")[2].splitlines()[0]
        printed = subprocess.run(curl, shell=True, capture_output=True, text=True, check=True).stdout
        assert '"synthetic":true' in printed and '"label":"Butterfly"' in printed
        server.stop()
        server.start()
        (entry,) = server.http.get("/models/insects/versions").json()["versions"]
        assert entry["synthetic"] and entry["accuracy"] > 0.9

        real = server.train(samples(), features="weight")
        assert real["live"] and not real["synthetic"]
        assert server.predict({"weight": 1})["synthetic"] is False


def test_the_server_starts_though_the_demo_cannot_be_trained(tmp_path):
    with Server(tmp_path, demo=True, max_rows=500) as server:
        assert "demo_failed" in server.log and "WINGSPAN_MAX_ROWS" in server.log
        assert server.train(samples())["version"] == 1
