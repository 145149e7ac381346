"""Softmax, the normalisations and Dropout over their attributes, opsets and types."""

import numpy as np
import pytest

from support import graphs, peer, phasor

RANDOM = np.random.default_rng(0)


def noise(*shape, dtype=np.float32):
    return RANDOM.standard_normal(shape).astype(dtype)


def standardized(x, axes):
    x = x.astype(np.float64)
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + 1e-5)


@pytest.mark.parametrize("op", ["Softmax", "LogSoftmax", "Hardmax"])
@pytest.mark.parametrize("opset", [7, 11, 13])
@pytest.mark.parametrize("axis", [None, 0, 1, 2, -1])
def test_softmax_flattens_before_opset_13(op, opset, axis):
    peer.compare_node(op, [noise(3, 4, 11).round(1)], opset=opset, axis=axis)


@pytest.mark.parametrize("op", ["Softmax", "Hardmax", "LpNormalization"])
@pytest.mark.parametrize("shape", [(0, 3), (3, 0)])
def test_empty_inputs(op, shape):
    assert graphs.run_node(op, [noise(*shape)], opset=22).shape == shape


@pytest.mark.parametrize("opset", [7, 9, 14, 15])
@pytest.mark.parametrize("shape", [(4, 3), (2, 3, 9), (2, 3, 4, 5)])
@pytest.mark.parametrize("constant", [(), (1, 2, 3, 4)])
def test_batch_normalization(opset, shape, constant):
    inputs = [noise(*shape), noise(3), noise(3), noise(3), np.exp(noise(3))]
    peer.compare_node("BatchNormalization", inputs, opset=opset, constant=constant, epsilon=0.1)


def test_batch_normalization_by_position():
    inputs = [noise(2, 3, 4), noise(3, 4), noise(3, 4), noise(3, 4), np.exp(noise(3, 4))]
    peer.compare_node("BatchNormalization", inputs, opset=7, spatial=0)


def test_batch_normalization_of_mixed_types():
    x, scale, bias = noise(5, 3, dtype=np.float16), noise(3), noise(3)
    mean, variance = noise(3, dtype=np.float64), np.exp(noise(3, dtype=np.float64))
    got = graphs.run_node("BatchNormalization", [x, scale, bias, mean, variance], opset=15)
    want = (x - mean) / np.sqrt(variance + 1e-5) * scale + bias
    np.testing.assert_allclose(got, want.astype(np.float16), rtol=1e-3, strict=True)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("factors", [(4, 5), (5,), (4, 1), (3, 1, 5), (2, 1, 1, 1), ()])
def test_layer_normalization_broadcasts_its_factors(dtype, factors):
    x, scale, bias = (noise(*shape, dtype=dtype) for shape in [(2, 3, 4, 5), factors, factors])
    model = graphs.node_model("LayerNormalization", [x, scale, bias], opset=17, axis=2, outputs=3)
    y, mean, inverse = phasor.run(*model)
    tolerance = max(4 * np.finfo(dtype).resolution, 1e-12)
    want = (standardized(x, (2, 3)) * scale + bias).astype(dtype)
    np.testing.assert_allclose(y, want, tolerance, tolerance, strict=True)
    assert mean.dtype == inverse.dtype == np.float32
    np.testing.assert_allclose((x - mean) * inverse, standardized(x, (2, 3)), atol=1e-5)


def test_rms_normalization_takes_the_type_of_its_scale():
    x, scale = noise(3, 8, dtype=np.float16), noise(8)
    wide = x.astype(np.float32)
    want = wide / np.sqrt((wide**2).mean(-1, keepdims=True) + 1e-5) * scale
    got = graphs.run_node("RMSNormalization", [x, scale], opset=23)
    np.testing.assert_allclose(got, want, rtol=1e-3, strict=True)


@pytest.mark.parametrize("batch", [1, 3])
@pytest.mark.parametrize(
    ("op", "opset", "groups", "factors"),
    [
        ("InstanceNormalization", 7, 6, 6),
        ("InstanceNormalization", 22, 6, 6),
        ("GroupNormalization", 18, 2, 2),
        ("GroupNormalization", 21, 2, 6),
        ("GroupNormalization", 21, 1, 6),
    ],
)
def test_group_normalization(batch, op, opset, groups, factors):
    x, scale, bias = noise(batch, 6, 4, 5), noise(factors), noise(factors)
    attributes = {"num_groups": groups} if op == "GroupNormalization" else {}
    got = graphs.run_node(op, [x, scale, bias], opset=opset, **attributes)
    want = standardized(x.reshape(batch, groups, -1), 2).reshape(batch, factors, -1)
    want = want * scale[:, None] + bias[:, None]
    np.testing.assert_allclose(got, want.reshape(x.shape), atol=1e-5)


@pytest.mark.parametrize("p", [1, 2])
@pytest.mark.parametrize("axis", [0, 1, -1])
def test_lp_normalization_leaves_zeros(p, axis):
    x = noise(3, 4, 5)
    x[0, 0, :] = x[:, 1, 1] = x[2, :, 2] = 0
    peer.compare_node("LpNormalization", [x], opset=11, p=p, axis=axis)


@pytest.mark.parametrize("axes", [None, [1], [-1, 0]])
def test_mean_variance_normalization(axes):
    x = noise(3, 4, 5, 6) + 3
    over = tuple(axes or [0, 2, 3])
    want = (x - x.mean(over, keepdims=True)) / x.std(over, keepdims=True)
    got = graphs.run_node("MeanVarianceNormalization", [x], opset=13, axes=axes)
    np.testing.assert_allclose(got, want, atol=1e-5, strict=True)


@pytest.mark.parametrize(
    ("opset", "extra", "mask_type"),
    [(7, [], np.float32), (10, [], bool), (13, [0.5, False], bool), (13, [0.0, True], bool)],
)
def test_dropout_drops_nothing(opset, extra, mask_type):
    x = noise(3, 4)
    y, mask = phasor.run(*graphs.node_model("Dropout", [x, *extra], opset=opset, outputs=2))
    np.testing.assert_array_equal(y, x, strict=True)
    np.testing.assert_array_equal(mask, np.ones(x.shape, mask_type), strict=True)


X, THREE = np.ones((2, 3, 4), np.float32), np.ones(3, np.float32)


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "message"),
    [
        ("BatchNormalization", [X, *[THREE] * 4], {"training_mode": 1}, "training"),
        ("BatchNormalization", [X, *[THREE] * 4], {"outputs": 3}, "training"),
        ("BatchNormalization", [X, *[THREE] * 3, THREE[1:]], {}, r"variance is \[2\].*needs 3"),
        ("Dropout", [X, 1.0, True], {}, "ratio is 1"),
        ("Softmax", [X], {"axis": 3}, "axis 3"),
        ("LayerNormalization", [X, THREE], {}, r"\[3\]"),
        ("InstanceNormalization", [X, THREE, THREE[1:]], {}, r"bias is \[2\], but must be \[3\]"),
        ("GroupNormalization", [X, THREE, THREE], {"num_groups": 2}, "into 2 groups"),
        ("LpNormalization", [X], {"p": 3}, "'p' set to '3'"),
    ],
)
def test_errors_name_the_fault(op, inputs, attributes, message):
    with pytest.raises(phasor.Error, match=message):
        graphs.run_node(op, inputs, opset=22, **attributes)
