"""A classifier with a ZipMap, as skl2onnx writes one, for the tests of the tools."""

import numpy as np
import onnx
from onnx import TensorProto, helper

from support import peer

LABELS = [7, -2, 30]
FEATURES = np.random.default_rng(0).uniform(-1, 1, (6, 4)).astype(np.float32)


def model(rows="N"):
    proto = onnx.parser.parse_model(f"""<ir_version: 9, opset_import: ["": 18, "ai.onnx.ml": 1]>
        classifier (float[{rows},4] x) => (int64[{rows}] label, float[] chance) {{
            label, scores = ai.onnx.ml.LinearClassifier<classlabels_ints = {LABELS},
                coefficients = [1., 0., 2., -1., 0., 3., -1., 1., -2., 1., 0., 0.],
                intercepts = [0.5, 0., 0.25], post_transform = "SOFTMAX">(x)
            chance = ai.onnx.ml.ZipMap<classlabels_int64s = {LABELS}>(scores)
        }}""")
    score = helper.make_tensor_type_proto(TensorProto.FLOAT, None)
    maps = helper.make_sequence_type_proto(helper.make_map_type_proto(TensorProto.INT64, score))
    proto.graph.output[1].type.CopyFrom(maps)
    return proto


def answers():
    """ONNX Runtime's for FEATURES: labels, maps, and the maps as a matrix in the model's order."""
    labels, maps = peer.run(model(), {"x": FEATURES})
    return labels, maps, np.float32([[row[label] for label in LABELS] for row in maps])
