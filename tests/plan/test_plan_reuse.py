"""One plan serves every turn of a loop and every length, and what is cached stays in bounds."""

import numpy as np
import pytest
from planned import ints, model_of, noise, rewrites

from support import phasor

COLLECT_RUNNING_SUMS = """
    empty = SequenceEmpty()
    total, items = Loop(count, , start, empty) <body = body (i, go, sum, list) => (on, next, more) {
        on = Identity(go)
        at = Unsqueeze(i, zero)
        end = Add(at, one)
        row = Slice(x, at, end)
        next = Add(sum, row)
        more = SequenceInsert(list, next)
    }>
    y = ConcatFromSequence <axis = 0> (items)
"""


def test_slicing_at_the_counter_and_appending_share_one_plan():
    def step_count(rows):
        feeds = {"x": noise(rows, 3), "count": np.array(rows, np.int64)}
        constants = {"start": np.zeros((1, 3), np.float32), "zero": ints(0), "one": ints(1)}
        session = phasor.Session(model_of(COLLECT_RUNNING_SUMS, feeds, constants))
        for _ in range(3):
            np.testing.assert_array_equal(session.run(feeds)[0], np.cumsum(feeds["x"], 0))
        return len(session.steps(feeds))

    assert step_count(2000) == step_count(5)


def test_counts_that_come_and_go_find_their_own_plans():
    text = """
        x_at = NonZero(x)
        z_at = NonZero(z)
        y = Concat <axis = 1> (x_at, z_at)
    """
    rng = np.random.default_rng(1)
    feeds = dict.fromkeys("xz", np.zeros(1000, np.float32))
    session = phasor.Session(model_of(text, feeds, {}))
    for _ in range(200):
        feeds = {name: np.float32(rng.permutation(1000) < rng.integers(6)) for name in feeds}
        want = np.concatenate([np.nonzero(values) for values in feeds.values()], axis=1)
        np.testing.assert_array_equal(session.run(feeds)[0], want)


def plans(steps):
    return len({step["plan"] for step in steps})


def test_three_free_lengths_share_one_plan():
    text = """
        cache = Concat <axis = 1> (past, x)
        keys = Transpose <perm = [0, 2, 1]> (cache)
        y = MatMul(x, keys)
    """
    runs = [
        {"x": noise(batch, length, 16), "past": noise(batch, cached, 16, seed=1)}
        for batch, length, cached in [(2, 5, 9), (3, 7, 20), (4, 4, 4), (9, 2, 100)]
    ]
    session = phasor.Session(model_of(text, runs[0], {}))
    for feeds in runs:
        keys = np.concatenate([feeds["past"], feeds["x"]], 1).swapaxes(1, 2)
        np.testing.assert_allclose(session.run(feeds)[0], feeds["x"] @ keys, atol=1e-4)
    assert plans(session.steps(*runs)) == 1


def test_a_length_that_the_run_computes_is_free_too():
    text = """
        total = ReduceSum(durations)
        ones = Expand(one, total)
        frames = Squeeze(total)
        ramp = Range(zero, frames, one)
        y = Add(ramp, ones)
    """
    runs = [{"durations": ints(*durations)} for durations in [(2, 3, 1), (9, 9, 9, 9), (100, 1, 0)]]
    session = phasor.Session(model_of(text, runs[0], {"zero": np.int64(0), "one": np.int64(1)}))
    for feeds in runs:
        want = np.arange(feeds["durations"].sum()) + 1
        np.testing.assert_array_equal(session.run(feeds)[0], want)
    assert plans(session.steps(*runs)) == 2  # before the length is known, and after


def test_a_plan_tells_its_formulas_and_what_pinned_a_length():
    feeds = {"x": noise(1, 1000, 1)}
    constants = {"hop": np.int64(10), "size": np.int64(40)}
    (step,) = phasor.Session(model_of("y = STFT(x, hop, , size)", feeds, constants)).steps(feeds)
    assert step["formulas"].endswith("-> float32[1,n0/10-3,21,2]")
    assert step["operands"].endswith("-> float32[1,97,21,2]")
    assert step["guards"] == "n0 >= 50\n"
    (step,) = phasor.Session(model_of("y = DFT(x)", feeds, {})).steps(feeds)
    assert step["guards"] == "n0 == 1000, for DFT\n"


def loop_of(body, carried, results, feeds, constants=(), before="", after=""):
    """A loop over the rows of x."""
    text = f"""
        {before}
        rows = Shape <end = 1> (x)
        {results} = Loop(rows, , {carried}) <body = {body}>
        {after}
    """
    return phasor.Session(model_of(text, feeds, dict(constants)))


