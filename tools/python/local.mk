# pip builds this package; see setup.py.
EXTRA_DIST += tools/python/pyproject.toml tools/python/setup.py tools/python/requirements.txt tools/wheel
EXTRA_DIST += tools/python/native/arrays.c tools/python/native/model.c tools/python/native/module.c
EXTRA_DIST += tools/python/native/native.h tools/python/native/session.c
EXTRA_DIST += tools/python/native/stream.c
EXTRA_DIST += tools/python/phasor_onnx/__init__.py tools/python/phasor_onnx/_native.pyi
EXTRA_DIST += tools/python/phasor_onnx/_errors.py tools/python/phasor_onnx/_options.py
EXTRA_DIST += tools/python/phasor_onnx/_session.py tools/python/phasor_onnx/_source.py
EXTRA_DIST += tools/python/phasor_onnx/_stream.py tools/python/phasor_onnx/py.typed
EXTRA_DIST += tools/python/phasor_onnx/__main__.py tools/python/phasor_onnx/_providers.py
EXTRA_DIST += tools/python/phasor_onnx/_ready.py
EXTRA_DIST += tools/python/phasor_onnx/_values.py tools/python/phasor_onnx/_stand_in
