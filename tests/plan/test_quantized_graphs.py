"""Seeded random chains of quantised layers, at several lengths, against ONNX Runtime.

Static scales are powers of two and biases are whole, so every runtime must give the same levels.
"""

import os

import numpy as np
import pytest

from support import peer, phasor
from support.quantized import assert_same, model_of

SEEDS = range(*map(int, os.environ.get("PHASOR_SEEDS", "0:40").split(":")))


class Chain:
    """Layers on floats [N, channels, T, width], or without the width."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.rank, self.channels = self.pick(1, 1, 2), self.pick(1, 4, 18)
        self.first_channels, self.nodes, self.constants, self.last = self.channels, [], {}, "x"

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def each_axis(self, *choices):
        return [self.pick(*choices) for _ in range(self.rank)]

    def constant(self, value, dtype):
        name = f"k{len(self.constants)}"
        self.constants[name] = np.asarray(value, dtype)
        return name

    def add(self, op, *inputs):
        self.last = f"v{len(self.nodes)}"
        self.nodes.append(f"{self.last} = {op}({', '.join(inputs)})")
        return self.last

    def levels(self, scale=None):
        """A scale and a zero point."""
        zero = self.constant(self.pick(0, 100, 128), np.uint8)
        return self.constant(scale or self.pick(0.5, 1, 2), np.float32), zero

    def weights(self, *shape):
        """Small enough that ONNX Runtime's sums do not saturate."""
        dtype, zero = self.pick((np.int8, 0), (np.uint8, 7))
        levels = self.constant(self.random.integers(-7, 8, shape) + zero, dtype)
        return levels, self.constant(1 / 32, np.float32), self.constant(zero, dtype)

    def product(self, ops, w, attributes=""):
        """In one of the three spellings."""
        x, y = self.levels(), self.levels()
        q, form = self.add("QuantizeLinear", self.last, *x), self.pick(*ops)
        if form.startswith("QLinear"):
            self.add("DequantizeLinear", self.add(form + attributes, q, *x, *w, *y), *y)
        elif form.endswith("Integer"):
            sums = self.add("Cast<to=1>", self.add(form + attributes, q, w[0], x[1], w[2]))
            self.add("Mul", sums, self.add("Mul", x[0], w[1]))
        else:
            factors = self.add("DequantizeLinear", q, *x), self.add("DequantizeLinear", *w)
            self.add(form + attributes, *factors)

    def convolve(self):
        groups = self.pick(1, 1, self.channels, 2 - self.channels % 2)
        taps, filters = self.each_axis(1, 1, 3, 4), groups * self.pick(1, 4, 9)
        dilations = self.each_axis(1, 1, 2)
        reach = [(count - 1) * gap for count, gap in zip(taps, dilations, strict=True)]
        before = [self.pick(0, each // 2, each) for each in reach]
        pads = before + [each - some for each, some in zip(reach, before, strict=True)]
        window = f"pads={pads}, dilations={dilations}, strides={self.each_axis(1, 1, 2)}"
        w = self.weights(filters, self.channels // groups, *taps)
        self.product(("Conv", "QLinearConv", "ConvInteger"), w, f"<{window}, group={groups}>")
        self.channels = filters

    def multiply(self):
        order = [0, *range(2, 2 + self.rank), 1]
        self.add(f"Transpose<perm={order}>", self.last)
        w = self.weights(self.channels, columns := self.pick(3, 16, 70))
        self.product(("MatMul", "QLinearMatMul", "MatMulInteger"), w)
        self.add(f"Transpose<perm={np.argsort(order).tolist()}>", self.last)
        self.channels = columns

    def pad(self):
        pads = [0, 0, *self.each_axis(0, 2), 0, 0, *self.each_axis(0, 1)]
        mode = self.pick("constant", "constant", "edge")
        self.add(f'Pad<mode="{mode}">', self.last, self.constant(pads, np.int64))

    def adjust(self):
        shape = self.pick((), (self.channels, *[1] * self.rank))
        op = self.pick("Add", "Mul", "Max", "Min", "Sub")
        self.add(op, self.last, self.constant(self.random.choice([-2, 1, 4], shape), np.float32))

    def activate(self):
        self.add(self.pick("Relu", "LeakyRelu<alpha=0.25>"), self.last)

    def branch(self):
        skipped, levels = self.last, self.levels()
        q = self.add("QuantizeLinear", skipped, *levels)
        w = self.weights(self.channels, self.channels, *[1] * self.rank)
        self.add("DequantizeLinear", q, *levels)
        self.product(("Conv", "QLinearConv", "ConvInteger"), w)
        self.add("Add", *self.random.permutation([self.last, skipped]))

    def model(self):
        layers = self.convolve, self.multiply, self.pad, self.adjust, self.activate, self.branch
        for _ in range(self.random.integers(2, 8)):
            self.pick(self.convolve, *layers)()
        width = ", 5" * (self.rank - 1)
        ends = f"(float[N, {self.first_channels}, T{width}] x) => (float[] y)"
        graph = f"{ends} {{ {'  '.join(self.nodes)}  y = Identity({self.last}) }}"
        return model_of(graph, **self.constants)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_chain_gives_the_same_levels(seed):
    chain = Chain(seed)
    model = chain.model()
    sessions = [phasor.Session(model, isa=isa) for isa in phasor.isas()[-3:]]
    for batch, length in ((1, 150), (1, 131), (2, 17), (1, 1)):
        shape = (batch, chain.first_channels, length, 5)[: 2 + chain.rank]
        x = chain.random.integers(-60, 60, shape).astype(np.float32)
        (want,) = peer.run(model, {"x": x})
        for session in sessions:
            assert_same(session.run([x])[0], want)
