"""Random graphs with one number spoilt. They may run or be refused, but nothing worse."""

import os

import numpy as np
import pytest
from forms import Package
from onnx import AttributeProto
from trial import grow

from support import phasor

FIRST, END = map(int, os.environ.get("PHASOR_SEEDS", "0:100").split(":"))
BATCH, VARIANTS = 50, 20
EXTREMES = [0, 1, -1, 2, -2, 7, 13, -13, 2**31 - 1, -(2**31), 2**32, 2**47, 2**62, 2**63 - 1]
EXTREMES += [-(2**63), 1 - 2**63]
ODD_FLOATS = [0.0, -1.0, 1e-30, 1e30, float("inf"), float("nan")]


def spoil_attribute(g, attribute):
    if attribute.type == AttributeProto.INT:
        attribute.i = g.choice(EXTREMES)
    elif attribute.type == AttributeProto.FLOAT:
        attribute.f = g.choice(ODD_FLOATS)
    elif attribute.ints and g.chance(0.8):
        attribute.ints[g.randrange(len(attribute.ints))] = g.choice(EXTREMES)
    elif attribute.ints:
        del attribute.ints[-1]


def spoilt_array(g, x):
    if x.size and x.dtype.kind in "if" and g.chance(0.7):
        x = x.copy()
        choices = EXTREMES if x.dtype.kind == "i" else ODD_FLOATS
        x.flat[g.randrange(x.size)] = np.array(g.choice(choices)).astype(x.dtype)
        return x
    shapes = [x.shape[1:], (*x.shape, 1), (*x.shape[:-1], 0), (0, *x.shape[1:]), x.shape[::-1]]
    return np.resize(x, g.choice(shapes))


def spoilt_model(g):
    """A model and its feeds. The builder is left as it was."""
    node = g.choice(g.nodes)
    proto, examples, constants = node.proto, g.examples, g.constants
    node.proto = type(proto).FromString(proto.SerializeToString())
    given = [name for name in proto.input if name in constants or name in g.sources]
    if given and g.chance(0.6):
        name = g.choice(given)
        g.examples = examples | {name: spoilt_array(g, examples[name])}
        g.constants = {name: g.examples[name] for name in constants}
    elif proto.attribute:
        spoil_attribute(g, g.choice(node.proto.attribute))
    outputs = [*proto.output, g.nodes[-1].proto.output[0]][: g.randint(1, len(proto.output) + 1)]
    model, feeds = Package(g).model(g.nodes, sorted(set(outputs)), plain=True), g.examples
    node.proto, g.examples, g.constants = proto, examples, constants
    return model, feeds


def try_spoilt(seed):
    """Counts the refusals."""
    refusals = 0
    with np.errstate(all="ignore"):
        g = grow(seed)
        for _ in range(VARIANTS):
            model, feeds = spoilt_model(g)
            try:
                session = phasor.Session(model, optimize=g.chance(0.8), max_memory=64 << 20)
                session.set_timeout(1)
                session.run({name: feeds[name] for name in session.input_names})
            except phasor.Error as error:
                assert str(error)
                refusals += 1
    return refusals


@pytest.mark.parametrize("first", range(FIRST, END, BATCH))
def test_spoilt_graphs_run_or_are_refused(first):
    assert 0 < sum(map(try_spoilt, range(first, first + BATCH))) < BATCH * VARIANTS
