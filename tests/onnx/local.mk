EXTRA_DIST += tests/onnx/test_external_data.py tests/onnx/test_files.py
EXTRA_DIST += tests/onnx/test_schema.py tests/onnx/test_tensors.py
EXTRA_DIST += tests/support/capped.py tests/support/texts.py tests/support/wire.py
