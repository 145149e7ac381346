"""Weights in files beside the model."""

import os

import numpy as np
import onnx
import pytest
from onnx import TensorProto, numpy_helper

from support import phasor
from support.texts import floats, parse, refusal, results

WEIGHTS = floats(1, 2, 3, 4).tobytes()


@pytest.fixture
def folder(tmp_path):
    """A model's folder, with weights in it and beside it."""
    (tmp_path / "model/inner").mkdir(parents=True)
    (tmp_path / "model-2").mkdir()
    for name in ("model/w.bin", "model/inner/w.bin", "outside.bin", "model-2/w.bin"):
        (tmp_path / name).write_bytes(WEIGHTS)
    return tmp_path / "model"


def model_in(folder, **entries):
    model = parse("() => (float[2] y) { y = Neg(w) }")
    tensor = model.graph.initializer.add(name="w", data_type=TensorProto.FLOAT, dims=[2])
    tensor.data_location = TensorProto.EXTERNAL
    for key, value in entries.items():
        tensor.external_data.add(key=key, value=str(value))
    (folder / "m.onnx").write_bytes(model.SerializeToString())
    return folder / "m.onnx"


@pytest.mark.parametrize("one_file", [True, False])
def test_what_the_onnx_package_writes(tmp_path, one_file):
    model = parse(
        """(bool c) => (float[3] y) <float[3] a = {1, 2, 3}> {
            b = Constant<value = int8[3] {4, 5, 6}>()
            y = If(c) <then_branch = t () => (float[3] p) <float[3] d = {10, 20, 30}> {
                           wide = Cast<to=1>(b)  p = Sum(a, wide, d) },
                       else_branch = e () => (float[3] a) {}> }"""
    )
    constant, branch = (node.attribute[0] for node in model.graph.node)
    constant.t.name = "b"
    for tensor in (model.graph.initializer[0], constant.t, branch.g.initializer[0]):
        tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor), tensor.name))
    options = {"all_tensors_to_one_file": one_file, "size_threshold": 0, "convert_attribute": True}
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True, **options)
    assert len(list(tmp_path.iterdir())) == (2 if one_file else 4)
    assert results(tmp_path / "m.onnx", [np.array(True)]) == [[15, 27, 39]]


@pytest.mark.parametrize(
    ("entries", "want"),
    [
        ({"location": "w.bin"}, [-1, -2]),
        ({"location": "./inner/w.bin", "offset": 8, "length": 8}, [-3, -4]),
        ({"location": "w.bin", "offset": 4, "length": 0, "checksum": "0"}, [-2, -3]),
    ],
)
def test_offsets_and_subfolders(folder, entries, want):
    assert results(model_in(folder, **entries)) == [want]


def test_an_offset_need_not_be_aligned(folder):
    (folder / "odd.bin").write_bytes(b"\0" + WEIGHTS)
    assert results(model_in(folder, location="odd.bin", offset=1)) == [[-1, -2]]


def test_an_offset_may_pass_4_gib(folder):
    with open(folder / "sparse.bin", "wb") as file:
        file.seek(5 << 30)
        file.write(WEIGHTS)
    assert results(model_in(folder, location="sparse.bin", offset=5 << 30)) == [[-1, -2]]


def test_the_folder_is_the_models_and_not_the_current_one(folder, monkeypatch):
    model_in(folder, location="w.bin")
    for current, path in [(folder, "m.onnx"), (folder / "inner", "../m.onnx")]:
        monkeypatch.chdir(current)
        (folder / "inner/w.bin").write_bytes(bytes(16))
        assert results(path) == [[-1, -2]]


def test_a_model_in_memory_is_told_its_folder(folder):
    data = model_in(folder, location="w.bin").read_bytes()
    assert "external_data_dir" in refusal(data, phasor.INVALID_ARGUMENT)
    assert results(data, external_data_dir=bytes(folder)) == [[-1, -2]]


def test_links_within_the_folder_and_to_it_are_followed(folder):
    (folder / "link.bin").symlink_to("inner/w.bin")
    (folder.parent / "alias").symlink_to(folder)
    model_in(folder, location="link.bin")
    assert results(folder.parent / "alias/m.onnx") == [[-1, -2]]


def test_a_model_and_its_weights_may_both_link_into_one_store(folder):
    """As Hugging Face's cache has them."""
    snapshot = folder.parent / "snapshot"
    snapshot.mkdir()
    (snapshot / "model.onnx").symlink_to(model_in(folder, location="model.data"))
    (snapshot / "model.data").symlink_to(folder / "w.bin")
    assert results(snapshot / "model.onnx") == [[-1, -2]]
    (snapshot / "model.data").unlink()
    (snapshot / "model.data").symlink_to(folder.parent / "outside.bin")
    assert "outside the model's folder" in refusal(snapshot / "model.onnx", phasor.INVALID_MODEL)


