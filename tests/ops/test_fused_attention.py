"""The attention operators of ONNX Runtime, and its rotary embedding."""

import itertools

import numpy as np
import pytest
from fused_nodes import (
    DOMAIN,
    assert_all_close,
    assert_close,
    compare,
    failure,
    int32s,
    normal,
    outputs_of,
)
from onnx import TensorProto

from support import graphs, peer, phasor

BATCH, HEADS, SIZE, QUERIES = 2, 4, 16, 5
WIDTH = HEADS * SIZE
X, WEIGHTS, BIAS = normal(BATCH, QUERIES, 12), normal(12, 3 * WIDTH) / 4, normal(3 * WIDTH)


def masks(keys):
    """In each of the forms that all of these operators take."""
    bits = np.random.default_rng(keys).integers(0, 2, (BATCH, QUERIES, keys), np.int32)
    bits[..., 0] = 1
    return [None, int32s(keys, 2), bits[:, 0].copy(), bits]


# ---- Attention and QAttention ----


@pytest.mark.parametrize("unidirectional", [0, 1])
@pytest.mark.parametrize("earlier", [0, 3])
def test_attention(unidirectional, earlier):
    keys = earlier + QUERIES
    past = normal(2, BATCH, HEADS, earlier, SIZE) if earlier else None
    for mask in [*masks(keys), int32s(keys, 4, 0, 0), int32s([1], [1])]:
        inputs = [X, WEIGHTS, BIAS, mask, past]
        compare("Attention", inputs, outputs=2, num_heads=HEADS, unidirectional=unidirectional)


@pytest.mark.parametrize("leading", itertools.product([1, BATCH], [1, HEADS]))
def test_attention_adds_a_bias_to_its_scores(leading):
    inputs = [X, WEIGHTS, BIAS, int32s(4, 5, 1, 2), None, normal(*leading, QUERIES, QUERIES)]
    compare("Attention", inputs, constant=[1, 2], num_heads=HEADS, scale=0.1)


def test_padding_is_a_penalty():
    for mask in masks(QUERIES):
        compare("Attention", [X, WEIGHTS, BIAS, mask], num_heads=HEADS, mask_filter_value=-1.5)


def test_values_may_have_a_size_of_their_own():
    compare("Attention", [X, WEIGHTS, BIAS], num_heads=HEADS, qkv_hidden_sizes=[48, 48, 96])


def quantised_inputs(weight_type=np.int8, columns=()):
    rng, limits = np.random.default_rng(0), np.iinfo(weight_type)
    middle = (limits.min + limits.max + 1) // 2
    # Seven bits, since ONNX Runtime's sums of two products may saturate.
    x = rng.integers(0, 128, X.shape, np.uint8)
    w = rng.integers(limits.min, limits.max, WEIGHTS.shape, weight_type)
    scale = np.float32(rng.uniform(0.002, 0.004, columns))
    zero = rng.integers(middle - 5, middle + 5, columns, weight_type)
    return [x, w, BIAS, np.float32(0.02), scale, None, np.uint8(60), zero]


@pytest.mark.parametrize("weight_type", [np.int8, np.uint8])
@pytest.mark.parametrize("columns", [(), (3 * WIDTH,)])
def test_quantised_attention(weight_type, columns):
    inputs = quantised_inputs(weight_type, columns)
    for inputs[5] in masks(QUERIES):
        compare("QAttention", inputs, constant=[1, 2, 4, 7], num_heads=HEADS)


def test_quantised_attention_with_a_past_and_no_zero_points():
    inputs = [*quantised_inputs()[:6], None, None, normal(2, BATCH, HEADS, 3, SIZE)]
    compare("QAttention", inputs, outputs=2, num_heads=HEADS, unidirectional=1, scale=0.05)


# ---- MultiHeadAttention ----


def parts(queries, keys, groups=HEADS, batch=BATCH):
    q = normal(batch, queries, WIDTH)
    return [q, *(normal(batch, keys, groups * SIZE, seed=seed) for seed in (1, 2))]


def cache(earlier, groups=HEADS, batch=BATCH):
    return [normal(batch, groups, earlier, SIZE, seed=seed) for seed in (3, 4)]


