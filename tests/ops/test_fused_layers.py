"""The convolutions, products, activations and normalisations of ONNX Runtime's optimiser."""

import itertools

import numpy as np
import pytest
from fused_nodes import DOMAIN, assert_close, compare, failure, int32s, normal, outputs_of

from support import graphs, peer, phasor

SIGNAL, FILTERS = normal(2, 4, 11), normal(6, 4, 3)


@pytest.mark.parametrize(
    ("activation", "parameters"),
    [
        (None, None),
        ("Relu", None),
        ("Tanh", None),
        ("Sigmoid", None),
        ("LeakyRelu", [0.3]),
        ("Clip", [-0.5, 2.0]),
        ("HardSigmoid", [0.3, 0.4]),
    ],
)
def test_conv_adds_a_residual_and_then_activates(activation, parameters):
    for bias, residual in itertools.product([None, normal(6)], [None, normal(2, 6, 9)]):
        inputs = [SIGNAL, FILTERS, bias, residual]
        compare("FusedConv", inputs, activation=activation, activation_params=parameters)


@pytest.mark.parametrize(
    ("x", "w", "attributes"),
    [
        ((2, 4, 19), (6, 2, 3), {"group": 2, "dilations": [2], "pads": [4, 0]}),
        ((1, 3, 9, 8), (5, 3, 3, 2), {"strides": [2, 1], "auto_pad": "SAME_UPPER"}),
        ((1, 3, 9, 8), (3, 1, 3, 3), {"group": 3, "kernel_shape": [3, 3], "pads": [1, 0, 2, 1]}),
        ((1, 2, 4, 5, 6), (2, 2, 2, 2, 2), {"auto_pad": "VALID"}),
    ],
)
def test_conv_takes_the_windows_of_conv(x, w, attributes):
    inputs = [normal(*x), normal(*w), normal(w[0])]
    compare("FusedConv", inputs, constant=[1, 2], activation="Relu", **attributes)


@pytest.mark.parametrize(
    ("activation", "parameters"),
    [
        *((name, {}) for name in ["Relu", "Tanh", "Sigmoid", "Softplus", "Softsign"]),
        *((name, {"alpha": 0.3}) for name in ["LeakyRelu", "Elu", "ThresholdedRelu", "Celu"]),
        ("Selu", {"alpha": 1.5, "gamma": 0.7}),
        *(
            (name, {"alpha": 0.3, "beta": 0.6})
            for name in ["HardSigmoid", "ScaledTanh", "ParametricSoftplus"]
        ),
    ],
)
def test_gemm_activations(activation, parameters):
    named = {f"activation_{name}": value for name, value in parameters.items()}
    compare("FusedGemm", [normal(5, 7), normal(7, 6), normal(6)], activation=activation, **named)


@pytest.mark.parametrize("c", [None, normal(5, 1), normal(5, 6)])
def test_gemm_keeps_its_own_alpha_and_beta(c):
    attributes = {"transA": 1, "transB": 1, "alpha": 0.5, "beta": -2.0, "activation_alpha": 0.1}
    compare("FusedGemm", [normal(7, 5), normal(6, 7), c], activation="LeakyRelu", **attributes)


@pytest.mark.parametrize("flags", list(itertools.product([0, 1], repeat=4)))
def test_matmul_transposes(flags):
    def stored(x, transposes, rows_come_first):
        x = x.swapaxes(-1, -2) if transposes else x
        return np.ascontiguousarray(np.moveaxis(x, -2, 0) if rows_come_first else x)

    a, b = stored(normal(2, 3, 4, 5), *flags[:2]), stored(normal(2, 3, 5, 6), *flags[2:])
    attributes = dict(zip(["transA", "transBatchA", "transB", "transBatchB"], flags, strict=True))
    compare("FusedMatMul", [a, b], alpha=0.25, **attributes)


@pytest.mark.parametrize("op", ["FusedMatMul", "TransposeMatMul"])
@pytest.mark.parametrize(("a", "b"), [((5,), (3, 6, 5)), ((5,), (5,)), ((2, 1, 5, 4), (3, 6, 5))])
def test_matmul_broadcasts_and_leaves_vectors_alone(op, a, b):
    compare(op, [normal(*a), normal(*b, seed=1)], transA=1, transB=1, alpha=2.0)


def test_a_transposed_batch_times_a_vector():
    """ONNX Runtime reshapes A here, where its definition transposes."""
    a, b = normal(2, 5, 4), normal(5)
    assert_close(outputs_of("FusedMatMul", [a, b], transA=1)[0], a.swapaxes(1, 2) @ b)


@pytest.mark.parametrize(
    ("op", "has_bias", "attributes"),
    [
        ("Gelu", False, {}),
        ("BiasGelu", True, {}),
        ("FastGelu", False, {}),
        ("FastGelu", True, {}),
        ("QuickGelu", False, {}),
        ("QuickGelu", False, {"alpha": 1.0}),
        ("QuickGelu", False, {"alpha": -0.5}),
    ],
)
def test_gelu(op, has_bias, attributes):
    compare(op, [3 * normal(2, 9, 7), *[normal(7)] * has_bias], **attributes)


# ---- Normalisation ----

SKIPS = {"SkipLayerNormalization": 2, "SkipSimplifiedLayerNormalization": 1}


