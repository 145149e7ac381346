"""Uses an installed wheel with nothing but NumPy beside it: on_wheel.py FIR_FILTER.onnx"""

import ctypes
import pickle
import sys

import numpy as np
import onnxruntime

import phasor_onnx

session = pickle.loads(pickle.dumps(onnxruntime.InferenceSession(sys.argv[1])))
assert isinstance(session, phasor_onnx.InferenceSession)
assert ctypes.CDLL(None).OrtGetApiBase
(port,), (result,) = session.get_inputs(), session.get_outputs()

# A filter's response to an impulse predicts its response to anything.
impulse, noise = np.zeros((2, 1, 4001), np.float32)
impulse[0, 2000], noise[0, 1000:3000] = 1, np.random.default_rng(0).normal(size=2000)
(response,) = session.run(None, {port.name: impulse.tolist()})
want = np.convolve(noise[0], response[0])[2000:][: response.size]
assert np.abs(want).max() > 0.1

binding = session.io_binding()
binding.bind_input(port.name, "cpu", 0, np.float32, noise.shape, noise.ctypes.data)
binding.bind_output(result.name)
session.run_with_iobinding(binding)
np.testing.assert_allclose(np.asarray(binding.get_outputs()[0])[0], want, atol=1e-5)

stream = phasor_onnx.Stream(session, chunk=160)
streamed = np.concatenate([stream.push(noise[0])[0], stream.flush()[0]])
np.testing.assert_allclose(streamed.ravel(), want, atol=1e-5)
print(f"Python {sys.version.split()[0]}, NumPy {np.__version__}: passed")