@pytest.mark.parametrize("bias", [None, BIAS])
@pytest.mark.parametrize(
    ("keys", "earlier", "unidirectional"),
    [(7, 0, 0), (3, 0, 0), *itertools.product([QUERIES], [0, 3], [0, 1])],
)
def test_multi_head_attention(bias, keys, earlier, unidirectional):
    past, total = cache(earlier) if earlier else [], earlier + keys
    for mask, added in zip(masks(total), [None, normal(1, HEADS, QUERIES, total)] * 2, strict=True):
        inputs = [*parts(QUERIES, keys), bias, mask, added, *past]
        attributes = {"num_heads": HEADS, "unidirectional": unidirectional}
        compare("MultiHeadAttention", inputs, outputs=3, **attributes)


@pytest.mark.parametrize("unidirectional", [0, 1])
def test_one_query_sees_every_key(unidirectional):
    attributes = {"num_heads": HEADS, "unidirectional": unidirectional, "scale": 0.3}
    compare(
        "MultiHeadAttention", [*parts(1, 1), BIAS, None, None, *cache(4)], outputs=3, **attributes
    )
    compare("MultiHeadAttention", parts(1, 6), outputs=3, **attributes)


@pytest.mark.parametrize("bias", [None, BIAS])
def test_keys_and_values_from_an_earlier_run_get_no_bias(bias):
    compare("MultiHeadAttention", [parts(3, 3)[0], *cache(7), bias], num_heads=HEADS)


def test_multi_head_values_may_have_a_size_of_their_own():
    inputs = [*parts(3, 6)[:2], normal(BATCH, 6, 8), normal(2 * WIDTH + 8)]
    compare("MultiHeadAttention", inputs, num_heads=HEADS)


@pytest.mark.parametrize("unidirectional", [0, 1])
def test_scores_are_shown_before_the_softmax(unidirectional):
    inputs = [*parts(QUERIES, QUERIES), BIAS, None, normal(1, 1, QUERIES, QUERIES)]
    attributes = {"num_heads": HEADS, "unidirectional": unidirectional, **DOMAIN}
    model, feeds = graphs.node_model("MultiHeadAttention", inputs, outputs=4, **attributes)
    model.graph.output[3].type.tensor_type.elem_type = TensorProto.FLOAT
    assert_all_close(phasor.run(model, feeds), peer.run(model, feeds))


@pytest.mark.parametrize("first", [0, 1])
def test_packed_parts_are_the_separate_ones(first):
    """ONNX Runtime takes these on a GPU alone."""
    apart = parts(QUERIES, QUERIES)
    packed = np.stack([x.reshape(BATCH, QUERIES, HEADS, SIZE) for x in apart[first:]], 3)
    inputs = [*[*apart[:first], packed, None, None][:3], BIAS]
    model = graphs.node_model("MultiHeadAttention", [*apart, BIAS], num_heads=HEADS, **DOMAIN)
    assert_close(outputs_of("MultiHeadAttention", inputs, num_heads=HEADS)[0], peer.run(*model)[0])


# ---- RotaryEmbedding ----


def turns(pairs, positions=400):
    angles = np.float32(np.outer(np.arange(positions), 0.7 ** np.arange(pairs)))
    return [np.cos(angles), np.sin(angles)]


@pytest.mark.parametrize("interleaved", [0, 1])
@pytest.mark.parametrize("positions", [np.array([7]), np.array([[3, 1, 4], [1, 5, 9]])])
@pytest.mark.parametrize(
    ("shape", "pairs", "attributes"),
    [
        ((BATCH, 3, WIDTH), 8, {}),
        ((BATCH, 3, WIDTH), 8, {"num_heads": HEADS, "scale": 1.0}),
        ((BATCH, 3, WIDTH), 3, {"num_heads": HEADS, "rotary_embedding_dim": 6}),
        ((BATCH, HEADS, 3, SIZE), 8, {}),
        ((BATCH, HEADS, 3, SIZE), 2, {"num_heads": HEADS, "rotary_embedding_dim": 4}),
    ],
)
def test_rotary_embedding(interleaved, positions, shape, pairs, attributes):
    inputs = [normal(*shape), positions, *turns(pairs)]
    compare("RotaryEmbedding", inputs, interleaved=interleaved, **attributes)


# ---- GroupQueryAttention ----