def hub_cache(root, shared, subfolder=""):
    """A model as huggingface_hub 2.8 stores it. The files named in `shared` go to the store that
    all repositories use, behind a second link."""
    repository, store = root / "hub/models--owner--name", root / "hub/blobs"
    snapshot = repository / "snapshots/751bff37" / subfolder
    for path in (snapshot, repository / "blobs", store):
        path.mkdir(parents=True)
    (store / ".huggingface-shared-blobs").write_text("1\n")
    model = model_in(root, location="model.data").read_bytes()
    for name, digit, content in [("model.onnx", "a", model), ("model.data", "b", WEIGHTS)]:
        blob = repository / "blobs" / (digit * 40)
        if name in shared:
            (store / (digit * 2)).mkdir()
            blob.symlink_to(f"../../blobs/{digit * 2}/{digit * 64}")
        blob.write_bytes(content)
        (snapshot / name).symlink_to(os.path.relpath(blob, snapshot))
    return snapshot


@pytest.mark.parametrize("subfolder", ["", "onnx/small"])
@pytest.mark.parametrize("shared", ["", "model.data", "model.onnx", "model.onnx model.data"])
def test_a_cache_may_share_blobs_between_repositories(tmp_path, shared, subfolder):
    snapshot = hub_cache(tmp_path, shared, subfolder)
    (tmp_path / "alias").symlink_to(tmp_path / "hub")
    assert results(snapshot / "model.onnx") == [[-1, -2]]
    assert results(f"{snapshot}/model.onnx".replace("/hub/", "/alias/")) == [[-1, -2]]
    data = (snapshot / "model.onnx").read_bytes()
    assert results(data, external_data_dir=bytes(snapshot)) == [[-1, -2]]


@pytest.mark.parametrize("link", ["snapshot", "repository", "store"])
@pytest.mark.parametrize("target", ["token", "hub/token", "hub/models--other--name/blobs/c"])
def test_no_link_leads_out_of_a_caches_blobs(tmp_path, link, target):
    snapshot = hub_cache(tmp_path, "model.data")
    (tmp_path / target).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / target).write_bytes(WEIGHTS)
    path = {
        "snapshot": snapshot / "model.data",
        "repository": snapshot.parents[1] / "blobs" / ("b" * 40),
        "store": (snapshot / "model.data").resolve(),
    }[link]
    path.unlink()
    path.symlink_to(tmp_path / target)
    assert "outside the model's folder" in refusal(snapshot / "model.onnx", phasor.INVALID_MODEL)


def test_a_folder_named_blobs_is_no_store_without_its_mark(tmp_path):
    snapshot = hub_cache(tmp_path, "model.data")
    (tmp_path / "hub/blobs/.huggingface-shared-blobs").unlink()
    assert "outside the model's folder" in refusal(snapshot / "model.onnx", phasor.INVALID_MODEL)


@pytest.mark.parametrize(
    "location",
    [
        "../outside.bin",
        "../absent",
        "inner/../../outside.bin",
        "{}/outside.bin",
        "up/outside.bin",
        "link.bin",
        "sibling.bin",
    ],
)
def test_nothing_outside_the_folder_is_read(folder, location):
    (folder / "up").symlink_to("..")
    (folder / "link.bin").symlink_to("../outside.bin")
    (folder / "sibling.bin").symlink_to("../model-2/w.bin")
    model = model_in(folder, location=location.format(folder.parent))
    message = refusal(model, phasor.INVALID_MODEL)
    assert "tensor 'w'" in message and "outside the model's folder" in message


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"location": ""}, "it has no location"),
        ({"location": "inner"}, "'inner' is not a regular file"),
        ({"location": "pipe"}, "'pipe' is not a regular file"),
        ({"offset": 12}, "8 bytes at offset 12 run past the end of 'w.bin', which has 16"),
        ({"offset": 2**64 - 4}, "run past the end"),
        ({"offset": 10**30}, "run past the end"),
        ({"offset": -4}, "its offset '-4' is not a number of bytes"),
        ({"length": "8 bytes"}, "its length '8 bytes' is not a number of bytes"),
        ({"length": 4}, "its length is 4 bytes, but the shape needs 8"),
    ],
)
def test_bad_entries(folder, entries, message):
    os.mkfifo(folder / "pipe")
    model = model_in(folder, **{"location": "w.bin"} | entries)
    assert message in refusal(model, phasor.INVALID_MODEL)


def test_a_missing_file_is_named(folder):
    message = refusal(model_in(folder, location="absent.bin"), phasor.IO_ERROR)
    assert "'absent.bin': No such file" in message


def test_no_file_stays_open(folder):
    before = len(os.listdir("/proc/self/fd"))
    session = phasor.Session(model_in(folder, location="w.bin"))
    refusal(model_in(folder, location="w.bin", offset=99), phasor.INVALID_MODEL)
    assert len(os.listdir("/proc/self/fd")) == before
    (folder / "w.bin").unlink()
    assert session.run()[0].tolist() == [-1, -2]
