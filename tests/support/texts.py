"""Models in ONNX's text form, and their refusals."""

import numpy as np
import onnx.parser
import pytest

from support import phasor


def parse(graph, *functions, opset=18, ir_version=10):
    """Each function is written as `Name <attributes> (inputs) => (outputs) {...}`, in domain f."""
    imports = f'opset_import: ["" : {opset}, "f" : 1]'
    parts = [f"<ir_version: {ir_version}, {imports}> main {graph}"]
    parts += [f'<domain: "f", {imports}> {function}' for function in functions]
    return onnx.parser.parse_model("\n".join(parts))


def floats(*values):
    return np.array(values, np.float32)


def results(model, feeds=(), **options):
    """The outputs of a run, as lists."""
    outputs = phasor.run(model, feeds, **options)
    return [[item.tolist() for item in y] if isinstance(y, list) else y.tolist() for y in outputs]


def refusal(model, code, feeds=None, **options):
    """The message with which loading fails; or, given feeds, loading or running."""
    with pytest.raises(phasor.Error) as caught:
        session = phasor.Session(model, **options)
        if feeds is not None:
            session.run(feeds)
    assert caught.value.code == code, caught.value
    return str(caught.value)
