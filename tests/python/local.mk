EXTRA_DIST += tests/python/conftest.py tests/python/test_inference_session.py
EXTRA_DIST += tests/python/test_python_labels.py tests/python/test_python_streams.py
EXTRA_DIST += tests/python/test_python_switch.py tests/python/on_wheel.py
EXTRA_DIST += tests/python/test_python_ready.py
