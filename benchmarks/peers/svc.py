"""The least that an MLServer runtime can do to answer with a tuned RBF SVC's labels."""

import json
from pathlib import Path

import numpy as np
from mlserver import MLModel
from mlserver.codecs import NumpyCodec, StringCodec
from mlserver.types import InferenceResponse
from sklearn.svm import SVC


class Runtime(MLModel):
    async def load(self):
        tuned = json.loads(Path("svc.json").read_text())
        values = np.array(tuned["values"])
        self.centre, self.spread = values.mean(axis=0), values.std(axis=0)
        self.svc = SVC(**tuned["parameters"]).fit((values - self.centre) / self.spread, tuned["names"])
        return True

    async def predict(self, payload):
        labels = self.svc.predict((NumpyCodec.decode_input(payload.inputs[0]) - self.centre) / self.spread)
        outputs = [StringCodec.encode_output("label", labels.tolist(), use_bytes=False)]
        return InferenceResponse(model_name=self.name, outputs=outputs)
