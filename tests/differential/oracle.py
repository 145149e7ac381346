"""What a node should give, by NumPy (onnx.reference) and ONNX Runtime together.

Each of the two has faults and gaps. Where just one of them can run a node, its answer counts, and
where they disagree, a ruling from the specification decides.
"""

import copy
import dataclasses
import functools
import warnings
from collections.abc import Callable

import ml_dtypes
import numpy as np
import onnxruntime
from onnx import NodeProto, defs, helper
from onnx.reference import ReferenceEvaluator
from onnxruntime.capi import onnxruntime_pybind11_state as runtime_errors
from rulings import Unsettled, settle

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
HALVES = (np.dtype(np.float16), BFLOAT16)
REALS = (np.dtype(np.float32), np.dtype(np.float64))
FLOATS = REALS + HALVES
CASTS = ("Cast", "CastLike", "BitCast")

# How a correct result may differ from the oracle's: not at all, by rounding relative to each
# element, or by rounding relative to the largest number that takes part.
EXACT, ROUNDS, SUMS = range(3)
NUMPY, RUNTIME = "NumPy", "ONNX Runtime"
RUNTIME_OPSET = 28  # the last that it loads; a recipe names NUMPY alone for what is newer


class Undecided(Exception):
    """The right answer is not defined, or not known."""


def epsilon(dtype):
    return float(ml_dtypes.finfo(dtype).eps)


def peak(x):
    sizes = np.abs(x.astype(np.float64))
    return float(sizes[np.isfinite(sizes)].max(initial=0))


def differs(got, want, tolerance):
    """Element by element. NaN matches only NaN, and an infinity only itself."""
    if want.dtype not in FLOATS:
        return (got != want) & ~(np.abs(got.astype(float) - want.astype(float)) < tolerance)
    got, want = got.astype(np.float64), want.astype(np.float64)
    same = (got == want) | (np.isnan(got) & np.isnan(want)) | np.isinf(tolerance)
    return ~(same | (np.abs(got - want) <= tolerance))


def _agree(a, b):
    if a.shape != b.shape or a.dtype != b.dtype:
        return False
    return not differs(a, b, 1e-4 * peak(b) + 1e-6 if b.dtype in FLOATS else 0).any()


def _at_the_edge(x):
    """Whether a result may hang on the flushing of denormals, or on the order of an overflow."""
    if x.dtype not in FLOATS:
        return False
    sizes = np.abs(x.astype(np.float64))
    return bool((((sizes > 0) & (sizes < 1e-18)) | ((sizes > 1e18) & (sizes < np.inf))).any())


def _with_rounding_noise(y, inputs, error, dtype, rng):
    scale = np.abs(y)
    if error == SUMS:
        terms = next((x for x in inputs if x.dtype in FLOATS), y)
        scale = max(peak(y), peak(terms) * max(terms.size / max(y.size, 1), 1) ** 0.5)
    noise = 4 * epsilon(y.dtype) * scale + (epsilon(dtype) * np.abs(y) if dtype in HALVES else 0)
    noisy = np.where(np.isfinite(y), y + rng.uniform(-1, 1, y.shape) * noise, y)
    return np.where(noisy == 0, rng.choice([0.0, -0.0], y.shape), noisy)