@pytest.mark.parametrize("op", SKIPS)
@pytest.mark.parametrize(
    ("x", "skip"),
    [((2, 5, 8), (2, 5, 8)), ((2, 5, 8), (1, 5, 8)), ((2, 5, 8), (5, 8)), ((5, 8), (5, 8))],
)
def test_skip_normalisation(op, x, skip):
    for given in itertools.product([False, True], repeat=SKIPS[op]):
        rows = [normal(8, seed=2 + i) if is_given else None for i, is_given in enumerate(given)]
        inputs = [normal(*x), normal(*skip, seed=1), normal(8), *rows]
        compare(op, inputs, outputs=4, epsilon=0.01)


@pytest.mark.parametrize("op", SKIPS)
def test_the_default_epsilon_is_tiny(op):
    compare(op, [1e-6 * normal(1, 5, 8), 1e-6 * normal(5, 8), normal(8)])


@pytest.mark.parametrize("op", SKIPS)
def test_halves_are_rounded_once(op):
    inputs = [x.astype(np.float16) for x in (normal(2, 5, 8), normal(5, 8), normal(8))]
    model, feeds = graphs.node_model(op, [x.astype(np.float32) for x in inputs], **DOMAIN)
    y, _, gain, total = outputs_of(op, inputs, outputs=4)
    assert (y.dtype, gain.dtype, total.dtype) == (np.float16, np.float32, np.float16)
    np.testing.assert_allclose(y, peer.run(model, feeds)[0], rtol=2**-11, atol=1e-6)


@pytest.mark.parametrize(("axis", "scale"), [(None, (6,)), (1, (5, 6)), (-3, (2, 5, 6))])
def test_simplified_layer_normalisation_is_in_the_default_domain(axis, scale):
    inputs = [normal(2, 5, 6), normal(*scale, seed=1)]
    attributes = {"axis": axis, "epsilon": 0.01, "stash_type": 1}
    peer.compare_node("SimplifiedLayerNormalization", inputs, opset=14, outputs=2, **attributes)


WORD_IDS, SEGMENT_IDS = int32s([3, 0, 9, 4], [1, 1, 7, 2]), int32s([0, 0, 1, 1], [0, 1, 1, 1])
WORD_MASK = int32s([1, 1, 1, 0], [1, 0, 0, 0])
TABLES = [normal(10, 8), normal(6, 8), normal(2, 8), normal(8), normal(8, seed=1)]


@pytest.mark.parametrize("has_segments", [False, True])
@pytest.mark.parametrize("mask", [None, WORD_MASK])
@pytest.mark.parametrize(
    "positions", [None, int32s([5, 0, 2, 1]), int32s([5, 0, 2, 1], [1, 2, 3, 4])]
)
def test_embedding(has_segments, mask, positions):
    inputs = [WORD_IDS, SEGMENT_IDS, *TABLES, mask, positions]
    if not has_segments:
        inputs[1] = inputs[4] = None
    compare("EmbedLayerNormalization", inputs, outputs=3, epsilon=1e-3)


def test_quantised_embedding():
    rng = np.random.default_rng(0)
    levels = [rng.integers(0, 256, table.shape, np.uint8) for table in TABLES]
    scales, zeros = np.float32(rng.uniform(0.005, 0.02, 5)), rng.integers(99, 150, 5, np.uint8)
    inputs = [WORD_IDS, SEGMENT_IDS, *levels, WORD_MASK, *scales, *zeros]
    compare("QEmbedLayerNormalization", inputs, outputs=2)


# ---- Errors ----


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "cause"),
    [
        ("FusedConv", [SIGNAL, FILTERS], {"activation": "Clip"}, "takes 2 parameters, but has 0"),
        ("FusedConv", [SIGNAL, FILTERS, None, normal(2, 6, 8)], {}, "must have shape [2,6,9]"),
        ("FusedMatMul", [normal(3, 3)] * 2, {"transBatchA": 1}, "has no batch"),
        ("BiasGelu", [normal(2, 3), normal(2)], {}, "'x1' has shape [2], but must have shape [3]"),
        ("BiasGelu", [normal(), normal(1)], {}, "axis"),
        ("BiasGelu", [normal(2, 3), None], {}, "input 1 is missing"),
        ("FastGelu", [normal(2, 3), np.ones(3)], {}, "'x1' is float64, but must be float32"),
        ("SkipLayerNormalization", [normal(2, 3), normal(2, 4), normal(3)], {}, "[2,4]"),
        ("SkipLayerNormalization", [normal(2, 3), normal(2, 3), normal(4)], {}, "shape [3]"),
        ("SkipLayerNormalization", [normal(2, 3), normal(2, 3), None], {}, "input 2 is missing"),
        ("EmbedLayerNormalization", [WORD_IDS + 1, SEGMENT_IDS, *TABLES], {}, "10"),
        (
            "EmbedLayerNormalization",
            [np.tile(WORD_IDS, 2), np.tile(SEGMENT_IDS, 2), *TABLES],
            {},
            "6",
        ),
        ("EmbedLayerNormalization", [WORD_IDS, None, *TABLES], {}, "input 1 is missing"),
        ("EmbedLayerNormalization", [WORD_IDS, SEGMENT_IDS, *TABLES[:4], normal(7)], {}, "[8]"),
    ],
)
def test_bad_operands_are_named(op, inputs, attributes, cause):
    assert cause in failure(op, inputs, **attributes)


def test_an_unknown_activation_is_refused():
    message = failure("FusedConv", [SIGNAL, FILTERS], phasor.UNSUPPORTED, activation="Snake")
    assert "'activation' set to 'Snake'" in message
