EXTRA_DIST += tests/examples/conftest.py tests/examples/on_ray.py
EXTRA_DIST += tests/examples/test_audio_callback.py tests/examples/test_http_service.py
EXTRA_DIST += tests/examples/test_minimal.py tests/requirements-ray.txt
