"""What ONNX's specification says where its NumPy reference and ONNX Runtime give two answers.

A ruling gives the right outputs for a dispute that it knows, and else None. It works them out
itself where that is short.
"""

import dataclasses

import numpy as np
from onnx import helper

RULINGS = {}


class Unsettled(Exception):
    """The references disagree and no ruling says why: read the specification, and add one."""


@dataclasses.dataclass
class Dispute:
    attributes: dict
    inputs: list  # those that are not omitted
    by_numpy: list
    by_runtime: list


def ruling(*ops):
    def register(function):
        for op in ops:
            RULINGS.setdefault(op, []).append(function)
        return function

    return register


def settle(proto, inputs, by_numpy, by_runtime):
    attributes = {a.name: helper.get_attribute_value(a) for a in proto.attribute}
    for function in RULINGS.get(proto.op_type, ()):
        if outputs := function(Dispute(attributes, inputs, by_numpy, by_runtime)):
            return outputs
    operands = [x.tolist() if 0 < x.size <= 4 else f"{x.dtype}{list(x.shape)}" for x in inputs]
    raise Unsettled(f"{proto.op_type} {attributes} of {operands}")


@ruling("ReduceMin", "ReduceMax")
def nan_is_kept(d):
    """They are "similar to numpy". ONNX Runtime keeps or loses a NaN by where it lies."""
    return d.by_numpy if np.isnan(d.inputs[0].astype(float)).any() else None


@ruling("ReduceMean")
def the_mean_of_nothing_is_nan(d):
    """That is "undefined", so our manual chooses 0 / 0. ONNX Runtime gives 0."""
    return d.by_numpy if d.inputs[0].size == 0 else None


@ruling("ReduceSum", "ReduceMean", "MatMul", "Gemm", "Einsum")
def a_sum_may_take_any_order(d):
    """So where terms cancel, both are right if they differ by no more than the terms' rounding."""
    terms = np.abs(d.inputs[0].astype(float)).sum()
    is_rounding = (np.abs(d.by_numpy[0] - d.by_runtime[0]) <= 1e-7 * terms).all()
    return d.by_numpy if d.inputs[0].dtype.kind == "f" and is_rounding else None


@ruling("ReduceProd")
def integers_wrap(d):
    """Overflow is left open, so our manual chooses. ONNX Runtime saturates."""
    return d.by_numpy if d.inputs[0].dtype.kind in "iu" else None


@ruling("MatMulInteger")
def a_sum_of_no_products_is_zero(d):
    """It "behaves like numpy.matmul". ONNX Runtime leaves the result unwritten."""
    return [np.zeros_like(d.by_numpy[0])] if d.inputs[0].shape[-1] == 0 else None


@ruling("Pow")
def a_half_power_is_no_root(d):
    """It is x^y, which IEEE 754 makes +inf for -inf. NumPy takes a square root, and gets NaN."""
    x, y = d.inputs
    is_lowest = (x == -np.inf) & (y == 0.5)
    return [np.where(is_lowest, np.inf, d.by_numpy[0])] if is_lowest.any() else None


@ruling("Cast", "CastLike")
def a_cast_rounds_once(d):
    """ONNX Runtime takes a double to a half by way of float, which moves a near tie."""
    return d.by_numpy if (d.inputs[0].dtype, d.by_numpy[0].dtype) == ("f8", "f2") else None


@ruling("Clip")
def an_omitted_bound_leaves_infinities(d):
    """Clip's function body skips an omitted bound. ONNX Runtime takes the largest finite one."""
    return d.by_numpy if len(d.inputs) < 3 and np.isinf(d.inputs[0].astype(float)).any() else None


@ruling("Unsqueeze")
def axes_count_in_the_output(d):
    """So their order is free. The reference of the old opsets inserts them in turn."""
    return [np.expand_dims(d.inputs[0], d.attributes["axes"])] if "axes" in d.attributes else None


@ruling("Slice")
def bounds_are_clamped(d):
    """Going backwards, a start is clamped to [0, n - 1] and an end to [-1, n - 1]. NumPy lets a
    start fall off the front, and ONNX Runtime takes the largest end for "all the way"."""
    if len(d.inputs) < 5:
        return None
    y, *bounds = d.inputs
    for start, end, axis, step in zip(*(b.tolist() for b in bounds), strict=True):
        n, back = y.shape[axis], int(step < 0)
        start = min(max(start + n * (start < 0), 0), n - back)
        end = min(max(end + n * (end < 0), -back), n - back)
        y = y.take(np.arange(start, end, step), axis)
    return [y]


@ruling("Attention")
def a_single_query_is_causal_too(d):
    """Query i attends key j "iff j <= i + offset". ONNX Runtime shows a lone query every key."""
    return d.by_numpy if d.attributes.get("is_causal") and d.inputs[0].shape[2] == 1 else None


@ruling("GridSample")
def a_cubic_pads_its_taps(d):
    """The specification points to PyTorch, which repeats the border under each tap, as ONNX
    Runtime does. The reference moves the position itself, and so jumps at the border."""
    is_cubic = d.attributes.get("mode", b"").endswith(b"cubic")
    return d.by_runtime if is_cubic and d.attributes.get("padding_mode") == b"border" else None
