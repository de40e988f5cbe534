"""A client that openapi-python-client makes from the server's own document."""

import json
import subprocess

from tests.samples import BUTTERFLY, samples
from tests.server import ROOT

PROGRAMS = ROOT / ".venv-generator/bin"  # made by scripts/test
SESSION = """
import io, json, sys
from generated import Client
from generated.api.models_and_versions import loss
from generated.api.train_and_predict import predict, train
from generated.models import FileForm, Sample, Samples
from generated.types import File

url, model, rows, specimen = json.load(sys.stdin)
client = Client(url, httpx_args={"trust_env": False})
version = train.sync(client=client, body=Samples([Sample(**row) for row in rows]), model=model, folds=3)
(answer,) = predict.sync(client=client, body=Samples([Sample(**specimen)]), model=model).predictions
form = FileForm(File(io.BytesIO(b"wing_span,weight\\n-1,-1.2"), "specimens.csv"))
assert predict.sync(client=client, body=form, model=model).predictions[0].scores == answer.scores
history = loss.sync(client=client, model=model).history
refusal = predict.sync(client=client, body=Samples([Sample(**specimen)]), model=model, version=9)
print(json.dumps([version.theta, answer.label, answer.scores["Beetle"], history[-1].loss, refusal.status]))
"""


def test_it_trains_predicts_and_reads_the_loss(server, model, tmp_path):
    (tmp_path / "openapi.json").write_bytes(server.http.get("/openapi.json").content)
    generate = ["generate", "--path", "openapi.json", "--meta", "none", "--output-path", "generated"]
    subprocess.run([PROGRAMS / "openapi-python-client", *generate], cwd=tmp_path, check=True)

    given = json.dumps([server.url, model, samples(), BUTTERFLY])
    printed = subprocess.check_output(
        [PROGRAMS / "python", "-c", SESSION], input=given, text=True, cwd=tmp_path
    )

    version = server.http.get(f"/models/{model}/versions/1").json()
    score = server.predict(BUTTERFLY, model=model)["predictions"][0]["scores"]["Beetle"]
    assert json.loads(printed) == [version["theta"], "Butterfly", score, version["loss"], 404]
    assert version["options"]["folds"] == 3
