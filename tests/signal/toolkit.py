"""The operators of ai.phasor as functions of NumPy arrays, and random arguments for them."""

import numpy as np
from numerics import assert_close, to_pairs

from support import graphs, phasor

# Odd, prime, smooth and tiny.
LENGTHS = [1, 2, 3, 4, 5, 7, 8, 9, 12, 13, 16, 17, 25, 31, 37]


def run(op, inputs, *, options=None, **arguments):
    """All outputs. Complex inputs are passed as pairs."""
    inputs = [to_pairs(x) if np.iscomplexobj(x) else x for x in inputs]
    model, feeds = graphs.node_model(op, inputs, opset=1, domain="ai.phasor", **arguments)
    return phasor.run(model, feeds, **(options or {}))


def call(op, *inputs, **arguments):
    return run(op, inputs, **arguments)[0]


def assert_matches(got, want, dtype, slack=1):
    assert_close(got, to_pairs(want) if np.iscomplexobj(want) else want, dtype, slack)


def wide(x):
    return x.astype(np.complex128 if np.iscomplexobj(x) else np.float64)


class Dice:
    """The random choices of one trial."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.dtype = self.pick(np.float32, np.float64)
        self.options = {"isa": self.pick(*phasor.isas()), "optimize": self.chance(0.8)}

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def chance(self, probability=0.5):
        return bool(self.rng.random() < probability)

    def between(self, least, most):
        return int(self.rng.integers(least, most + 1))

    def maybe(self, value):
        return value if self.chance() else None

    def shape(self, rank):
        return [self.pick(*LENGTHS) for _ in range(rank)]

    def batch(self):
        return [self.between(1, 3) for _ in range(self.between(0, 2))]

    def axes(self, rank, count):
        """May name an axis twice."""
        return [self.between(-rank, rank - 1) for _ in range(count)]

    def signal(self, shape, is_complex=False):
        x = self.rng.standard_normal([*shape, 2]).astype(self.dtype)
        return x[..., 0] + 1j * x[..., 1] if is_complex else x[..., 0]

    def window(self, length):
        return self.rng.uniform(0.3, 1, length).astype(self.dtype)


def given(**arguments):
    """Without those that are None, so that each side's default holds."""
    return {name: value for name, value in arguments.items() if value is not None}