GROUPS = 2
GROUPED = {"num_heads": HEADS, "kv_num_heads": GROUPS}
# New positions, those in the cache, and each row's keys in use afterwards.
TURNS = {
    "prompt": (5, None, [5, 5]),
    "prompt with an empty cache": (5, 0, [5, 5]),
    "prompt with room": (5, 9, [5, 5]),
    "long prompt": (300, None, [300]),
    "later prompt": (3, 4, [7]),
    "token": (1, 6, [7, 7]),
    "token with room": (1, 12, [7, 7]),
    "uneven tokens": (1, 6, [3, 7, 7, 5]),
}


def grouped_inputs(count, held, lengths):
    past = [None, None] if held is None else cache(held, GROUPS, len(lengths))
    new = parts(count, count, GROUPS, len(lengths))
    return [*new, *past, int32s(*lengths) - 1, np.int32(max(lengths))]


@pytest.mark.parametrize("turn", TURNS)
@pytest.mark.parametrize(
    "attributes",
    [
        {},
        {"scale": 0.1, "softcap": 1.5},
        {"local_window_size": 3},
        {"smooth_softmax": 1},
        {"causal": 0},
        {"do_rotary": 1},
        {"do_rotary": 1, "rotary_interleaved": 1},
    ],
)
def test_group_query_attention(turn, attributes):
    inputs = grouped_inputs(*TURNS[turn]) + turns(8) * ("do_rotary" in attributes)
    compare("GroupQueryAttention", inputs, outputs=3, **GROUPED, **attributes)


@pytest.mark.parametrize("turn", TURNS)
def test_group_query_attention_with_every_input(turn):
    count, _, lengths = TURNS[turn]
    inputs = grouped_inputs(*TURNS[turn])
    inputs[:3] = [np.concatenate(inputs[:3], 2), None, None]
    positions = np.random.default_rng(0).integers(0, 30, (len(lengths), count))
    inputs += [*turns(8), positions, normal(len(lengths), 1, count, max(lengths)), normal(HEADS)]
    compare("GroupQueryAttention", inputs, outputs=3, do_rotary=1, **GROUPED)


def test_a_prompt_may_end_in_padding():
    lengths = [3, 5]
    model = graphs.node_model(
        "GroupQueryAttention", grouped_inputs(5, None, lengths), outputs=3, **GROUPED, **DOMAIN
    )
    for got, want in zip(phasor.run(*model), peer.run(*model), strict=True):
        for row, length in enumerate(lengths):
            assert_close(got[row, ..., :length, :], want[row, ..., :length, :])


@pytest.mark.parametrize("room", [0, 64])
def test_decoding_needs_no_plan_for_each_token(room):
    def feeds_at(earlier):
        inputs = [*grouped_inputs(1, room or earlier, [earlier + 1]), *turns(8)]
        attributes = {"do_rotary": 1, **GROUPED, **DOMAIN}
        return graphs.node_model("GroupQueryAttention", inputs, outputs=3, **attributes)

    runs = [feeds_at(earlier)[1] for earlier in range(20, 32)]
    model = feeds_at(20)[0]
    session = phasor.Session(model)
    for feeds in runs:
        assert_all_close(session.run(feeds), peer.run(model, feeds))
    assert len({step["plan"] for step in session.steps(*runs)}) == 1


# ---- Errors ----

TOKEN = grouped_inputs(1, 6, [7, 7])
QUANTISED = quantised_inputs()


