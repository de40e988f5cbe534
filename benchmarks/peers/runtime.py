"""The least that an MLServer runtime can do to answer with labels and scores."""

import json
from pathlib import Path

import numpy as np
from mlserver import MLModel
from mlserver.codecs import NumpyCodec, StringCodec
from mlserver.types import InferenceResponse


class Runtime(MLModel):
    async def load(self):
        version = json.loads(Path("version.json").read_text())
        self.classes, self.theta = np.array(version["classes"]), np.array(version["theta"])
        return True

    async def predict(self, payload):
        scores = NumpyCodec.decode_input(payload.inputs[0]) @ self.theta[:-1] + self.theta[-1]
        labels = self.classes[scores.argmax(axis=1)].tolist()
        outputs = [
            StringCodec.encode_output("label", labels, use_bytes=False),
            NumpyCodec.encode_output("scores", scores),
        ]
        return InferenceResponse(model_name=self.name, outputs=outputs)
