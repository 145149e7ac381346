"""Element-wise operators and reductions."""

import numpy as np
import scipy.special
from oracle import FLOATS, ROUNDS, SUMS

from builder import (
    ALL_TYPES,
    BOOLS,
    INTEGERS,
    NUMBERS,
    SIGNED,
    UNSIGNED,
    need,
    onnx_type,
    recipe,
    tame,
)

FUNCTIONS = """Floor Ceil Round Sqrt Exp Log Sin Cos Tan Asin Acos Atan Sinh Cosh Asinh Acosh Atanh
    Log1p Expm1 Reciprocal IsNaN Sqrt Exp Log"""
SQUASHERS = "Tanh Sigmoid Softplus Softsign Mish Tanh Sigmoid"
REDUCTIONS = "Sum Mean SumSquare Prod L1 L2 LogSum LogSumExp Min Max Sum Mean Max"


def no_nan(x, *_):
    return not np.isnan(x.astype(float)).any()


def no_infinity(x):
    return not np.isinf(x.astype(float)).any()


def tame_integers(*arrays):
    return arrays[0].dtype in FLOATS or tame(*arrays)


@recipe(6)
def function(g):
    g.add(g.choice(FUNCTIONS.split()), g.pick(FLOATS), error=ROUNDS)


@recipe(0.3)
def error_function(g):
    g.add("Erf", g.pick(FLOATS), error=ROUNDS, oracles=scipy.special.erf)


@recipe(2)
def sign_function(g):
    g.add(g.choice(["Abs", "Neg", "Sign"]), g.pick(NUMBERS), error=ROUNDS)


def rectify(g, x):
    kind = g.randrange(5)
    if kind == 0:
        return g.add("LeakyRelu", x, alpha=g.maybe(g.choice([0.2, 0.0, 1.5, -0.3])), error=ROUNDS)
    if kind == 1:
        shape = [n if n != g.length and g.chance(0.4) else 1 for n in x.shape[1:]]

        def fits(x, _):
            return all(n in (1, m) for n, m in zip(shape, x.shape[1:], strict=False))

        return g.add("PRelu", x, g.weights(shape, x.dtype), error=ROUNDS, defined=fits)
    if kind == 2:
        low, high = g.choice([(0.0, 6.0), (0.5, 1.0), (2.0, 1.0), (-1.0, 1.0)])
        need(low >= 0 or x.dtype not in UNSIGNED)
        return g.add("Clip", x, min=g.maybe(low), max=g.maybe(high), error=ROUNDS)
    return g.add("Relu", x, error=ROUNDS)


@recipe(4)
def rectifier(g):
    rectify(g, g.pick(NUMBERS))


@recipe(4)
def activation(g):
    others = "Elu Selu Celu HardSigmoid ThresholdedRelu Swish Shrink"
    g.add(
        g.choice(SQUASHERS.split() + others.split()),
        g.pick(FLOATS),
        **{
            name: g.maybe(g.uniform(0.1, 2)) for name in ("alpha", "beta", "gamma", "lambd", "bias")
        },
        error=SUMS,
        defined=no_infinity,
    )


@recipe(1)
def gated_activation(g):
    """By their formulas, since both oracles have the constants in float32 only."""

    def tanh_gate(x):
        return (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))) / 2

    op, approximate, gate = g.choice(
        [
            ("Gelu", None, scipy.special.ndtr),
            ("Gelu", "tanh", tanh_gate),
            ("HardSwish", None, lambda x: np.clip(x / 6 + 0.5, 0, 1)),
        ]
    )
    options = {"approximate": approximate, "error": SUMS, "defined": no_infinity}
    g.add(op, g.pick(FLOATS), oracles=lambda x: x * gate(x.astype(float)), **options)


def divisible(a, b):
    return a.dtype in FLOATS or (b.all() and not (a == np.iinfo(a.dtype).min).any())


@recipe(16)
def arithmetic(g):
    x = g.pick(NUMBERS)
    operands = [x, x if g.chance(0.08) else g.partner(x)]
    if g.chance(0.35):
        operands.reverse()
    op = g.choice(["Add", "Add", "Mul", "Mul", "Sub", "Div", "Min", "Max"])
    g.add(op, *operands, error=ROUNDS, defined=divisible if op == "Div" else None)


@recipe(1)
def remainder(g):
    x = g.pick(NUMBERS)
    divisor = g.operand(g.choice([2, 3, 7, -3 if x.dtype not in UNSIGNED else 5]), x.dtype)
    fmod = 1 if x.dtype in FLOATS and g.opset < 28 else g.maybe(1)
    g.add("Mod", x, divisor, fmod=fmod, error=ROUNDS, defined=divisible)