@dataclasses.dataclass
class Node:
    proto: NodeProto
    opset: int
    error: int = EXACT
    oracles: tuple | Callable = (NUMPY, RUNTIME)  # or a function of the inputs
    defined: Callable | None = None  # whether the result is, for these inputs
    captures: tuple = ()  # what its subgraphs read from outside

    @property
    def reads(self):
        return [name for name in [*self.proto.input, *self.captures] if name]

    def evaluate(self, values, rng=None):
        """The outputs by name. With `rng`, as a correct runtime might round them."""
        inputs = [values[name] for name in self.reads]
        if self.defined and not self.defined(*inputs):
            raise Undecided(self.proto.op_type)
        # Halves are computed in float, and rounded once.
        half = next((x.dtype for x in inputs if x.dtype in HALVES), None)
        if half is not None and self.proto.op_type not in CASTS:
            inputs = [x.astype(np.float32) if x.dtype in HALVES else x for x in inputs]
        else:
            half = None
        results = {}
        for name, y in zip(self.proto.output, self._consensus(inputs, rng), strict=True):
            dtype = half if half is not None and y.dtype == np.float32 else y.dtype
            if rng and self.error != EXACT and dtype in FLOATS:
                y = _with_rounding_noise(y, inputs, self.error, dtype, rng)
            results[name] = y.astype(dtype)
            if not rng and _at_the_edge(results[name]):
                raise Undecided(self.proto.op_type)
        return results

    def _consensus(self, inputs, rng):
        feeds = dict(zip(self.reads, inputs, strict=True))
        if not hasattr(self, "_model"):
            self._model = self._single_node_model(feeds)
        if callable(self.oracles):
            return [np.asarray(self.oracles(*inputs), inputs[0].dtype)]
        runs = {NUMPY: self._run_numpy, RUNTIME: self._run_runtime}
        answers = [y for oracle in self.oracles if (y := runs[oracle](feeds)) is not None]
        if not answers:
            raise Undecided(self.proto.op_type)
        if all(map(_agree, answers[0], answers[-1])):
            return answers[0]
        try:
            return settle(self.proto, inputs, *answers)
        except Unsettled:
            if not rng:
                raise
            return answers[0]  # A disturbed run only measures how far results move.

    def _single_node_model(self, feeds):
        graph = helper.make_graph(
            [self.proto],
            "node",
            [
                helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), None)
                for name, x in feeds.items()
            ],
            [helper.make_empty_tensor_value_info(name) for name in self.proto.output],
        )
        opsets = [helper.make_opsetid("", self.opset)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)

    def _run_numpy(self, feeds):
        try:
            with warnings.catch_warnings(action="ignore"):
                copies = {name: x.copy() for name, x in feeds.items()}
                outputs = self._evaluator.run(None, copies)
        except Exception:  # It raises anything, for its own gaps too.
            return None
        # NumPy widens a sum of narrow integers, but a reduction keeps its input's type.
        dtype = next(iter(feeds.values())).dtype if self.proto.op_type[:6] == "Reduce" else None
        return [np.asarray(y).astype(dtype or np.asarray(y).dtype) for y in outputs]

    def _run_runtime(self, feeds):
        is_empty = not all(x.size for x in feeds.values())
        crashes = is_empty and self.proto.op_type in ("Einsum", "Unique")
        if crashes or self._session is None:
            return None
        try:
            return self._session.run(None, {k: np.asarray(x, order="C") for k, x in feeds.items()})
        except Exception as refusal:  # The operands are not valid, which NumPy seldom notices.
            raise Undecided(self.proto.op_type) from refusal

    @functools.cached_property
    def _evaluator(self):
        return ReferenceEvaluator(self._model)

    @functools.cached_property
    def _session(self):
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = 1
        options.enable_cpu_mem_arena = False
        options.log_severity_level = 4
        if not defs.has(self.proto.op_type, min(self.opset, RUNTIME_OPSET)):
            return None
        model = copy.deepcopy(self._model)
        model.opset_import[0].version = min(self.opset, RUNTIME_OPSET)
        try:
            return onnxruntime.InferenceSession(
                model.SerializeToString(), options, enable_fallback=False
            )
        except runtime_errors.NotImplemented:
            return None
        except Exception as refusal:
            raise Undecided(self.proto.op_type) from refusal


def evaluate(nodes, given, rng=None):
    """Every value of a graph."""
    values = dict(given)
    for node in nodes:
        values |= node.evaluate(values, rng)
    return values


def plain_tolerance(want):
    if want.dtype not in FLOATS:
        return 0
    size = np.nan_to_num(np.abs(want.astype(np.float64)), posinf=0)
    return epsilon(want.dtype) * (size if want.dtype in HALVES else 4 * (size + peak(want)))


def conditioned_tolerances(nodes, given, want, trials=32):
    """For each element, a few times as far as rounding errors in all nodes can move it.

    No fixed bound would do: cancellation, division and thresholds amplify rounding at will.
    """
    rng = np.random.default_rng(0)
    spread = {name: np.zeros(y.shape) for name, y in want.items()}
    for _ in range(trials):
        for name, y in evaluate(nodes, given, rng).items():
            if y.shape != want[name].shape:
                raise Undecided("a shape hangs on rounding")
            moved = np.abs(y.astype(np.float64) - want[name].astype(np.float64))
            # A quotient by mere rounding error has no bound, though a trial seldom draws a larger.
            size = np.abs(want[name].astype(np.float64))
            at_pole = (size > 1e5) & (moved > size / 2)
            moved = np.where(np.isfinite(moved) & ~at_pole, moved, np.inf)
            spread[name] = np.maximum(spread[name], np.where(differs(y, want[name], 0), moved, 0))
    return {name: 4 * spread[name] + plain_tolerance(y) for name, y in want.items()}
