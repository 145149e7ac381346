"""A loop is planned once, not once an iteration."""

import numpy as np
from planned import ints, model_of, noise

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
