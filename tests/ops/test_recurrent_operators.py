"""RNN, GRU and LSTM against ONNX Runtime. ONNX's own reference ignores most of their options."""

import numpy as np
import pytest

from support import graphs, peer, phasor

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
CELLS = [("RNN", {}), ("GRU", {}), ("GRU", {"linear_before_reset": 1}), ("LSTM", {})]
DIRECTIONS = ["forward", "reverse", "bidirectional"]


def operands(op, direction="forward", *, steps=5, batch=3, size=7, hidden=11):
    rng = np.random.default_rng(1)
    d, gates = 2 if direction == "bidirectional" else 1, GATES[op] * hidden
    shapes = [(steps, batch, size), (d, gates, size), (d, gates, hidden), (d, 2 * gates), None]
    shapes += [(d, batch, hidden)] * (2 if op == "LSTM" else 1)
    return [shape and rng.uniform(-0.6, 0.6, shape).astype(np.float32) for shape in shapes]


def layer(op, inputs, *, opset=14, constant=(1, 2, 3), **attributes):
    attributes.setdefault("hidden_size", inputs[2].shape[-1])
    outputs = 3 if op == "LSTM" else 2
    return graphs.node_model(
        op, inputs, opset=opset, outputs=outputs, constant=constant, **attributes
    )


def assert_close(got, want, tolerance=1e-5):
    for ours, theirs in zip(got, want, strict=True):
        assert ours.shape == theirs.shape
        np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance)


def compare(op, inputs, **arguments):
    model, feeds = layer(op, inputs, **arguments)
    assert_close(phasor.run(model, feeds), peer.run(model, feeds))


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize(("op", "options"), CELLS)
def test_directions_lengths_and_omitted_inputs(op, options, direction):
    inputs = operands(op, direction)
    compare(op, inputs, direction=direction, **options)
    compare(op, inputs, direction=direction, constant=(), opset=7, **options)
    compare(op, inputs[:3], direction=direction, opset=22, **options)
    compare(op, inputs, direction=direction, clip=0.4, **options)
    for lengths in [2, 5, 1], [3, 0, 4]:
        inputs[4] = np.array(lengths, np.int32)
        compare(op, inputs, direction=direction, **options)


@pytest.mark.parametrize("input_forget", [0, 1])
def test_peepholes(input_forget):
    peepholes = np.linspace(-1, 1, 66, dtype=np.float32).reshape(2, 33)
    inputs = [*operands("LSTM", "bidirectional"), peepholes]
    compare("LSTM", inputs, direction="bidirectional", input_forget=input_forget)


@pytest.mark.parametrize(
    ("op", "names", "alphas", "betas"),
    [
        ("RNN", "Relu Softsign", None, None),
        ("RNN", "LeakyRelu Elu", [0.3, 0.7], None),
        ("GRU", "HardSigmoid Softsign Sigmoid LeakyRelu", None, None),
        ("GRU", "Sigmoid ScaledTanh HardSigmoid Elu", [0.9, 0.3, 0.6], [1.2, 0.4]),
        ("LSTM", "HardSigmoid Affine Tanh Sigmoid Softplus Relu", [0.25, 0.5], [0.5, 0.1]),
        ("LSTM", "Sigmoid ThresholdedRelu Tanh Sigmoid Tanh Softsign", [0.1], None),
    ],
)
def test_activations(op, names, alphas, betas):
    options = {"activations": names.split(), "activation_alpha": alphas, "activation_beta": betas}
    compare(op, operands(op, "bidirectional"), direction="bidirectional", **options)


@pytest.mark.parametrize("batch", [1, 3])
@pytest.mark.parametrize(("op", "options"), CELLS)
def test_batch_first_layout(op, options, batch):
    options = {**options, "direction": "bidirectional"}
    inputs = operands(op, "bidirectional", batch=batch)
    y, *states = peer.run(*layer(op, inputs, **options))
    for i in 0, *range(5, len(inputs)):
        inputs[i] = inputs[i].transpose(1, 0, 2).copy()
    want = [y.transpose(2, 0, 1, 3), *(state.transpose(1, 0, 2) for state in states)]
    assert_close(phasor.run(*layer(op, inputs, layout=1, **options)), want)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-5), (np.float16, 1e-3)])
def test_other_types(dtype, tolerance):
    inputs = [x if x is None else x.astype(dtype) for x in operands("LSTM")]
    got = phasor.run(*layer("LSTM", inputs))
    assert all(y.dtype == dtype for y in got)
    single = [x if x is None else x.astype(np.float32) for x in inputs]
    assert_close(got, peer.run(*layer("LSTM", single)), tolerance)


@pytest.mark.parametrize("kept", range(3))
def test_one_output_alone(kept):
    model, feeds = layer("LSTM", operands("LSTM"))
    want = peer.run(model, feeds)[kept]
    for i in {2, 1, 0} - {kept}:
        model.graph.node[0].output[i] = ""
    del model.graph.output[kept + 1 :], model.graph.output[:kept]
    assert_close(phasor.run(model, feeds), [want])


def test_no_steps():
    y, last_h = phasor.run(*layer("GRU", operands("GRU", steps=0)[:3]))
    assert y.shape == (0, 1, 3, 11)
    np.testing.assert_array_equal(last_h, np.zeros((1, 3, 11)))


@pytest.mark.parametrize(
    ("replaced", "attributes", "message"),
    [
        ({1: np.zeros((1, 33, 6), np.float32)}, {}, r"W has shape \[1,33,6\].*\[1,33,7\]"),
        ({4: np.array([1, 6, 1], np.int32)}, {}, "sequence 1 has length 6"),
        ({5: np.zeros((1, 3, 11))}, {}, "float64"),
        ({}, {"hidden_size": 2**62}, "'hidden_size' is 4611686018427387904"),
        ({}, {"direction": "bidirectional"}, r"must have shape \[2,33,11\]"),
        ({}, {"activations": ["Sigmoid", "Swish"]}, "set to 'Swish'"),
        ({}, {"activations": ["Sigmoid"]}, "has 1 names, but must have 2"),
        ({}, {"layout": 2}, "'layout' set to '2'"),
        ({}, {"clip": -1.0}, "'clip' is -1"),
    ],
)
def test_errors(replaced, attributes, message):
    inputs = [replaced.get(i, x) for i, x in enumerate(operands("GRU"))]
    with pytest.raises(phasor.Error, match=message):
        phasor.run(*layer("GRU", inputs, **attributes))
