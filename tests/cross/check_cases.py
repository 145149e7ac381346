"""The conformance cases and the corpus, in the build that PHASOR_SERVER names."""

import shutil

import numpy as np
import onnx
import pytest
from conformance.scope import PASSES, cases_with

from support import paths, phasor
from support.graphs import text_model
from support.stored_cases import assert_matches, data_sets, tolerances

FOLDERS = ["corpus/*", "faults", "offline", "quantised"]
CORPUS = sorted(m.parent for at in FOLDERS for m in paths.CORPUS.glob(f"{at}/*/model.onnx"))


def check_case(server, case):
    for index, (inputs, outputs) in enumerate(data_sets(case)):
        got = server.run(None if index else case / "model.onnx", inputs)
        for name, want in outputs.items():
            assert_matches(got[name], want, **tolerances(case))


@pytest.mark.parametrize("part", range(8))
def test_node_cases_pass(server, part):
    cases, failed = cases_with(PASSES)[part::8], []
    assert len(cases) > 200
    for case in cases:
        try:
            check_case(server, case)
        except (AssertionError, EOFError, phasor.Error) as error:
            failed.append(f"{case.name}: {str(error)[:300]}")
    assert not failed, "\n".join(failed)


@pytest.mark.parametrize("case", CORPUS, ids=lambda case: case.name)
def test_the_corpus_passes(server, case):
    check_case(server, case)


def save_with_weights(folder, location):
    model = text_model("(float[3] x) => (float[3] y) { y = Mul(x, w) }")
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.float32([2, 3, 4]), "w"))
    folder.mkdir(parents=True)
    path = folder / "模型 é.onnx"
    onnx.save(model, path, save_as_external_data=True, location=location, size_threshold=0)
    return path


def test_paths_may_be_of_any_script(server, tmp_path):
    path = save_with_weights(tmp_path / "звук 🎤", "重み.bin")
    assert server.run(path, {"x": np.ones(3, np.float32)})["y"].tolist() == [2, 3, 4]


def test_a_path_may_be_longer_than_260_characters(server, tmp_path):
    path = tmp_path.joinpath(*["long" * 20] * 5, "model.onnx")
    path.parent.mkdir(parents=True)
    onnx.save(text_model("(float[1] x) => (float[1] y) { y = Neg(x) }"), path)
    assert server.run(path, {"x": np.ones(1, np.float32)})["y"].tolist() == [-1]


def test_a_missing_file_is_named(server, tmp_path):
    path = save_with_weights(tmp_path / "ñ", "重み.bin")
    (path.parent / "重み.bin").unlink()
    for model, missing in [(path, "重み.bin"), (tmp_path / "ü.onnx", "ü.onnx")]:
        with pytest.raises(phasor.Error, match=missing) as caught:
            server.run(model, {})
        assert caught.value.code == phasor.IO_ERROR


@pytest.mark.parametrize("location", ["../w.bin", "..\\w.bin", "a/../../w.bin", "/w.bin"])
def test_weights_stay_in_the_models_folder(server, tmp_path, location):
    path = save_with_weights(tmp_path / "model", "w.bin")
    shutil.move(path.parent / "w.bin", tmp_path)
    model = onnx.load(path, load_external_data=False)
    model.graph.initializer[0].external_data[0].value = location
    path.write_bytes(model.SerializeToString())
    with pytest.raises(phasor.Error, match=r"outside the model's folder|cannot open '\.\."):
        server.run(path, {"x": np.ones(3, np.float32)})


def test_weights_may_lie_beyond_4_gib(server, tmp_path):
    path, offset = save_with_weights(tmp_path / "model", "w.bin"), 2**32 + 8
    with open(path.parent / "w.bin", "r+b") as sparse:
        sparse.seek(offset)
        sparse.write(np.float32([5, 6, 7]).tobytes())
    model = onnx.load(path, load_external_data=False)
    entries = model.graph.initializer[0].external_data
    next(entry for entry in entries if entry.key == "offset").value = str(offset)
    path.write_bytes(model.SerializeToString())
    assert server.run(path, {"x": np.ones(3, np.float32)})["y"].tolist() == [5, 6, 7]


@pytest.mark.parametrize(("dtype", "name"), [(np.float32, "float"), (np.float64, "double")])
@pytest.mark.parametrize("op", ["Sin", "Cos", "Tan"])
def test_large_angles_are_reduced_exactly(server, tmp_path, op, dtype, name):
    onnx.save(text_model(f"({name}[n] x) => (y) {{ y = {op}(x) }}"), tmp_path / "m.onnx")
    x = np.geomspace(1, 1e38, 500).astype(dtype)
    want = getattr(np, op.lower())(x.astype(np.float64))
    got = server.run(tmp_path / "m.onnx", {"x": x})["y"]
    np.testing.assert_allclose(got, want, rtol=4 * np.finfo(dtype).eps)


def test_denormal_numbers_are_kept_where_they_can_be_told(server, tmp_path):
    onnx.save(text_model("(float[64] x) => (float[64] y) { y = Log(x) }"), tmp_path / "m.onnx")
    x = np.geomspace(1e-44, 1e-36, 64).astype(np.float32)
    got = server.run(tmp_path / "m.onnx", {"x": x})["y"]
    np.testing.assert_allclose(got, np.log(x.astype(np.float64)), rtol=1e-6)