@recipe(2)
def power(g):
    x = g.pick(FLOATS + SIGNED[:2])
    dtype = x.dtype if g.chance(0.7) else g.choice(SIGNED + FLOATS[:2])
    whole = x.dtype in INTEGERS or dtype in INTEGERS
    exponent = g.choice([0, 1, 2, 3] if whole else [0, 1, 2, 2, 3, -1, 0.5, 0.5, 0.3, -2, 4])
    y = g.operand(np.full([1] * g.randrange(3), exponent), dtype)
    y = y if whole or g.chance(0.8) else g.partner(x)
    g.add("Pow", x, y, error=ROUNDS, defined=tame_integers)


@recipe(1)
def variadic(g):
    x = g.pick(NUMBERS)
    others = [g.partner(x) for _ in range(g.choice([0, 1, 2, 3, 20]))]
    need(sum(y.size > x.size for y in others) <= 1)
    op = g.choice(["Sum", "Mean", "Min", "Max"])
    g.add(op, x, *others, error=SUMS, defined=tame if op in ("Sum", "Mean") else None)


@recipe(3)
def comparison(g):
    x = g.pick()
    op = g.choice(["Equal", "Less", "Greater", "LessOrEqual", "GreaterOrEqual"])
    condition = g.add(op, x, g.partner(x))
    if g.chance(0.7):
        g.add("Where", condition, *g.sample([x, g.partner(condition, x.dtype)], 2))


@recipe(1)
def infinity(g):
    g.add("IsInf", g.pick(FLOATS), detect_negative=g.maybe(0), detect_positive=g.maybe(0))


@recipe(2)
def logic(g):
    x = g.pick(BOOLS + INTEGERS)
    op = ("" if x.dtype in BOOLS else "Bitwise") + g.choice(["And", "Or", "Xor", "Not"])
    if x.dtype in INTEGERS and g.chance(0.4):
        count = g.operand(lambda: g.randrange(70 if g.opset >= 28 else 8), x.dtype)
        g.add("BitShift", x, count, direction=g.choice(["LEFT", "RIGHT"]))
    else:
        g.add(op, x, *([] if op.endswith("Not") else [g.partner(x)]))


@recipe(3)
def cast(g):
    x, target = g.pick(), g.choice([*ALL_TYPES, g.usual_type, g.usual_type])

    def in_range(x, *_):
        if x.dtype not in FLOATS or target not in INTEGERS:
            return True
        x = x.astype(float)
        return ((x > (-1 if target in UNSIGNED else -128)) & (x < 127)).all()

    if g.chance(0.15) and target.itemsize == x.dtype.itemsize and target in INTEGERS:
        need(x.name in g.sources)
        g.add("BitCast", x, to=onnx_type(target))
    elif g.chance(0.2) and target in NUMBERS and target.kind != "V" and x.dtype.kind != "V":
        g.add("CastLike", x, g.pick([target]), defined=in_range)
    else:
        g.add("Cast", x, to=onnx_type(target), defined=in_range)


@recipe(6)
def reduction(g):
    x, name = g.pick(), g.choice(REDUCTIONS.split())
    is_extreme = name in ("Min", "Max")
    need(x.dtype in FLOATS or not name.startswith("Log"))

    def defined(x, *_):
        if name == "LogSum" and (x < 0).any():
            return False
        # Whether a partial product overflows hangs on the order of the factors.
        if (
            name == "Prod"
            and x.dtype in FLOATS
            and np.maximum(abs(x.astype(float)), 1).prod() > 1e38
        ):
            return False
        # ONNX Runtime saturates integer results where NumPy wraps them.
        return is_extreme or (tame(x) and (x.dtype in FLOATS or x.size > 0))

    g.add(
        "Reduce" + name,
        x,
        axes=g.axes(x.ndim, 0) if g.chance(0.85) else None,
        keepdims=g.maybe(0),
        noop_with_empty_axes=g.maybe(1),
        error=ROUNDS if is_extreme else SUMS,
        defined=defined,
    )


@recipe(1)
def position(g):
    x = g.pick(NUMBERS)
    op, axis, last = g.choice(["ArgMin", "ArgMax"]), g.maybe(g.axis(x.ndim)), g.maybe(1)
    g.add(op, x, axis=axis, keepdims=g.maybe(0), select_last_index=last, defined=no_nan)


@recipe(1)
def cumulative(g):
    x = g.pick(NUMBERS)
    op, axis = g.choice(["CumSum", "CumSum", "CumProd"]), g.axis(x.ndim)
    g.add(op, x, axis=axis, exclusive=g.maybe(1), reverse=g.maybe(1), error=SUMS, defined=tame)


@recipe(1)
def long_chain(g):
    """More instructions and operands than one fused map can hold."""
    x = g.pick(FLOATS, where=lambda x: x.size < 2000)
    for _ in range(g.choice([5, 12, 40])):
        if g.chance(0.25):
            x = g.add(g.choice(["Tanh", "Neg", "Abs"]), x, error=SUMS)
        else:
            x = g.add(g.choice(["Add", "Sub", "Mul", "Max"]), x, g.partner(x), error=ROUNDS)