def test_a_sequence_is_indexed_and_read_back_with_one_plan_for_its_loop():
    body = """body (i, go, list) => (on, more) {
        on = Identity(go)
        item = SequenceAt(items, i)
        previous = SequenceAt(list, last)
        count = SequenceLength(list)
        share = Cast <to = 1> (count)
        scaled = Mul(item, share)
        next = Add(previous, scaled)
        more = SequenceInsert(list, next)
    }"""

    def loop_plans(rows):
        feeds = {"x": np.round(4 * noise(rows, 3))}
        constants = {"last": np.int64(-1), "zeros": np.zeros((1, 3), np.float32)}
        before = "items = SplitToSequence(x) start = SequenceConstruct(zeros)"
        after = "y = ConcatFromSequence <axis = 0> (all)"
        session = loop_of(body, "start", "all", feeds, constants, before, after)
        want = np.cumsum(feeds["x"] * np.arange(1, rows + 1)[:, None], 0)
        np.testing.assert_array_equal(session.run(feeds)[0][1:], want)
        return plans(session.steps(feeds))

    assert loop_plans(500) == loop_plans(5)


def test_an_index_past_a_sequence_is_an_error_on_any_turn():
    body = """body (i, go, s) => (on, t) {
        on = Identity(go) item = SequenceAt(two, i) t = Add(s, item) }"""
    feeds = {"x": noise(3)}
    session = loop_of(body, "x", "y", feeds, before="two = SequenceConstruct(x, x)")
    with pytest.raises(phasor.Error, match="position 2 is out of range for a sequence of 2"):
        session.run(feeds)


def test_weights_that_a_body_passes_through_are_constants():
    body = """body (i, go, h, w) => (on, next, same) {
        on = Identity(go)
        same = Identity(w)
        product = MatMul(h, w)
        next = Tanh(product)
    }"""
    feeds, weights = {"x": noise(6, 32)}, noise(32, 32, seed=1) / 8
    session = loop_of(
        body,
        "x, weights",
        "h_end, w_end",
        feeds,
        {"weights": weights},
        "",
        "y = MatMul(h_end, w_end)",
    )
    want = feeds["x"]
    for _ in range(6):
        want = np.tanh(want @ weights)
    np.testing.assert_allclose(session.run(feeds)[0], want @ weights, atol=1e-5)
    steps = session.steps(feeds)
    assert {step["kernel"] for step in steps if "gemm" in step["kernel"]} == {"gemm packed"}
    assert not [step for step in steps if step["kernel"] == "copy" and "32,32" in step["operands"]]


@pytest.mark.parametrize("axis", [0, 1])
def test_a_carried_tensor_that_grows_keeps_its_past(axis):
    body = f"""body (i, go, past) => (on, all) {{
        on = Identity(go)
        total = ReduceSum(past, axes)
        row = Gather(x, i)
        next = Add(row, total)
        all = Concat <axis = {axis}> (past, next)
    }}"""
    shape = (1, 2) if axis == 0 else (2, 1)
    feeds = {"x": noise(40, *shape)}
    want = np.zeros(shape, np.float32)
    session = loop_of(body, "start", "y", feeds, {"start": want, "axes": ints(axis)})
    for row in feeds["x"]:
        want = np.concatenate([want, row + want.sum(axis, keepdims=True)], axis)
    for _ in range(2):
        np.testing.assert_allclose(session.run(feeds)[0], want, rtol=1e-4)
    steps = session.steps(feeds)
    assert plans(steps) <= 5 and "grow-in-place" in rewrites(steps)


def test_a_tensor_that_grows_along_an_inner_axis_can_decide_a_shape():
    body = """body (i, go, past) => (on, all, count) {
        on = Identity(go)
        found = NonZero(past)
        count = ReduceSum <keepdims = 0> (found)
        row = Gather(x, i)
        all = Concat <axis = 1> (past, row)
    }"""
    feeds = {"x": np.maximum(noise(9, 3, 2, 2), 0)}
    start = np.ones((3, 1, 2), np.float32)
    after = "where = NonZero(joined) total = ReduceSum <keepdims = 0> (where) y = Add(sums, total)"
    session = loop_of(body, "start", "joined, sums", feeds, {"start": start}, after=after)
    sums = [np.sum(np.nonzero(np.concatenate([start, *feeds["x"][:n]], 1))) for n in range(10)]
    np.testing.assert_array_equal(session.run(feeds)[0], np.add(sums[:-1], sums[-1]))


def transform_clips(count, **options):
    """The session's memory after each."""
    rng, sizes = np.random.default_rng(0), []
    session = phasor.Session(model_of("y = DFT(x)", {"x": noise(1)}, {}), **options)
    for length in rng.integers(150_000, 170_000, count):
        x = noise(1, length, 1)
        np.testing.assert_allclose(session.run([x])[0][0, 0], [x.sum(), 0], atol=0.1)
        sizes.append(session.memory())
    return session, sizes


def test_old_tables_make_way_under_a_cap():
    _, sizes = transform_clips(25, max_memory=32 << 20)
    assert max(sizes) < 32 << 20


def test_tables_are_counted_kept_in_bounds_and_trimmed():
    session, sizes = transform_clips(40)
    assert sizes[3] > sizes[0] + (4 << 20)
    assert max(sizes) < 80 << 20
    session.trim()
    assert session.memory() < 1 << 16
