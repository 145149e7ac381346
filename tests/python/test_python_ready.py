"""The ready models in the package."""

import pickle

import numpy as np
import pytest
import scipy.signal

from support import graphs, paths


def test_the_package_has_every_ready_model(package):
    built = {path.stem: path.read_bytes() for path in (paths.BUILD / "models").glob("*.onnx")}
    assert {name: path.read_bytes() for name, path in package.ready_models().items()} == built


def test_one_runs_by_its_name_and_travels(package):
    x = np.random.default_rng(0).standard_normal((1, 4000)).astype(np.float32)
    session = pickle.loads(pickle.dumps(package.InferenceSession("welch-psd")))
    want = scipy.signal.welch(x.astype(np.float64), 16000, nperseg=512)[1]
    np.testing.assert_allclose(session.run(None, {"audio": x})[0], want, rtol=1e-4)


def test_a_file_is_never_mistaken_for_one(package, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(package.FileError):
        package.InferenceSession("mfcc.onnx")
    model = graphs.text_model("(float[1] mine) => (float[1] y) { y = Neg(mine) }")
    (tmp_path / "mfcc").write_bytes(model.SerializeToString())
    assert package.InferenceSession("mfcc").get_inputs()[0].name == "mine"
