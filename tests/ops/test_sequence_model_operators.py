"""Attention's masks and what sequence models use beside it, against NumPy in float64."""

import itertools

import numpy as np
import pytest
import scipy.special

from support import graphs, phasor


def noise(*shapes):
    rng = np.random.default_rng(0)
    return [rng.standard_normal(shape).astype(np.float32) for shape in shapes]


def run(op, inputs, *, options=None, **arguments):
    return phasor.run(*graphs.node_model(op, inputs, opset=29, **arguments), **(options or {}))


def assert_close(got, want):
    assert got.shape == want.shape
    np.testing.assert_allclose(got, want, rtol=1e-5, atol=1e-5)


def attention(q, k, v, visible):
    scores = np.where(visible, q.astype(float) @ k.swapaxes(2, 3) / q.shape[3] ** 0.5, -np.inf)
    with np.errstate(invalid="ignore"):
        return np.nan_to_num(scipy.special.softmax(scores, -1)) @ v


@pytest.mark.parametrize("mask_shape", [None, (2, 1, 1, 450), (600, 450)])
@pytest.mark.parametrize("cache", [None, "past", "lengths"])
@pytest.mark.parametrize(
    ("left", "right", "causal"), [(-1, -1, 1), (3, 9, 1), (40, 2, 0), (0, -1, 0)]
)
def test_attention_over_several_blocks_of_queries(left, right, causal, cache, mask_shape):
    """There are more queries than keys, so some see none."""
    q, k, v = noise((2, 2, 600, 4), (2, 1, 450, 4), (2, 1, 450, 3))
    mask = mask_shape and noise(mask_shape)[0] > 0.5
    inputs, offset, keys, visible = [q, k, v, mask], 0, np.arange(450), True
    if cache == "past":
        offset = 70
        inputs = [q, k[:, :, 70:], v[:, :, 70:], mask, k[:, :, :70], v[:, :, :70]]
    elif cache == "lengths":
        lengths = np.array([450, 123]).reshape(2, 1, 1, 1)
        inputs, offset, visible = (
            [*inputs, None, None, lengths.ravel()],
            lengths - 600,
            keys < lengths,
        )
    ahead = keys - (np.arange(600)[:, None] + offset)
    visible = visible & (True if mask is None else mask) & ((ahead >= -left) | (left < 0))
    visible = visible & ((ahead <= right) | (right < 0)) & ((ahead <= 0) | (not causal))
    (got,) = run(
        "Attention", inputs, left_window_size=left, right_window_size=right, is_causal=causal
    )
    assert_close(got, attention(q, k, v, visible))


def test_attention_in_a_window_never_holds_every_score():
    q, k, v = noise(*[(1, 1, 30_000, 4)] * 3)
    options = {"left_window_size": 5, "is_causal": 1, "options": {"max_memory": 32 << 20}}
    (got,) = run("Attention", [q, k, v, np.ones(30_000, bool)], **options)
    assert_close(got[:, :, -1:], attention(q[:, :, -1:], k[:, :, -6:], v[:, :, -6:], True))


def test_only_a_query_that_sees_nothing_loses_its_nan():
    q, k, v = noise(*[(1, 1, 2, 3)] * 3)
    (got,) = run("Attention", [q * np.float32("nan"), k, v, [[False, False], [True, False]]])
    np.testing.assert_array_equal(got[0, 0], [[0] * 3, [np.nan] * 3])


@pytest.mark.parametrize(("queries", "keys"), [(0, 3), (3, 0)])
def test_attention_with_nothing_to_attend(queries, keys):
    inputs = noise((1, 2, queries, 4), (1, 2, keys, 4), (1, 2, keys, 5), (queries, keys))
    for causal in (0, 1):
        assert_close(run("Attention", inputs, is_causal=causal)[0], np.zeros((1, 2, queries, 5)))


def test_a_causal_convolution_in_chunks_of_any_size_is_the_whole_one():
    x, w, bias = noise((2, 5, 300), (5, 1, 4), (5,))
    padded = np.pad(x.astype(float), [(0, 0), (0, 0), (9, 0)])
    want = sum(w[:, :, j] * padded[:, :, 3 * j : 3 * j + 300] for j in range(4)) + bias[:, None]
    state, parts = None, []
    for first, end in itertools.pairwise([0, 0, 1, 3, 3, 50, 300]):
        inputs = [x[:, :, first:end], w, bias, state]
        y, state = run("CausalConvWithState", inputs, outputs=2, dilation=3, activation="silu")
        parts.append(y)
    assert_close(np.concatenate(parts, 2), want * scipy.special.expit(want))


