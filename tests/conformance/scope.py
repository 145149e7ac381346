"""Which of the onnx package's test cases Phasor must pass, by a rule that does not ask Phasor."""

import functools

import onnx
from onnx import AttributeProto, TensorProto

from support import node_cases

_TYPE_NAMES = """FLOAT DOUBLE FLOAT16 BFLOAT16 BOOL INT8 INT16 INT32 INT64 UINT8 UINT16 UINT32
    UINT64 INT4 UINT4"""
TYPES = {getattr(TensorProto, name) for name in _TYPE_NAMES.split()}

# For images, text, training and optional values.
_FOREIGN_NAMES = """AffineGrid CenterCropPad DeformConv Det ImageDecoder MaxRoiPool
    Multinomial NegativeLogLikelihoodLoss NonMaxSuppression Optional OptionalGetElement
    OptionalHasElement RegexFullMatch RoiAlign SoftmaxCrossEntropyLoss StringConcat
    StringNormalizer StringSplit TfIdfVectorizer"""
FOREIGN_OPERATORS = set(_FOREIGN_NAMES.split())

# The stored answers of these are one draw among many.
RANDOM_OPERATORS = {"Bernoulli", "RandomUniformLike"}

PASSES, RANDOM, REFUSED = "passes", "random", "refused"


def nodes_of(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            if attribute.type == AttributeProto.GRAPH:
                yield from nodes_of(attribute.g)


def _has_our_type(port):
    kind = port.type.sequence_type.elem_type if port.type.HasField("sequence_type") else port.type
    return kind.tensor_type.elem_type in TYPES


def _is_foreign(node):
    return node.domain not in ("", "ai.onnx.ml") or node.op_type in FOREIGN_OPERATORS


def _trains(node):
    return any(a.name == "training_mode" and a.i for a in node.attribute)


def verdict(model):
    nodes = list(nodes_of(model.graph))
    if not all(map(_has_our_type, [*model.graph.input, *model.graph.output])):
        return REFUSED
    if any(_is_foreign(node) or _trains(node) for node in nodes):
        return REFUSED
    return RANDOM if any(node.op_type in RANDOM_OPERATORS for node in nodes) else PASSES


@functools.cache
def _verdicts():
    return {case: verdict(onnx.load(case / "model.onnx")) for case in node_cases.folder().iterdir()}


def cases_with(wanted):
    return sorted(case for case, found in _verdicts().items() if found == wanted)
