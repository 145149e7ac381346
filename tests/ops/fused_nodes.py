"""Nodes of com.microsoft, held to ONNX Runtime's results."""

import numpy as np

from support import graphs, peer, phasor, texts

DOMAIN = {"domain": "com.microsoft", "opset": 1}


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32)


def int32s(*values):
    return np.array(values, np.int32)


def compare(op, inputs, **arguments):
    peer.compare_node(op, inputs, **DOMAIN, **arguments)


def outputs_of(op, inputs, **arguments):
    return phasor.run(*graphs.node_model(op, inputs, **DOMAIN, **arguments))


def assert_close(got, want):
    np.testing.assert_allclose(got, want, rtol=1e-5, atol=1e-5, strict=True)


def assert_all_close(got, want):
    for ours, theirs in zip(got, want, strict=True):
        assert_close(ours, theirs)


def failure(op, inputs, code=phasor.INVALID_ARGUMENT, **arguments):
    """The message, which must name the node."""
    model, feeds = graphs.node_model(op, inputs, **DOMAIN, **arguments)
    model.graph.node[0].name = "culprit"
    message = texts.refusal(model, code, feeds)
    assert op in message and "'culprit'" in message
    return message