@pytest.mark.parametrize("rule", ["linear", "gated", "delta", "gated_delta"])
@pytest.mark.parametrize(("query_heads", "value_heads"), [(4, 0), (2, 6)])
def test_linear_attention_in_chunks_follows_its_recurrence(rule, query_heads, value_heads):
    heads, outputs = value_heads or 2, max(query_heads, value_heads)
    shapes = [(query_heads, 5), (2, 5), (heads, 19), (heads, 5), (heads, 1)]
    q, k, v, decay, beta = noise(*[(3, 40, *shape) for shape in shapes])
    k, decay, beta = k / 4, -abs(decay), scipy.special.expit(beta)
    state, want = np.zeros((3, heads, 5, 19)), []
    for t in range(40):
        key, update = k[:, t].repeat(heads // 2, 1), v[:, t]
        if "gated" in rule:
            state = state * np.exp(decay[:, t, :, :, None])
        if "delta" in rule:
            update = beta[:, t] * (update - np.einsum("bhkv,bhk->bhv", state, key))
        state = state + key[..., None] * update[:, :, None]
        read = state.repeat(outputs // heads, 1), q[:, t].repeat(outputs // query_heads, 1)
        want.append(np.einsum("bhkv,bhk->bhv", *read).reshape(3, -1) / 5**0.5)

    counts = {"q_num_heads": query_heads, "kv_num_heads": 2, "v_num_heads": value_heads}
    past, parts = None, []
    for first, end in itertools.pairwise([0, 1, 1, 40]):
        inputs = [x.reshape(3, 40, -1)[:, first:end] for x in (q, k, v, decay, beta)]
        inputs[3:] = (
            past,
            *(inputs[i] if w in rule else None for i, w in [(3, "gated"), (4, "delta")]),
        )
        y, past = run("LinearAttention", inputs, outputs=2, update_rule=rule, **counts)
        parts.append(y)
    assert_close(np.concatenate(parts, 1), np.stack(want, 1))
    assert_close(past, state)


def test_linear_attention_keeps_a_float_state_beside_halves():
    halves = [x.astype(np.float16) for x in noise(*[(1, 2, 3)] * 3)]
    options = {"q_num_heads": 1, "kv_num_heads": 1, "update_rule": "linear", "outputs": 3}
    results = run("LinearAttention", halves + noise((1, 1, 3, 3)), **options)
    assert [y.dtype for y in results] == [np.float16, np.float32, np.float32]
    np.testing.assert_array_equal(results[2][:, -1], results[1])


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 2e-7), (np.float64, 1e-13)])
def test_log_cum_sum_exp_over_a_vast_range(dtype, tolerance):
    x = (noise((2000, 3))[0] * 50 + np.linspace(-5000, 5000, 2000)[:, None]).astype(dtype)
    want = np.logaddexp.accumulate(x.astype(np.longdouble)).astype(float)
    np.testing.assert_allclose(run("LogCumSumExp", [x])[0], want, rtol=tolerance)


def test_log_cum_sum_exp_of_special_values():
    x = np.float32([[-np.inf, -np.inf, 0, -50], [1, np.inf, np.inf, 1], [1, np.nan, np.inf, 1]])
    want = [[-np.inf, -np.inf, 0, np.exp(-50)], [1, *[np.inf] * 3], [1, *[np.nan] * 3]]
    np.testing.assert_allclose(run("LogCumSumExp", [x], axis=1)[0], want, rtol=1e-7)


def test_a_circular_cache_takes_any_index():
    inputs = [np.zeros((3, 4), np.int8), np.int8([[1, 2]] * 3), [3, -2, 2**63 - 4]]
    (got,) = run("TensorScatter", inputs, axis=1, mode="circular")
    assert got.tolist() == [[2, 0, 0, 1], [0, 0, 1, 2], [1, 2, 0, 0]]


HEADS = {"q_num_heads": 2, "kv_num_heads": 2}


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "message"),
    [
        ("Attention", noise(*[(1, 1, 2, 3)] * 3), {"left_window_size": -2}, "is -2"),
        ("TensorScatter", [*noise((1, 4, 2), (1, 2, 2)), [3]], {}, "2 positions from 3 .* of 4"),
        ("TensorScatter", [*noise((1, 4, 2), (1, 2, 2)), [-1]], {}, "2 positions from -1"),
        ("TensorScatter", noise((1, 4, 2), (1, 5, 2)), {}, r"\[1,5,2\] does not fit"),
        ("TensorScatter", noise((4, 2), (1, 2)), {}, "axis 0 is the batch"),
        ("CausalConvWithState", noise((1, 2, 5), (2, 2, 3)), {}, r"must be \[B,C,L\] and"),
        ("CausalConvWithState", noise((1, 2, 5), (2, 1, 3), 2, (1, 2, 3)), {}, r"shape \[1,2,2\]"),
        ("LinearAttention", noise(*[(1, 2, 4)] * 3), HEADS, "update_rule needs decay"),
        ("LinearAttention", noise(*[(1, 2, 3)] * 3), HEADS, "cannot be divided into 2 heads"),
        ("LinearAttention", noise(*[(1, 2, 4)] * 3), HEADS | {"v_num_heads": 3}, "do not fit"),
        ("SwiGLU", noise((2, 3), 3), {}, r"\[2,3\] and B \[3\]"),
    ],
)
def test_errors(op, inputs, attributes, message):
    with pytest.raises(phasor.Error, match=message):
        run(op, inputs, **attributes)