def but(inputs, index, value):
    return [*inputs[:index], value, *inputs[index + 1 :]]


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "cause"),
    [
        ("Attention", [X, WEIGHTS, BIAS], {"num_heads": 5}, "'num_heads' is 5"),
        ("Attention", [X, WEIGHTS, BIAS], {"num_heads": 0}, "'num_heads' is 0"),
        ("Attention", [X, WEIGHTS[1:], BIAS], {}, "[11,192]"),
        ("Attention", [X, WEIGHTS, BIAS[1:]], {}, "must have shape [192]"),
        ("Attention", [X, WEIGHTS, BIAS], {"qkv_hidden_sizes": [64, 64, 68]}, "192 columns"),
        ("Attention", [X, WEIGHTS, BIAS], {"qkv_hidden_sizes": [32, 64, 96]}, "do not fit"),
        ("Attention", [X, WEIGHTS, BIAS, int32s(1, 2, 3)], {}, "does not suit a batch of 2"),
        ("Attention", [X, WEIGHTS, BIAS, masks(6)[2]], {}, "must have shape [2,5]"),
        ("Attention", [X, WEIGHTS, BIAS, None, normal(2, 2, 3, 3, SIZE)], {}, "[2,2,3,3,16]"),
        ("QAttention", but(QUANTISED, 3, normal(12)), {}, "must have one element"),
        ("QAttention", but(QUANTISED, 4, normal(12)), {}, "must have shape [192]"),
        ("QAttention", but(QUANTISED, 7, np.uint8(0)), {}, "is uint8, but must be int8"),
        ("MultiHeadAttention", parts(3, 4)[:2], {}, "must have rank 5"),
        ("MultiHeadAttention", but(parts(3, 4), 2, normal(2, 5, WIDTH)), {}, "do not fit"),
        ("MultiHeadAttention", parts(3, 4, GROUPS), {}, "do not fit"),
        ("MultiHeadAttention", [*parts(3, 4), None, None, normal(1, 1, 3, 5)], {}, "[1,1,3,4]"),
        ("MultiHeadAttention", [*parts(3, 3), None, None, None, cache(2)[0]], {}, "7 is missing"),
        ("RotaryEmbedding", [parts(3, 3)[0], np.array([398]), *turns(8)], {}, "among the 400"),
        ("RotaryEmbedding", [parts(3, 3)[0], np.array([-1]), *turns(8)], {}, "from -1"),
        ("RotaryEmbedding", [parts(1, 1)[0], np.array([[0], [400]]), *turns(8)], {}, "400"),
        ("RotaryEmbedding", [parts(3, 3)[0], np.array([0]), *turns(5)], {}, "end in 8"),
        ("GroupQueryAttention", but(TOKEN, 5, int32s(6, 7)), {}, "seqlens_k has 7"),
        ("GroupQueryAttention", but(TOKEN, 5, int32s(-1, 6)), {}, "seqlens_k has -1"),
        ("GroupQueryAttention", but(TOKEN, 5, int32s(6)), {}, "for a batch of 2"),
        ("GroupQueryAttention", but(TOKEN, 6, np.int32(9)), {}, "total_sequence_length is 9"),
        ("GroupQueryAttention", but(TOKEN, 4, cache(5, GROUPS)[1]), {}, "[2,2,6,16]"),
        ("GroupQueryAttention", TOKEN, {"do_rotary": 1}, "input 7 is missing"),
        ("GroupQueryAttention", [*TOKEN, *turns(8, 6)], {"do_rotary": 1}, "among the 6"),
        ("GroupQueryAttention", [*TOKEN, *turns(9)], {"do_rotary": 1}, "turns 9 pairs"),
        ("GroupQueryAttention", TOKEN, {"local_window_size": 0}, "'local_window_size' is 0"),
    ],
)
def test_bad_operands_are_named(op, inputs, attributes, cause):
    heads = GROUPED if op == "GroupQueryAttention" else {"num_heads": HEADS}
    assert cause in failure(op, inputs, **{**heads, **attributes})


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "cause"),
    [
        ("Attention", [X, WEIGHTS, BIAS], {"do_rotary": 1}, "'do_rotary'"),
        ("Attention", [X, WEIGHTS, BIAS, *[None] * 3, np.int32(0)], {}, "one buffer"),
        ("Attention", [X, WEIGHTS, BIAS, np.ones((2, 1, 9, 9), np.int32)], {}, "ranks up to 3"),
        ("MultiHeadAttention", [*parts(1, 1), *[None] * 3, *cache(4), np.int32(2)], {}, "buffer"),
        ("RotaryEmbedding", [X, np.array([0]), *turns(2)], {"scale": 2.0}, "'scale'"),
        ("GroupQueryAttention", [*TOKEN, *[None] * 5, normal(1)], {}, "scales of its cache"),
        ("GroupQueryAttention", TOKEN, {"sliding_window_cache": 1}, "'sliding_window_cache'"),
    ],
)
def test_what_we_lack_is_refused(op, inputs, attributes, cause):
    assert cause in failure(op, inputs, phasor.UNSUPPORTED, num_heads=HEADS, **attributes)


@pytest.mark.parametrize("scale", [np.nan, np.inf])
def test_a_constant_scale_must_be_finite(scale):
    inputs = but(QUANTISED, 3, np.float32(scale))
    assert "must be finite" in failure("QAttention", inputs, constant=[3], num_heads=HEADS)
