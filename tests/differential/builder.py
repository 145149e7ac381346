"""A random graph, grown a node at a time beside example values."""

import dataclasses
import math
import random

import numpy as np
from onnx import defs, helper
from oracle import BFLOAT16, EXACT, FLOATS, NUMPY, REALS, ROUNDS, RUNTIME, Node, Undecided

SIGNED = tuple(map(np.dtype, ["int64", "int32", "int16", "int8"]))
UNSIGNED = tuple(map(np.dtype, ["uint64", "uint32", "uint16", "uint8"]))
INTEGERS = SIGNED + UNSIGNED
BOOLS = (np.dtype(bool),)
NUMBERS = FLOATS + INTEGERS
ALL_TYPES = NUMBERS + BOOLS
FLOAT32 = REALS[:1]
MAX_ELEMENTS = 60_000

RECIPES = []


def recipe(weight):
    """Registers a function that adds a few nodes to a Builder. It may give up by Undecided."""

    def register(function):
        RECIPES.append((function, weight))
        return function

    return register


def need(condition):
    if not condition:
        raise Undecided


def onnx_type(dtype):
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def tame(*arrays):
    """Whether sums may be taken in any order, or by any algorithm."""
    return all((np.abs(x.astype(np.float64)) < 1e3).all() for x in arrays)


@dataclasses.dataclass
class Value:
    name: str
    example: np.ndarray

    def __getattr__(self, name):
        return getattr(self.example, name)


def _allows(schema, position, dtype):
    formal = schema.inputs[min(position, len(schema.inputs) - 1)]
    name = {"float32": "float", "float64": "double"}.get(dtype.name, dtype.name)
    return f"tensor({name})" in formal.types


