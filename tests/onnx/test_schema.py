"""Our schema against the onnx package's."""

import subprocess

import onnx
import pytest
from google.protobuf import descriptor_pb2

from support import paths

# What the loader skips on purpose. A field that ONNX adds has to be weighed, and then listed here.
SKIPPED_EVERYWHERE = {"doc_string", "metadata_props", "denotation", "value_info"}
SKIPPED = {
    "ModelProto": {"training_info", "configuration"},
    "GraphProto": {"quantization_annotation"},
    "FunctionProto": {"attribute"},
    "NodeProto": {"device_configurations"},
    # These are refused by their kind.
    "AttributeProto": {"sparse_tensor", "tp", "tensors", "graphs", "sparse_tensors", "type_protos"},
    "TensorProto": {"segment", "string_data"},
}


def by_name(scope, prefix=""):
    """Every message and enumeration of a file, at any depth."""
    found = {prefix + enum.name: enum for enum in scope.enum_type}
    for message in scope.message_type if hasattr(scope, "message_type") else scope.nested_type:
        found |= {prefix + message.name: message} | by_name(message, f"{prefix}{message.name}.")
    return found


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    compiled = tmp_path_factory.mktemp("schema") / "descriptors"
    folder = paths.ROOT / "proto"
    subprocess.run(["protoc-c", f"-I{folder}", f"-o{compiled}", "phasor_onnx.proto"], check=True)
    (file,) = descriptor_pb2.FileDescriptorSet.FromString(compiled.read_bytes()).file
    assert file.package == "phasor_onnx"
    return by_name(file)


@pytest.fixture(scope="module")
def theirs():
    files = [kind.DESCRIPTOR.file.serialized_pb for kind in (onnx.ModelProto, onnx.SequenceProto)]
    models, data = (by_name(descriptor_pb2.FileDescriptorProto.FromString(f)) for f in files)
    return models | data


def on_the_wire(message):
    return {
        f.name: (f.number, f.type, f.label, f.options.packed, f.type_name.split(".")[2:])
        for f in message.field
    }


def test_every_field_has_the_number_and_type_that_onnx_gives_it(ours, theirs):
    messages = [name for name, kind in ours.items() if hasattr(kind, "field")]
    assert {"ModelProto", "TypeProto.Tensor", "SequenceProto"} <= set(messages)
    for name in messages:
        fields, known = on_the_wire(ours[name]), on_the_wire(theirs[name])
        assert fields == {key: known[key] for key in fields}


def test_enumerations_have_all_of_onnx_values(ours, theirs):
    enumerations = [name for name, kind in ours.items() if hasattr(kind, "value")]
    assert enumerations
    for name in enumerations:
        got, want = ({v.name: v.number for v in side[name].value} for side in (ours, theirs))
        assert got == want


@pytest.mark.parametrize("name", SKIPPED)
def test_no_field_is_left_out_by_accident(ours, theirs, name):
    missing = set(on_the_wire(theirs[name])) - set(on_the_wire(ours[name]))
    assert missing - SKIPPED_EVERYWHERE == SKIPPED[name]
