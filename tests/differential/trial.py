"""One seed: a random graph, run in several ways and at several shapes, against the oracles."""

import collections
import contextlib
import functools
import importlib

import numpy as np
import oracle
from forms import Package, needed
from onnx import helper
from oracle import Undecided
from rulings import Unsettled

from builder import RECIPES, Builder
from support import phasor

for family in ("math", "tensor", "nn", "sequence", "signal", "control", "exported"):
    importlib.import_module("recipes_" + family)

# Recipes whose steps the planner merges with their neighbours.
MOVERS = ["transpose", "slicing", "reshape", "arithmetic"]
THEMES = [
    ["concat", "split", "scatter_nd", "cache_update", "pad", "repeat", "gather"],
    ["concat", "cache_update", "function", "reduction", "cast", "softmax"],
    ["concat", "convolution", "transposed_convolution", "pad", "rectifier"],
    ["concat", "matrix_product", "gemm", "rectifier", "reduction"],
    ["short_time_transform", "framed_transform", "any_transform", "pad", "concat"],
    ["transform_by_basis", "synthesis", "long_filter"],
    ["streaming_residual_block", "channels_last_convolution", "gated_halves", "functional_pad"],
    ["masked_attention", "slice_assignment", "complex_mask", "unfold", "fake_quantized_layer"],
    ["attention", "cache_write", "causal_convolution", "linear_attention", "experts", "gated_unit"],
]


def grow(seed):
    g = Builder(seed)
    wanted = g.choice([1, 3, 5, 8, 8, 12, 20])
    functions, weights = zip(*RECIPES, strict=True)
    # A graph of few kinds of nodes has them meet in more ways.
    if g.chance(0.6):
        theme = MOVERS + g.choice(THEMES) + [f.__name__ for f in g.sample(functions, 3)]
        weights = [w * (1 if f.__name__ in theme else 0.02) for f, w in RECIPES]
    while len(g.nodes) < wanted:
        with contextlib.suppress(Undecided):
            g.choices(functions, weights)[0](g)
    return g


def choose_outputs(g):
    """Most of what nothing reads, and a little of the rest."""
    made = [name for node in g.nodes for name in node.proto.output]
    read = {name for node in g.nodes for name in node.reads}
    eager = g.choice([0, 0, 0.1, 0.3])
    return [n for n in made if n == made[-1] or g.chance(eager if n in read else 0.9)]


class Expectation:
    """What one set of inputs should give; `want` is None if that is not known."""

    def __init__(self, g, nodes, feeds, want=None):
        self.nodes, self.feeds, self.given = nodes, feeds, feeds | g.constants
        try:
            self.want = want or oracle.evaluate(nodes, self.given)
        except Undecided:
            self.want = None

    @functools.cached_property
    def tolerances(self):
        try:
            return oracle.conditioned_tolerances(self.nodes, self.given, self.want)
        except Undecided:
            return None

    def fault(self, name, got):
        want = self.want[name]
        if (got.dtype, got.shape) != (want.dtype, want.shape):
            if got.dtype == want.dtype and self.tolerances is None:
                return None
            return f"{name} is {got.dtype}{got.shape}, not {want.dtype}{want.shape}"
        if not oracle.differs(got, want, oracle.plain_tolerance(want)).any():
            return None
        if self.tolerances is None:
            return None
        wrong = np.argwhere(oracle.differs(got, want, self.tolerances[name]))
        if len(wrong) == 0:
            return None
        at = tuple(wrong[0].tolist())
        return f"{name}{list(at)} is {got[at]}, not {want[at]} ({len(wrong)} of {want.size} wrong)"


def first_fault(model, fixed_inputs, expectations, options):
    """Runs one session through all expectations."""
    try:
        session = phasor.Session(model, **options)
    except phasor.Error as error:
        return f"loading: {error}"
    for run, expected in enumerate(expectations):
        feeds = {name: (expected.feeds | fixed_inputs)[name].copy() for name in session.input_names}
        try:
            results = session.run(feeds)
        except phasor.Error as error:
            if expected.want is None:
                continue
            return f"run {run}: {error}"
        for name, x in expected.feeds.items():
            if name in feeds and feeds[name].tobytes() != x.tobytes():
                return f"run {run}: input {name} was overwritten"
        for name, got in zip(session.output_names, results, strict=True):
            if expected.want and (fault := expected.fault(name, got)):
                return f"run {run}: {fault}"
    return None


def describe(g, nodes):
    def typed(name):
        if not name:
            return "-"
        x = g.examples[name]
        values = f"={x.tolist()}" if x.size <= 8 and name in (g.constants | g.sources) else ""
        return f"{'const ' * (name in g.constants)}{name}:{x.dtype}{list(x.shape)}{values}"

    lines = [f"opset {g.opset}"]
    for proto in (node.proto for node in nodes):
        attributes = [helper.printable_attribute(a) for a in proto.attribute]
        operands = ", ".join([*map(typed, proto.input), *attributes])
        lines.append(f"{', '.join(map(typed, proto.output))} = {proto.op_type}({operands})")
    return "\n  ".join(lines)


def smallest_report(g, nodes, outputs, expectations, options):
    """Of the first value that is wrong when it is the only output, if there is one."""
    for kept in [*([name] for node in nodes for name in node.proto.output), outputs]:
        part = needed(nodes, kept)
        fault = first_fault(Package(g).model(part, kept, plain=True), {}, expectations, options)
        if fault:
            return f"{fault}\n  outputs {kept}, {describe(g, part)}"
    return f"only as packaged\n  outputs {outputs}, {describe(g, nodes)}"


def expectations_for(g):
    """The examples; other data; another length; and the examples again, on a cached plan."""
    first = Expectation(g, g.nodes, {name: g.examples[name] for name in g.sources}, g.examples)
    lengths = [g.length, g.length + g.choice([-5, -1, 1, 2, 8, 30])]
    others = [{name: draw(length) for name, draw in g.sources.items()} for length in lengths]
    return [first, *(Expectation(g, g.nodes, feeds) for feeds in others), first]


def rewrites_in(model, feeds):
    with contextlib.suppress(phasor.Error):
        session = phasor.Session(model)
        steps = session.steps({name: feeds[name] for name in session.input_names})
        return {name.strip() for step in steps for name in step["rewrites"].split(",") if name}
    return ()


def try_seed(seed, tally=None):
    """A report of what went wrong, or None. `tally` counts what was exercised."""
    try:
        return _try_seed(seed, collections.Counter() if tally is None else tally)
    except Unsettled as node:
        return f"seed {seed}: the references disagree on {node}; add a ruling"


def _try_seed(seed, tally):
    with np.errstate(all="ignore"):
        g = grow(seed)
        outputs, package = choose_outputs(g), Package(g)
        model, expectations = package.model(g.nodes, outputs), expectations_for(g)
        tally.update(node.proto.op_type for node in needed(g.nodes, outputs))
        tally.update("undecided run" if e.want is None else "decided run" for e in expectations)
        tally.update(rewrites_in(model, package.fixed_inputs | g.examples))
        threads = g.choice([1, 1, 1, 3])
        for optimize in (False, True):
            for isa in phasor.isas():
                options = {"isa": isa, "optimize": optimize, "threads": threads}
                if fault := first_fault(model, package.fixed_inputs, expectations, options):
                    smallest = smallest_report(g, g.nodes, outputs, expectations, options)
                    return f"seed {seed}, {options}: {fault}\n  smallest: {smallest}"
    return None