class Builder(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.numpy = np.random.default_rng(seed)
        self.opset = self.choice([*range(7, 30), 11, 13, 17, 18, 20, 21, 23, 27, 29, 29, 29])
        self.usual_type = self.choice([*ALL_TYPES, *REALS * 2, *FLOAT32 * 18])
        self.length = self.choice([11, 13, 17, 19, 23, 37, 67])  # the extent that runs vary
        self.has_specials = self.chance(0.1)
        self.has_empties = self.chance(0.12)
        self.meddles = self.chance(0.4)
        self.max_elements = MAX_ELEMENTS
        self.nodes, self.pool = [], []
        self.examples, self.constants = {}, {}
        self.sources = {}  # for each input, a function of the varying extent that draws it

    def chance(self, probability):
        return self.random() < probability

    def maybe(self, value):
        """`value`, or None for the default."""
        return value if self.chance(0.6) else None

    def axis(self, rank):
        need(rank > 0)
        return self.spelled(self.randrange(rank), rank)

    def axes(self, rank, least=1):
        need(rank >= least)
        return [self.spelled(a, rank) for a in self.sample(range(rank), self.randint(least, rank))]

    def spelled(self, axis, rank):
        return axis - rank if self.opset >= 11 and self.chance(0.4) else axis

    def extent(self):
        if self.has_empties and self.chance(0.15):
            return 0
        return self.choice([1, 1, 2, 2, 3, 3, 4, 5, 6, 8, 9, 16, 24, 33])

    def shape(self, rank):
        while True:
            shape = [self.extent() for _ in range(rank)]
            if rank and self.chance(0.5):
                shape[self.choice([0, -1, -1, self.randrange(rank)])] = self.length
            if math.prod(shape) <= self.choice([300, 3000, 30_000]):
                return shape

    def noise(self, shape, dtype, specials=False):
        dtype = np.dtype(dtype)
        if dtype in BOOLS:
            return np.asarray(self.numpy.random(shape) < 0.5)
        if dtype in INTEGERS:
            return np.asarray(self.numpy.integers(-9 * (dtype in SIGNED), 10, shape)).astype(dtype)
        x = np.asarray(self.numpy.standard_normal(shape))
        if self.chance(0.15):
            x = np.round(x * 2) / 2
        if specials:
            odd = self.numpy.choice([np.nan, np.inf, -np.inf, 0.0, -0.0], shape)
            x = np.where(self.numpy.random(shape) < 0.1, odd, x)
        return np.asarray(x).astype(dtype)

    def name(self, example):
        value = Value(f"v{len(self.examples)}", np.asarray(example))
        self.examples[value.name] = value.example
        return value

    def constant(self, array, dtype=None):
        value = self.name(np.asarray(array, dtype))
        self.constants[value.name] = value.example
        return value

    def source(self, draw):
        value = self.name(draw(self.length))
        self.sources[value.name] = draw
        return value

    def input(self, shape, dtype):
        def draw(length):
            dims = [length if extent == self.length else extent for extent in shape]
            return self.noise(dims, dtype, self.has_specials)

        need(math.prod(shape) <= MAX_ELEMENTS)
        self.pool.append(self.source(draw))
        return self.pool[-1]

    def operand(self, draw, dtype=None):
        """A constant, or at times an input: an array, or a function that draws one for each run."""
        source = (lambda _: np.asarray(draw(), dtype)) if callable(draw) else None
        source = source or (lambda _: np.asarray(draw, dtype))
        return self.source(source) if self.chance(0.25) else self.constant(source(self.length))

    def weights(self, shape, dtype, scale=1.0):
        need(math.prod(shape) <= 4 * MAX_ELEMENTS)
        scale = scale if dtype in FLOATS else 1
        return self.operand(lambda: self.noise(shape, dtype) * np.asarray(scale, dtype), dtype)

    def pick(self, types=ALL_TYPES, ranks=range(6), where=lambda _: True):
        """A value so far, most often the last; or a new input."""
        fit = [x for x in self.pool if x.dtype in types and x.ndim in ranks and where(x)]
        fit = [x for x in fit if x.size <= MAX_ELEMENTS]
        if fit and self.chance(0.92):
            return fit[-1] if self.chance(0.65) else self.choice(fit)
        dtype = self.usual_type if self.usual_type in types else self.choice(types)
        rank = self.choice([r for r in (0, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5) if r in ranks])
        x = self.input(self.shape(rank), dtype)
        need(where(x))
        return x

    def partner(self, x, dtype=None):
        """An operand that broadcasts with x."""
        dtype = np.dtype(dtype or x.dtype)

        def fits(y):
            pairs = list(zip(x.shape[::-1], y.shape[::-1], strict=False))
            shared = math.prod(min(pair) for pair in pairs)
            small = x.size * y.size <= MAX_ELEMENTS * max(shared, 1)
            return y.dtype == dtype and small and all(a == b or 1 in (a, b) for a, b in pairs)

        known = list(filter(fits, self.pool))
        if known and self.chance(0.35):
            return self.choice(known)
        shape = [n if self.chance(0.6) else 1 for n in x.shape[self.randint(0, x.ndim) :]]
        if self.chance(0.3):
            return self.input(self.choice([shape, x.shape]), dtype)
        if self.chance(0.3):
            return self.constant(self.choice([0, 1, 2, 3, 0.5]), dtype)
        return self.weights([1 if n == self.length else n for n in shape], dtype)

    def add(self, op, *inputs, outputs=1, error=EXACT, oracles=None, defined=None, **named):
        """Adds a node, and gives its output, or a list of them.

        Each of `named` becomes an attribute or an input, as the opset has it, or is left out.
        """
        need(defs.has(op, self.opset))
        schema = defs.get_schema(op, self.opset)
        need(not schema.deprecated)
        captures = tuple(x.name for x in named.pop("captures", ()))
        inputs = list(map(self._meddled, inputs))
        attributes = {k: v for k, v in named.items() if k in schema.attributes and v is not None}
        for position, formal in enumerate(schema.inputs):
            if (value := named.get(formal.name)) is not None:
                inputs += [None] * (position - len(inputs))
                inputs.append(value if isinstance(value, Value) else self._listed(value, inputs))
        need(all(_allows(schema, i, x.dtype) for i, x in enumerate(inputs) if x))
        names = [f"v{len(self.examples) + i}" for i in range(outputs)]
        attributes = {k: v for k, v in attributes.items() if not (isinstance(v, list) and not v)}
        proto = helper.make_node(op, [x.name if x else "" for x in inputs], names, **attributes)
        if op.endswith("Cast") and BFLOAT16 in (inputs[0].dtype, _target(named)):
            oracles = (NUMPY,)
        node = Node(proto, self.opset, error, oracles or (NUMPY, RUNTIME), defined, captures)
        results = node.evaluate(self.examples).values()
        need(all(y.size <= self.max_elements and y.ndim <= 6 for y in results))
        self.nodes.append(node)
        self.pool += [self.name(y) for y in results]
        return self.pool[-1] if outputs == 1 else self.pool[-outputs:]

    def _meddled(self, x):
        """At times another value of x's shape, so that a recipe nearly matches a rewrite."""
        is_computed = x.name not in self.constants and x.dtype in REALS and x.ndim > 0
        if not (self.meddles and is_computed and self.chance(0.15)):
            return x
        axis, kind = self.randrange(x.ndim), self.randrange(5)
        if kind == 0 and self.opset >= 10:
            bounds = ([-1], [-(2**63)], [axis], [-1])
            return self.aside("Slice", x, *(self.constant(b, np.int64) for b in bounds))
        if kind == 1:
            order = self.sample(range(x.ndim), x.ndim)
            turned = self.aside("Neg", self.aside("Transpose", x, perm=order))
            return self.aside("Transpose", turned, perm=np.argsort(order).tolist())
        if kind == 2 and x.shape[axis] != self.length:
            factors = self.noise([x.shape[axis]] + [1] * (x.ndim - 1 - axis), x.dtype)
            return self.aside("Mul", x, self.constant(factors), error=ROUNDS)
        if kind == 3:
            cuts = [(1, 2**63 - 1), (0, 1)]
            parts = [self.aside("Slice", x, starts=[a], ends=[b], axes=[axis]) for a, b in cuts]
            return self.aside("Concat", *parts, axis=axis)
        factor = self.constant(self.choice([1, -1, 2, 0.3]), x.dtype)
        return self.aside(self.choice(["Mul", "Div"]), x, factor, error=ROUNDS)

    def aside(self, op, *inputs, **named):
        """As `add`, for a step of a recipe that others seldom build on."""
        y = self.add(op, *inputs, **named)
        self.pool.insert(0, self.pool.pop())
        return y

    def _listed(self, value, inputs):
        return self.operand(value, inputs[0].dtype if isinstance(value, float) else np.int64)


def _target(named):
    return helper.tensor_dtype_to_np_dtype(named["to"])
