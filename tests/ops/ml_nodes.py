"""Nodes of ai.onnx.ml, held to ONNX Runtime's results."""

import numpy as np
from fused_nodes import assert_all_close, normal
from scipy import special

from support import graphs, peer, phasor, texts

TYPES = [np.float32, np.float64, np.int32, np.int64]
TRANSFORMS = ["NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO"]
LABELS = [7, -2, 2**40, 0, 3]


def listed(*shape, seed=0):
    """Random values for an attribute."""
    return normal(*shape, seed=seed).ravel().tolist()


def model_of(op, x, *more, opset=1, **attributes):
    outputs = 2 if op.endswith("Classifier") else 1
    return graphs.node_model(
        op, [x, *more], domain="ai.onnx.ml", opset=opset, outputs=outputs, **attributes
    )


def ours(op, x, *more, **attributes):
    return phasor.run(*model_of(op, x, *more, **attributes))


def theirs(op, x, *more, **attributes):
    return peer.run(*model_of(op, x, *more, **attributes))


def assert_same(got, want):
    """Integers must be equal, however large."""
    assert_all_close(got, want)
    for mine, wanted in zip(got, want, strict=True):
        if wanted.dtype.kind == "i":
            np.testing.assert_array_equal(mine, wanted)


def compare(op, x, *more, **attributes):
    assert_same(ours(op, x, *more, **attributes), theirs(op, x, *more, **attributes))


def compare_batches(op, x, **attributes):
    """One session takes all of x, fewer rows, one, none, and a vector, which is one row."""
    model, feeds = model_of(op, x, **attributes)
    session, want = phasor.Session(model), peer.run(model, feeds)
    for rows in [len(x), 3, 1, 0]:
        assert_same(session.run([x[:rows]]), [y[:rows] for y in want])
    assert_same(session.run([x[0]]), [y[:1] for y in want])


def transformed(scores, transform):
    """As the specification has it, for scores that are not zero."""
    if transform == "NONE":
        return scores
    return special.expit(scores) if transform == "LOGISTIC" else special.softmax(scores, axis=1)


def failure(op, x, *more, code=phasor.INVALID_ARGUMENT, **attributes):
    """The message, which must name the node."""
    model, feeds = model_of(op, x, *more, **attributes)
    model.graph.node[0].name = "culprit"
    message = texts.refusal(model, code, feeds)
    assert op in message and "'culprit'" in message
    return message
